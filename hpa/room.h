#pragma once

#include <vector>

#include "scheduler/placement/fit.h"

namespace headroom::hpa {

// The replicas that still need a node if the workload is to have `desired`, modelled on its newest pod.
// The count is 0 at rest, which takes only a look at each pod. With no pods there is no example.
placement::Replicas unplaced_replicas(placement::Planner& planner, const std::vector<kube::PodPtr>& pods,
                                      const kube::Selector& selector, int32_t desired);

}  // namespace headroom::hpa
