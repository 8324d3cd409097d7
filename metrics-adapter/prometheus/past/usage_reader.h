#pragma once

// metrics-adapter/prometheus/past/ rebuilds a workload's past from cAdvisor's and kube-state-metrics' series:
// which pods it had, what they used, and when they were OOM-killed.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "metrics-adapter/prometheus/past/oom_kills.h"
#include "metrics-adapter/prometheus/past/resampler.h"
#include "metrics-adapter/prometheus/past/steps.h"
#include "metrics-adapter/prometheus/past/workload_pods.h"

namespace headroom::metrics {

struct UsageQuery {
  PastQuery past;
  Duration step = 1min;
  std::string container;  // If empty, all.
  bool cpu = true;
  bool memory = true;
  bool for_sizing = true;  // Then limits, throttling and OOM kills are read too.
};

// A figure of each instance that changes slowly.
class SlowSeries {
 public:
  static constexpr Duration kStep = 5min;

  void add(const Prometheus::Answer& answer);

  // Empty if nothing is known.
  const Series& of(const Instance& instance) const;
  // The figure for the step that holds `time`, or 0.
  static double at(const Series& series, Time time);

 private:
  std::map<Instance, Series> series_;
};

// One stretch of the past.
struct UsagePart {
  StepsByInstance cpu;
  StepsByInstance memory;
  std::function<std::optional<Time>(const Instance&, Time)> start_before;  // As Resampler's.

  SlowSeries cpu_limit;
  SlowSeries memory_limit;
  SlowSeries throttled;  // The share of CPU periods that were cut short.
  double largest_node_cores = 0;
  double largest_node_bytes = 0;

  double share_read = 0;  // Of the whole time, with this part.
};

// Gives the step of `run_in_slices` that uses a part. The part stays as it is until the last step.
using PartUser = std::function<std::function<bool()>(const UsagePart&)>;

struct UsageOutcome {
  // Over all pods: for each container, and for all of them together under "". Empty where there is no sample.
  std::map<std::string, std::vector<StepTotals::Sum>> cpu;
  std::map<std::string, std::vector<StepTotals::Sum>> memory;
  std::vector<PastKill> kills;
  Notes notes;
};

// Reads what a workload's pods used, from cAdvisor's raw samples. Parts come oldest first and are of bounded
// size, so that a thousand replicas take no more memory than ten. It always answers, and later, unless
// `prometheus` goes first.
void read_usage(Prometheus& prometheus, UsageQuery query, Callback<UsageOutcome> done, PartUser on_part = {});

// The total of cAdvisor's "cpu" or "memory", for one container, or for all if that is empty.
void read_usage_trace(Prometheus& prometheus, const PastQuery& query, Duration step,
                      const std::string& resource, const std::string& container, Callback<Trace> done);

}  // namespace headroom::metrics
