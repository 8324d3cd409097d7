#pragma once

// colocation/webhook/ changes new pods by their class: default requests, priority, and requests for lent
// capacity where the quotas allow that.

#include "colocation/upkeep/plans.h"
#include "kube/objects/requirements.h"
#include "scheduler/placement/planner.h"

namespace headroom::colocation {

// What its class makes of a new pod, or why it must stay as it is. An unmarked pod comes back unchanged.
Result<kube::PodShape> admit(const kube::Pod& pod, const Config& config, placement::Planner& planner);

// The rest are its steps. Each changes nothing when it is run again.

// With the class's requests and limits wherever a container states none.
kube::PodShape with_defaults(kube::PodShape shape, const kube::Requirements& defaults);

// With its CPU and memory requests moved onto the lent resources, and zeros in their place. Limits stay, and
// so does the overhead, which its RuntimeClass fixes.
kube::PodShape on_lent_capacity(kube::PodShape shape);

// Whether that was done to it. A pod that was written with lent resources has no such zeros.
bool is_on_lent_capacity(const kube::PodShape& shape);

// With what it borrows requested natively again.
kube::PodShape on_own_capacity(kube::PodShape shape);

}  // namespace headroom::colocation
