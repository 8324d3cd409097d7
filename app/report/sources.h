#pragma once

#include <ostream>

#include "app/scenario_flags.h"
#include "insight/report/report.h"

// Where `headroom report` gets its evidence. Progress is shown on `errors`.
namespace headroom::app::report {

struct Question {
  ScenarioFlags inputs;  // Its `history` names the cluster, the namespace and Prometheus.
  insight::ReportOptions options;
  size_t most_histories = 200;

  // The summary sums up the opportunities.
  bool wants_opportunities() const {
    return options.has(insight::Topic::Opportunities) || options.has(insight::Topic::Summary);
  }
};

Result<insight::Evidence> read_cluster(const Question& question, std::ostream& errors);
Result<insight::Evidence> run_simulation(const Question& question, std::ostream& errors);

}  // namespace headroom::app::report
