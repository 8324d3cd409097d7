#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "insight/workloads/status.h"

namespace headroom {
class Loop;
class Telemetry;
}  // namespace headroom

namespace headroom::kube {
struct Cluster;
}

namespace headroom::metrics {
class KubeletSummaries;
class UsagePoller;
}  // namespace headroom::metrics

// The metrics that describe the cluster. No label is called node, namespace, pod or container, since
// Prometheus gives those to the target that it scrapes. `summaries` may be null.
namespace headroom::insight {

struct UsageSummary;
class AlertTracker;

// The pauses that are in force.
struct Pauses {
  std::vector<std::pair<kube::WorkloadId, Paused>> of_workloads;
  std::optional<Paused> of_cluster;
};

// These two append Prometheus's text format. Telemetry keeps an object for each series, which is too slow and
// too large for those of every node and pod.
void write_cluster_series(std::string& text, const UsageSummary& usage_summary,
                          const metrics::KubeletSummaries* summaries, const AlertTracker& alerts,
                          const Pauses& pauses);
void write_pod_series(std::string& text, const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                      const metrics::KubeletSummaries* summaries);

// From now on, observes how long each pod ran when it comes to an end. Only the moment of ending counts, and
// only while `counts`, so neither a restart nor a second replica counts a pod again.
void measure_task_durations(const Loop& loop, Telemetry& telemetry, kube::Cluster& cluster,
                            std::function<bool()> counts);

}  // namespace headroom::insight
