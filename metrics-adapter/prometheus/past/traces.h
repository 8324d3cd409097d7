#pragma once

#include <functional>
#include <string>

#include "metrics-adapter/prometheus/past/workload_pods.h"
#include "metrics-adapter/prometheus/rules.h"

// The total of one metric over a workload's pods, at each step.
namespace headroom::metrics {

struct Trace {
  Series points;  // Empty if Prometheus has nothing.
  Notes notes;
};

// Reads cAdvisor's "cpu" or "memory", for one container, or for all if that is empty.
void read_usage_trace(Prometheus& prometheus, const PastQuery& query, Duration step,
                      const std::string& resource, const std::string& container, Callback<Trace> done);

// Sums a query that gives a series for each pod. `write` gets a regular expression for their names.
void read_pods_trace(Prometheus& prometheus, const PastQuery& query, Duration step,
                     std::function<Result<Query>(const std::string& pod_pattern)> write,
                     Callback<Trace> done);

}  // namespace headroom::metrics
