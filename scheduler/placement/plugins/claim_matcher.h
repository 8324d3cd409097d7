#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "kube/objects/storage.h"
#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::placement {

using ClaimPtr = std::shared_ptr<const kube::VolumeClaim>;
using VolumePtr = std::shared_ptr<const kube::Volume>;

// Finds out, node by node, whether a pod's volumes can be reached, and what its unbound claims would get.
class ClaimMatcher {
 public:
  struct Outcome {
    std::vector<std::string_view> reasons;  // Empty if the node will do.
    std::vector<ClaimBinding> bindings;
  };

  // Fails if no node could do.
  static Result<ClaimMatcher> for_pod(const Snapshot& snapshot, const kube::Pod& pod);

  Outcome on(const kube::Node& node) const;

 private:
  // A claim that waits for its first consumer.
  struct Waiting {
    ClaimPtr claim;
    std::shared_ptr<const kube::StorageClass> storage_class;
    std::string selected_node;
    VolumePtr prebound;
    // The volumes that it could have. Local ones are many, so they are kept by their host.
    std::unordered_map<std::string, std::vector<VolumePtr>> local_volumes;
    std::vector<VolumePtr> other_volumes;
    std::optional<std::vector<kube::Selector>> nodes_with_capacity;  // If its driver tells.
  };

  static Waiting find_volumes(const Snapshot& snapshot, const ClaimPtr& claim);
  static VolumePtr smallest_volume(const Waiting& waiting, const kube::Node& node,
                                   const std::vector<ClaimBinding>& taken);
  static std::string_view bind(const Waiting& waiting, const kube::Node& node,
                               std::vector<ClaimBinding>& bindings);

  const kube::Store<kube::CsiNode>* csi_nodes_ = nullptr;
  std::vector<VolumePtr> bound_;  // Null for one that is missing.
  std::vector<Waiting> waiting_;  // The smallest first.
};

}  // namespace headroom::placement
