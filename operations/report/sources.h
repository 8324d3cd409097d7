#pragma once

// operations/report/ gathers the input of `headroom report`, from a cluster or a simulation. Progress is
// shown on `errors`.

#include <ostream>

#include "inputs/cluster/remote_cluster.h"
#include "insight/report/report.h"
#include "recommend/inventory/inventory.h"
#include "simulator/scenario/scenario_reader.h"

namespace headroom::operations::report {

struct ReportRequest {
  simulator::ScenarioOptions inputs;  // `inputs.history` names the cluster, the namespace and Prometheus.
  insight::ReportOptions options;
  size_t most_histories = 200;
};

Result<insight::ReportInput> read_cluster(const ReportRequest& request, std::ostream& errors);
Result<insight::ReportInput> run_simulation(const ReportRequest& request, std::ostream& errors);

// The first step of read_cluster: pods, nodes and autoscalers, and what they use now. `prometheus` may be
// null.
Result<> read_present(inputs::RemoteCluster& remote, metrics::Prometheus* prometheus,
                      insight::ReportInput& input);

// Gives the subjects what `headroom recommend` knows of the same workloads, so that the two advise alike.
void add_inventory(insight::ReportInput& input, recommend::InventoryWorkloads workloads);

// Replays the last days of the largest workloads that could be predictive and are not. Only the settings of
// `base` count.
void try_prediction(insight::ReportInput& input, const simulator::Scenario& base, std::ostream& errors);

}  // namespace headroom::operations::report
