#pragma once

#include <string>
#include <vector>

#include "kube/objects/meta.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

struct Taint {
  std::string key;
  std::string value;
  std::string effect;

  auto operator<=>(const Taint&) const = default;
};

struct NodeAddress {
  std::string type;
  std::string address;
};

// A node lists about a hundred long names, so only their hashes are kept.
struct NodeImage {
  size_t name_hash = 0;
  int64_t bytes = 0;

  auto operator<=>(const NodeImage&) const = default;
};

// What most nodes have in common with many others.
struct NodeTraits {
  std::vector<Taint> condition_taints;           // Those that its conditions call for, set yet or not.
  std::vector<std::string> avoided_controllers;  // UIDs, from the preferAvoidPods annotation.
  std::vector<NodeImage> images;                 // Sorted.

  auto operator<=>(const NodeTraits&) const = default;
};

struct Node {
  ObjectMeta meta;
  bool cordoned = false;
  std::vector<Taint> taints;
  Shared<ResourceList> allocatable;
  std::vector<NodeAddress> addresses;
  int32_t kubelet_port = 0;
  Shared<NodeTraits> traits;
};

Node decode_node(JsonView object);

}  // namespace headroom::kube
