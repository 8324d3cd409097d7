#pragma once

#include <functional>
#include <vector>

#include "base/async/loop.h"
#include "base/telemetry.h"
#include "colocation/actions.h"
#include "colocation/config.h"
#include "history/workload_history.h"
#include "kube/events.h"
#include "metrics-adapter/usage_poller.h"
#include "scheduler/placement/fit.h"

namespace headroom::colocation {

// All that the controller uses of the outside: a real cluster, or one in memory.
struct World {
  Loop& loop;
  kube::Cluster& cluster;
  placement::Planner& planner;
  metrics::UsagePoller& poller;
  const history::WorkloadHistory& history;
  Actions& actions;
  kube::EventRecorder& events;
  Telemetry& telemetry;
  std::function<bool()> leading;

  // The replicas that autoscalers will ask for within their lead time and `further`. Empty where none runs in
  // this process.
  std::function<std::vector<placement::NewReplicas>(Duration further)> coming_replicas;
};

}  // namespace headroom::colocation
