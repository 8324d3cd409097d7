#pragma once

#include <vector>

#include "kube/cluster.h"

namespace headroom::kube {

// The workloads that own a pod, nearest first, from the caches alone. A Deployment's ReplicaSets are only its
// means, and are left out.
std::vector<Reference> owners_of(const Cluster& cluster, const Pod& pod);

// The farthest of them, or the pod itself if it has none.
Reference workload_of(const Cluster& cluster, const Pod& pod);

// With only its name and its controller.
Job decode_job(JsonView object);

// If so, owners_of() answers the same without it, and a cache need not hold it. That is true of a CronJob's
// Jobs, and of nearly all that have no owner.
bool name_tells_owner(const Job& job);

}  // namespace headroom::kube
