#pragma once

// simulator/scenario/ reads what a simulation replays: the manifests, and a trace of each workload's load.

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/series.h"
#include "hpa/decision/settings.h"
#include "inputs/manifests/manifests.h"
#include "vpa/options.h"

namespace headroom::kube {
struct Cluster;
}

namespace headroom::history {
class WorkloadHistory;
}

namespace headroom::metrics {
class UsagePoller;
}

namespace headroom::simulator {

// A workload's total demand for one metric over time.
struct Load {
  kube::ObjectKey workload;
  std::string metric = "cpu";  // Or memory, or the name of a Pods, Object or External metric.
  Series trace;
};

enum class Mode : uint8_t { AsWritten, Reactive, Predictive, Foresight };

enum class LendingMode : uint8_t { Off, ByThresholds, ByForecast };

struct Scenario {
  inputs::Manifests manifests;
  std::vector<Load> loads;  // A workload's first is the one that its service is judged by.
  Time from;                // What lies before is history only.
  Time to;
  Duration pod_startup = 1min;
  Duration metric_delay = 30s;
  std::optional<double> pod_capacity;  // What one pod can serve, in place of what its spec implies.
  hpa::Settings settings;
  Mode mode = Mode::AsWritten;
  vpa::Options sizing;
  LendingMode lending = LendingMode::ByForecast;  // Where the manifests enable it.
  Duration job_run_time = 30min;                  // Of a Job that does not say.

  // Called after each usage poll.
  std::function<void(Time now, const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                     const history::WorkloadHistory& history)>
      observer;
};

// Joined by straight lines, and level beyond its ends.
double value_at(const Series& trace, Time time);
double highest_between(const Series& trace, Time from, Time to);

// Null if there is none.
const Load* load_of(const Scenario& scenario, const kube::ObjectKey& workload, std::string_view metric);

// The same, for those who ask about every workload. The scenario's loads must not change meanwhile.
class LoadIndex {
 public:
  explicit LoadIndex(const Scenario& scenario);

  const Load* find(const kube::ObjectKey& workload, std::string_view metric) const;
  const Load* first_of(const kube::ObjectKey& workload) const;

 private:
  std::multimap<kube::ObjectKey, const Load*> loads_;
};

// As the manifests have it, unless the scenario turns it off.
colocation::Config colocation_of(const Scenario& scenario);

const kube::Autoscaler* autoscaler_of(const inputs::Manifests& manifests,
                                      const inputs::WorkloadManifest& workload);
bool has_vpa(const inputs::Manifests& manifests, const kube::ObjectKey& workload);

}  // namespace headroom::simulator
