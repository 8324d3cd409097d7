#pragma once

#include "app/recommend/inventory.h"
#include "base/real_loop.h"
#include "metrics-adapter/prometheus/client.h"

// Both give no workloads if Prometheus lacks their series. An empty namespace stands for all.
namespace headroom::app::recommend {

// A query for a detail that fails becomes a note.
Result<Workloads> workloads_from_state_metrics(RealLoop& loop, metrics::Prometheus& prometheus,
                                               const std::string& ns, std::vector<std::string>& notes);

// From cAdvisor's series alone, so with no present sizes.
Result<Workloads> workloads_from_pod_names(RealLoop& loop, metrics::Prometheus& prometheus,
                                           const std::string& ns);

}  // namespace headroom::app::recommend
