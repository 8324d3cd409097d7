#pragma once

#include <vector>

#include "insight/workloads/status.h"
#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::hpa {
struct Tuning;
}
namespace headroom::kube {
struct Cluster;
}

// Settings that have no effect. Each gives a trouble of the kind NoEffect.
namespace headroom::insight {

// `stock_owned` tells whether it is an HPA that Headroom does not scale for.
std::vector<Trouble> ineffective_settings(const kube::Autoscaler& autoscaler, const hpa::Tuning& tuning,
                                          bool stock_owned, Time now);

// Only Headroom's own namespace has a switch.
std::optional<Trouble> misplaced_pause(const kube::WorkloadId& id, const kube::Cluster& cluster, Time now);

// Whether a workload carries an annotation that Headroom reads only on autoscalers.
bool has_misplaced_settings(const kube::Scale& workload);

// One trouble for all such annotations that the autoscaler, which may be null, does not have too.
std::optional<Trouble> misplaced_settings(const kube::WorkloadId& id, const kube::Scale& workload,
                                          const kube::Autoscaler* autoscaler);

}  // namespace headroom::insight
