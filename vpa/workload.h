#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "kube/cluster.h"
#include "scheduler/placement/planner.h"
#include "vpa/actions.h"
#include "vpa/decision/sizing.h"

// What the VPA looks up in the caches, and asks of placement about a pod as it would be at another size.
namespace headroom::vpa {

using kube::VpaPtr;

struct TargetWorkload {
  std::vector<kube::PodPtr> pods;  // Neither finished nor being deleted.
  int32_t replicas = 0;            // As many as it should have.
  kube::Selector selector;         // May match other pods too.
  std::optional<Actions::Owner> identity;

  int32_t missing() const { return std::max(0, replicas - static_cast<int32_t>(pods.size())); }
};

Result<TargetWorkload> workload_of(const kube::Cluster& cluster, const kube::VerticalAutoscaler& vpa);

// The advice for each container has to fit in the VPA's annotations, which hold 256 KiB in all.
constexpr int kMostContainers = 100;
bool has_too_many_containers(const kube::Pod& pod);

// None for an offline pod.
std::vector<VpaPtr> vpas_of(const kube::Cluster& cluster, const kube::Pod& pod);

// The one that sizes it: the oldest that is not Off. It may be null.
VpaPtr governing(const kube::Cluster& cluster, const kube::Pod& pod);

// The HPA or Autoscaler that scales its target. It may be null.
kube::AutoscalerPtr autoscaler_beside(const kube::Cluster& cluster, const kube::VerticalAutoscaler& vpa);

// For a pod like this one, if `replaced` gave up their quota and `shares` such pods divided all that is left.
AdmissionRules rules_for(const kube::Cluster& cluster, const kube::Pod& pod,
                         const std::vector<const kube::Pod*>& replaced = {}, int32_t shares = 1);

// If no node could hold it even when empty, the room of the one that comes closest. Nothing if one could, or
// if its size is not what rules them out.
std::optional<kube::ResourceList> outgrown_room(placement::Planner& planner, const kube::Pod& pod,
                                                const kube::PodShape& size);

// Why it would find no node if it were made again now.
std::optional<std::string> why_no_node(placement::Planner& planner, const kube::Pod& pod,
                                       const kube::PodShape& size);

}  // namespace headroom::vpa
