#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/async/walk.h"
#include "history/workload_history.h"
#include "insight/monitoring/alert_rules.h"
#include "insight/usage_summary.h"
#include "insight/workloads/explainer.h"

namespace headroom::insight {
class CapacityTracker;
}

namespace headroom::insight::dashboard {

struct Sources {
  Loop& loop;
  const metrics::UsagePoller& poller;
  const history::WorkloadHistory& history;
  UsageSummaryCache& summary_cache;
  const WorkloadExplainer& workloads;
  const CapacityTracker& capacity;
  std::function<std::vector<Alert>()> alerts;
  std::function<std::string(const std::string& node)> lending;  // Why it lends what it does, or empty.
};

// One line of the list of workloads.
struct WorkloadLine {
  kube::WorkloadId id;
  PodTotals totals;
  std::optional<Trouble::Kind> trouble;  // The gravest.
  std::string summary;
  std::vector<std::string_view> scalers;  // Of HPA, Autoscaler, Predictive and VPA.
  std::optional<Paused> pause;            // Its first.
};

// All that the pages are made from. What takes a walk through the cluster is worked out when a page first
// asks for it, and kept until the next usage poll. So many readers cost what one does, and with no
// reader it costs nothing.
class PageData : public Sources {
 public:
  static constexpr size_t kMostRemedies = 20;  // Each judges every node.

  explicit PageData(Sources sources);
  PageData(const PageData&) = delete;
  PageData& operator=(const PageData&) = delete;

  // Each works out one of the two lists, if need be, and calls `use`, within which that list may be read.
  Walk with_lines(const Task& use);
  Walk with_pending(const Task& use);

  // The workloads with a pod or an autoscaler, in the order of their ids.
  const std::vector<WorkloadLine>& lines() const { return lines_.value(); }

  // The oldest first. Only the first kMostRemedies have a remedy.
  const std::vector<PendingPods>& pending() const { return pending_.value(); }

  WorkloadLine line_of(const WorkloadStatus& status) const;

 private:
  Walk find_lines(std::vector<WorkloadLine>& found) const;
  Walk find_pending(std::vector<PendingPods>& groups) const;

  template <class List, class Find>
  Walk with(std::optional<List>& kept, Find find, const Task& use);

  int64_t polls_ = 0;
  std::optional<std::vector<WorkloadLine>> lines_;
  std::optional<std::vector<PendingPods>> pending_;
};

}  // namespace headroom::insight::dashboard
