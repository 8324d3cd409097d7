#pragma once

#include <memory>

#include "colocation/config.h"
#include "metrics-adapter/usage_poller.h"
#include "scheduler/placement/planner.h"
#include "scheduler/placement/snapshot/loads.h"

namespace headroom::colocation {

// Makes placement load-aware, by giving the planner what each usage poll found. It must live for as long as
// the poller runs.
class LoadFeed {
 public:
  using UsualDay = std::function<std::optional<placement::Day>(const kube::Pod&)>;

  LoadFeed(Loop& loop, placement::Planner& planner, metrics::UsagePoller& poller,
           UsualDay usual_day = nullptr);

  // Until a config enables it, the planner is left as it is.
  void configure(const Config& config);

 private:
  void feed();

  Loop& loop_;
  placement::Planner& planner_;
  const metrics::UsagePoller& poller_;
  UsualDay usual_day_;
  Config config_;
  Handle pass_;
  Handle overdue_;
};

}  // namespace headroom::colocation
