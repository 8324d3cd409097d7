#pragma once

// operations/tune/ writes the manifest that `headroom tune` prints. The search is in simulator/tuner.h.

#include <string>

#include "inputs/prometheus/traces.h"
#include "simulator/tuner.h"

namespace headroom::operations {

struct TunedManifest {
  std::string yaml;
  std::string steps;  // Empty unless an HPA had to become an Autoscaler.
};

// The user's own autoscaler, with the settings that the search found.
Result<TunedManifest> write_tuned(const simulator::Scenario& scenario, const simulator::Tuned& tuned,
                                  const inputs::HistoryOptions& history);

}  // namespace headroom::operations
