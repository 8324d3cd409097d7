#pragma once

// colocation/webhook/ changes new pods by their class: default requests, priority, and requests for lent
// capacity where the quotas allow that.

#include "colocation/upkeep/plans.h"
#include "scheduler/placement/planner.h"

namespace headroom::colocation {

// What its class makes of a new pod, or why it must stay as it is. An unmarked pod comes back unchanged.
Result<kube::PodShape> admit(const kube::Pod& pod, const Config& config, placement::Planner& planner);

}  // namespace headroom::colocation
