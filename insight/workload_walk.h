#pragma once

#include <functional>
#include <vector>

#include "base/async/walk.h"
#include "kube/cluster/workload_id.h"
#include "kube/objects/pod.h"

namespace headroom::kube {
struct Cluster;
}

namespace headroom::insight {

// Gives every workload that has a pod, in the order of their ids, with its pods in the order of their names.
// A pod is as it was when the walk came by it.
Walk walk_workloads(const kube::Cluster& cluster,
                    std::function<void(const kube::WorkloadId&, std::vector<kube::PodPtr>)> use);

}  // namespace headroom::insight
