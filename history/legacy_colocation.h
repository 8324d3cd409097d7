#pragma once

#include "history/workload_format.h"
#include "history/workload_history.h"

// Brings the history that colocation stored in version 0.1 into the workloads' series.
namespace headroom::history {

constexpr Envelope kLegacyColocationEnvelope{"HRW", 1};

// Peaks that ended over a week ago are left out, since nothing rewrites them when a workload goes.
Result<std::vector<StoredWorkload>> decode_legacy_colocation(std::string_view bytes, Time now);

// Only what version 0.1 stored has peaks and no count of pods.
bool is_legacy_series(const WorkloadSeries& series);

// If `id` has such a series and no pods, gives its peaks to the workloads that it stands for today.
void move_legacy_peaks(const kube::WorkloadId& id, WorkloadHistory& history, const kube::Cluster& cluster,
                       const metrics::UsagePoller& poller);

}  // namespace headroom::history
