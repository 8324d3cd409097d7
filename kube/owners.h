#pragma once

#include <vector>

#include "kube/cluster.h"

namespace headroom::kube {

// The workloads that own a pod, nearest first, from the caches alone. A Deployment's ReplicaSets are only its
// means, and are left out.
std::vector<Reference> owners_of(const Cluster& cluster, const Pod& pod);

// The farthest of them, or the pod itself if it has none.
Reference workload_of(const Cluster& cluster, const Pod& pod);

}  // namespace headroom::kube
