#pragma once

#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <unordered_map>
#include <vector>

#include "kube/objects/pod.h"
#include "scheduler/placement/snapshot/node_table.h"

namespace headroom::placement {

// What a pod takes of one resource.
struct ResourceRequest {
  Column* column = nullptr;
  int64_t amount = 0;
  int64_t scored = 0;
};

// Pods that placement cannot tell apart, such as the replicas of one ReplicaSet. A cluster has far fewer
// pod classes than pods, so selectors are matched against these.
struct PodClass {
  std::string ns;
  Shared<kube::Labels> labels;
  Shared<kube::PodShape> shape;
  Shared<kube::Allocation> allocation;
  Shared<kube::PodVolumes> volumes;
  bool deleting = false;

  std::vector<ResourceRequest> requests;  // Includes one pod slot.
  std::vector<NodeId> nodes;              // One entry for each pod.

  const kube::PodConstraints& constraints() const { return shape->constraints; }
  ResourceRequest request_of(const Column* column) const;
};

using PodClassPtr = std::shared_ptr<PodClass>;

// The pod classes that have pods on nodes, indexed by all that an incoming pod may ask about. Each search
// gives at least the pod classes that it names, once each, and may give others.
class PodClasses {
 public:
  using Found = std::vector<const PodClass*>;

  PodClassPtr pod_class_of(const kube::Pod& pod, NodeTable& nodes) const;

  // `pod_class` is replaced if an equal one has joined since it was made.
  void join(PodClassPtr& pod_class, NodeId node);
  void leave(const PodClassPtr& pod_class, NodeId node);

  bool has_priority_below(int32_t priority) const {
    return !by_priority_.empty() && by_priority_.begin()->first < priority;
  }

  Found selected_by(const kube::Selector& selector) const;
  Found with_affinity_terms_for(const kube::Labels& labels) const;
  Found using_ports_or_volumes_of(const PodClass& incoming) const;

 private:
  using Key = std::tuple<const void*, const void*, const void*, const void*, bool, std::string_view>;

  Found tagged(const std::vector<size_t>& tags) const;

  std::map<Key, PodClassPtr> pod_classes_;
  std::unordered_map<size_t, Found> by_tag_;
  std::map<int32_t, int> by_priority_;  // How many pod classes.
};

}  // namespace headroom::placement
