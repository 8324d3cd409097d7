#pragma once

#include <set>
#include <string>

#include "metrics-adapter/prometheus/past/workload_pods.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

struct LoadedPast {
  PastUsage usage;
  metrics::Notes notes;
};

// Learns from a sample a minute, as a VPA that had run all along would have. It always answers, and later,
// unless `prometheus` goes first.
void load_past_usage(metrics::Prometheus& prometheus, const metrics::PastQuery& query,
                     Callback<LoadedPast> done, std::function<void(double share)> on_progress = {});

}  // namespace headroom::vpa
