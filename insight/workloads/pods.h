#pragma once

#include <set>

#include "insight/workloads/status.h"
#include "kube/objects/pod.h"

namespace headroom::kube {
struct Cluster;
struct Scale;
struct VerticalAutoscaler;
}  // namespace headroom::kube
namespace headroom::placement {
class Planner;
}

// A workload's pods: why it lacks some that it asked for, and why others have no node or do not serve.
namespace headroom::insight {

using Pods = std::vector<kube::PodPtr>;

// Leaves out the pods that are finished, or being deleted, unless their replacement must wait for that.
Pods present_among(Pods pods);

bool is_pending(const kube::Pod& pod);

// Groups the pods that have no node by their reason. With a planner, the first few groups get a remedy.
std::vector<PendingPods> pending_among(const kube::WorkloadId& workload, Pods pods,
                                       placement::Planner* planner = nullptr);

// Facts about the cluster that are the same for every workload.
struct ClusterFacts {
  ClusterFacts(const kube::Cluster& its_cluster, Time its_now);

  const kube::Cluster& cluster;
  Time now;
  std::set<std::string> down_nodes;
};

// `vpa` is null if none names the workload.
std::vector<Trouble> pod_troubles(const kube::WorkloadId& id, const Pods& pods,
                                  const kube::VerticalAutoscaler* vpa, const ClusterFacts& cluster_facts);

struct PodCounts {
  int32_t wanted = 0;
  int32_t existing = 0;
  Time since;                                // When it last asked for another number.
  const kube::Condition* refusal = nullptr;  // Its ReplicaFailure condition.
};

// Nothing while they may just be on their way.
std::optional<Trouble> missing_pods_trouble(const kube::WorkloadId& id, const Pods& pods,
                                            const PodCounts& count, const ClusterFacts& cluster_facts);

// With the remedy for it.
Trouble quota_trouble(const std::string& ns, std::string object, std::string message, Time since);

}  // namespace headroom::insight
