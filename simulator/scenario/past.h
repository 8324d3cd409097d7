#pragma once

#include "history/workload_history.h"
#include "simulator/scenario/scenario.h"
#include "vpa/recommender/usage.h"

// What the traces say of the time before a run, in the forms in which a controller that starts would load it.
namespace headroom::simulator {

vpa::PastUsage past_usage(const Scenario& scenario, const inputs::WorkloadManifest& workload);
void fill_from_traces(history::WorkloadHistory& history, const Scenario& scenario);

}  // namespace headroom::simulator
