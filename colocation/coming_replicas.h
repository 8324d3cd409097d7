#pragma once

#include <vector>

#include "scheduler/placement/fit.h"

namespace headroom::hpa {
class Controller;
}

namespace headroom::colocation {

// For each online workload, the replicas that its autoscaler's forecast or schedule calls for within its lead
// time and `further`, less those that have a node already.
std::vector<placement::Replicas> coming_replicas(const hpa::Controller& autoscalers,
                                                 placement::Planner& planner, Time now,
                                                 Duration further = {});

}  // namespace headroom::colocation
