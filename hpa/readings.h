#pragma once

// Fetches the metrics for one sync, from a metrics source or from the status that another
// controller has published.

#include <vector>

#include "hpa/decision/proposal.h"
#include "kube/cluster.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "metrics-adapter/source.h"

namespace headroom::hpa {

using Readings = std::vector<Result<Reading>>;

// Asks for all the metrics at once, and answers with a reading or an error for each, in their order. It does
// not ask for one whose reading is in `known`, which is empty or has a place for each.
void gather_readings(metrics::Source& source, std::vector<kube::MetricSpec> metrics,
                     const metrics::PodScope& scope, std::vector<kube::PodPtr> pods,
                     std::function<void(Readings)> done,
                     std::vector<std::optional<Result<Reading>>> known = {});

// A call for a custom or external metric may cost money, or count against a limit. So only the controller
// that writes an autoscaler's status makes it, and whoever looks on reads the answer there.
Result<Reading> published_reading(const kube::MetricSpec& metric, const kube::AutoscalerStatus& status,
                                  ReplicaCounts replicas, const std::vector<kube::PodPtr>& pods);

// Names the owner of each pod that has the target's labels but surely belongs to another workload.
void mark_foreign_pods(const kube::Cluster& cluster, const kube::Reference& target, Readings& readings);

}  // namespace headroom::hpa
