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

struct Node {
  ObjectMeta meta;
  bool cordoned = false;
  std::vector<Taint> taints;
  Shared<ResourceList> allocatable;
  std::vector<NodeAddress> addresses;
  int32_t kubelet_port = 0;
};

Node decode_node(JsonView object);

}  // namespace headroom::kube
