#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "kube/objects/node.h"
#include "kube/objects/pod.h"

namespace headroom::placement {

// An index into Amounts. Other resources get theirs as they are first seen.
using ResourceId = size_t;
constexpr ResourceId kCpu = 0;
constexpr ResourceId kMemory = 1;
constexpr ResourceId kPodSlots = 2;

// CPU in millicores, and all else in whole units.
class Amounts {
 public:
  int64_t operator[](ResourceId id) const { return id < values_.size() ? values_[id] : 0; }
  size_t size() const { return values_.size(); }
  void set(ResourceId id, int64_t amount);
  void add(const Amounts& other, int sign);
  bool operator==(const Amounts&) const = default;

 private:
  std::vector<int64_t> values_;
};

struct Demand {
  Amounts requests;
  Amounts for_scoring;  // With a default for each missing request, so that such pods spread too.

  bool operator==(const Demand&) const = default;
};

struct NodeState {
  std::shared_ptr<const kube::Node> node;  // Null while only its pods are known.
  Amounts allocatable;
  Demand used;
};

// Nodes, and the room that pods take on them.
class Snapshot {
 public:
  struct Resident {
    kube::PodPtr pod;
    const NodeState* node = nullptr;
    Demand demand;
    std::string node_name;
  };

  Snapshot() = default;
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  void put_node(std::shared_ptr<const kube::Node> node);
  void remove_node(const std::string& name);

  // Counts the pod on that node, in place of any earlier version of it. Both tell whether the change
  // could let another pod fit.
  bool put_pod(const kube::PodPtr& pod, const std::string& node_name);
  bool remove_pod(const kube::ObjectKey& key);

  Demand demand_of(const kube::Pod& pod);
  const std::string& resource_name(ResourceId id) const { return resource_names_.at(id); }

  const std::vector<const NodeState*>& nodes() const { return existing_; }

  // Those whose required anti-affinity keeps other pods away.
  const std::map<kube::ObjectKey, const Resident*>& repelling_pods() const { return repelling_; }

 private:
  Amounts amounts_of(const kube::ResourceList& resources);
  void forget_if_unused(const std::string& node_name);

  std::vector<std::string> resource_names_{"cpu", "memory", "pods"};
  std::map<std::string, NodeState> nodes_;
  std::vector<const NodeState*> existing_;
  std::map<kube::ObjectKey, Resident> residents_;
  std::map<kube::ObjectKey, const Resident*> repelling_;
};

}  // namespace headroom::placement
