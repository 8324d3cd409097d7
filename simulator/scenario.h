#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/series.h"
#include "hpa/decision/settings.h"
#include "simulator/manifests.h"
#include "vpa/options.h"

namespace headroom::simulator {

// A workload's total demand for one metric over time.
struct Load {
  kube::ObjectKey workload;
  std::string metric = "cpu";  // Or memory, or the name of a Pods, Object or External metric.
  Series trace;
};

constexpr int32_t kMostReplicas = 10'000;

enum class Mode : uint8_t { AsWritten, Reactive, Predictive, Foresight };

struct Scenario {
  Manifests manifests;
  std::vector<Load> loads;  // A workload's first is the one that its service is judged by.
  Time from;                // What lies before is history only.
  Time to;
  Duration pod_startup = 1min;
  Duration metric_delay = 30s;
  std::optional<double> pod_capacity;  // What one pod can serve, in place of what its spec implies.
  hpa::Settings settings;
  Mode mode = Mode::AsWritten;
  vpa::Options sizing;
};

// Joined by straight lines, and level beyond its ends.
double value_at(const Series& trace, Time time);
double highest_between(const Series& trace, Time from, Time to);

// Whether the load feeds that metric.
bool feeds(const Load& load, const kube::MetricId& metric);

const kube::Autoscaler* autoscaler_of(const Manifests& manifests, const Workload& workload);
bool has_vpa(const Manifests& manifests, const kube::ObjectKey& workload);

}  // namespace headroom::simulator
