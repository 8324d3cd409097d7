#include "insight/dashboard/page_data.h"

#include <algorithm>
#include <map>
#include <memory>

#include "hpa/decision/decide.h"

namespace headroom::insight::dashboard {

PageData::PageData(Sources sources) : Sources(std::move(sources)) {
  summary_cache.observe([this] {
    ++polls_;
    lines_.reset();
    pending_.reset();
  });
}

WorkloadLine PageData::line_of(const WorkloadStatus& status) const {
  const auto usage_summary = summary_cache.usage_summary();
  WorkloadLine line{.id = status.id, .summary = status.summary};
  if (const auto found = usage_summary->workloads.find(status.id); found != usage_summary->workloads.end())
    line.totals = found->second;
  if (!status.troubles.empty()) line.trouble = status.troubles.front().kind;
  if (!status.pauses.empty()) line.pause = status.pauses.front();
  if (!status.scaling.empty())
    line.scalers.emplace_back(status.scaling.front().object.starts_with("hpa/") ? "HPA" : "Autoscaler");
  const hpa::Decision* decision = status.scaling.empty() ? nullptr : workloads.decision(status.id);
  if (decision != nullptr && !decision->prediction.forecasts.empty()) line.scalers.emplace_back("Predictive");
  if (!status.sizing.empty()) line.scalers.emplace_back("VPA");
  return line;
}

// A list that was begun before the last poll is used once, and not kept.
template <class List, class Find>
Walk PageData::with(std::optional<List>& kept, Find find, const Task& use) {
  return deferred([this, &kept, find, use] {
    if (kept) return single_step(use);
    const auto list = std::make_shared<List>();
    const auto conclude = [this, &kept, list, use, begun = polls_] {
      kept = std::move(*list);
      use();
      if (polls_ != begun) kept.reset();
    };
    return in_sequence({(this->*find)(*list), single_step(conclude)});
  });
}

Walk PageData::with_lines(const Task& use) {
  return with(lines_, &PageData::find_lines, use);
}

Walk PageData::with_pending(const Task& use) {
  return with(pending_, &PageData::find_pending, use);
}

Walk PageData::find_lines(std::vector<WorkloadLine>& found) const {
  const auto by_id = std::make_shared<std::map<kube::WorkloadId, WorkloadLine>>();
  const auto usage_summary = summary_cache.usage_summary();
  const auto add_autoscaled = [this, by_id](const WorkloadStatus& status) {
    by_id->emplace(status.id, line_of(status));
  };
  const auto add_troubled = [this, by_id](const WorkloadStatus& status) {
    WorkloadLine line = line_of(status);
    // Offline pods wait for room by design.
    if (line.totals.offline > 0 && line.trouble == Trouble::Kind::PodsPending) line.trouble.reset();
    by_id->emplace(status.id, std::move(line));
  };
  const auto add_other = [by_id, usage_summary](const kube::WorkloadId& id, const PodTotals& totals) {
    if (!by_id->contains(id))
      by_id->emplace(id, WorkloadLine{.id = id, .totals = totals, .summary = "not autoscaled"});
  };
  const Walk others = walk_over(usage_summary->workloads, add_other);
  return in_sequence(
      {workloads.walk_statuses_in_any_order(add_autoscaled),
       workloads.walk_troubled_without_autoscaler(add_troubled), others,
       single_step([&found, by_id] { found.reserve(by_id->size()); }),
       walk_emptying(by_id, [&found](auto node) { found.push_back(std::move(node.mapped())); })});
}

Walk PageData::find_pending(std::vector<PendingPods>& groups) const {
  const auto add_remedy = [this, &groups, next = size_t{0}]() mutable {
    if (next == std::min(groups.size(), kMostRemedies)) return false;
    PendingPods& group = groups[next++];
    const Result<Explanation> oldest = workloads.explain({group.workload.ns, "Pod", group.pods.front()});
    if (oldest && !oldest->pending.empty()) group.remedy = oldest->pending.front().remedy;
    return true;
  };
  return in_sequence({workloads.walk_pending(groups), add_remedy});
}

}  // namespace headroom::insight::dashboard
