#pragma once

#include <string>
#include <vector>

#include "inputs/prometheus/traces.h"
#include "inputs/traces/reader.h"
#include "simulator/scenario/scenario.h"

namespace headroom::simulator {

// The inputs that `simulate`, `tune` and `report` share.
struct ScenarioOptions {
  struct LoadOption {
    std::string workload;  // [NAMESPACE/][KIND/]NAME. Empty for the only one that is autoscaled.
    std::string metric;
    std::string source;  // A file or a query. Empty for what Prometheus has of the workload.
  };

  std::vector<std::string> manifests;
  std::vector<LoadOption> loads;
  traces::SeriesOptions series;
  inputs::HistoryOptions history;
  std::optional<Time> from;
  std::optional<Time> to;
  bool predictive = false;
  bool needs_load = true;
  bool needs_first_load = false;  // If not, one whose workload is refused is left out.
  bool measures_all = false;      // Workloads with no load are measured too, as for a report.
  Scenario scenario;              // Those of its fields that flags set directly.
};

// WORKLOAD[:METRIC][=SOURCE], or a file alone.
Result<ScenarioOptions::LoadOption> parse_load(const std::string& text);

// From files, or from Prometheus. With no --load, that is every metric of every autoscaler. Of workloads
// that share a name, one is left in `manifests`.
Result<std::vector<Load>> read_loads(const ScenarioOptions& inputs, inputs::Manifests& manifests,
                                     std::vector<std::string>& notes);

// With no --from it replays the traces' last `usual_span`, or their later half if that is shorter.
// What is skipped or assumed is added to `notes`.
Result<Scenario> read_scenario(const ScenarioOptions& inputs, Duration usual_span,
                               std::vector<std::string>& notes);

}  // namespace headroom::simulator
