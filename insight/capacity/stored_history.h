#pragma once

#include "insight/capacity/history.h"
#include "kube/objects/autoscaling/histories.h"

// The cluster's history as a LoadHistory. The format is in docs/report.md.
namespace headroom::insight {

// No workload's can have this name, since theirs have a dash.
constexpr const char* kClusterHistoryName = "cluster";

// The resource of the insight API that serves it under that name.
constexpr const char* kCapacityHistories = "capacityhistories";

// The object has no metadata, and stays far below the size that the API server allows.
kube::LoadHistory store_history(const ClusterHistory& history, Time now);

// A curve that cannot be read is left out.
ClusterHistory restore_history(const kube::LoadHistory& stored);

}  // namespace headroom::insight
