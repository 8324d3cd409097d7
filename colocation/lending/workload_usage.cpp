#include "colocation/lending/workload_usage.h"

#include <algorithm>

#include "forecast/numbers.h"
#include "kube/cluster/owners.h"
#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"

namespace headroom::colocation {

bool PodSize::operator<(const PodSize& other) const {
  const auto figures = [](const PodSize& size) {
    return std::array{size.requested.cpu,   size.requested.memory, size.borrowed.cpu,
                      size.borrowed.memory, size.limit.cpu,        size.limit.memory};
  };
  return figures(*this) < figures(other);
}

Shared<PodSize> WorkloadUsage::size_of(const kube::Pod& pod) {
  if (shape_ == pod.shape) return size_;
  shape_ = pod.shape;
  const kube::Requirements total = kube::total_requirements(*shape_);
  size_ = PodSize{kube::resources_of(total.requests), kube::lent_resources_of(total.requests),
                  kube::resources_of(total.limits)};
  return size_;
}

std::optional<Resources> WorkloadUsage::typical() const {
  return settled == 0 ? std::nullopt : std::optional(used_by_settled * (1.0 / settled));
}

WorkloadUsage::Rise WorkloadUsage::rise_of_a_pod(Duration lead) const {
  if (!forecast_) return {};
  const forecast::Rises::Rise cores = forecast_->cpu.within(lead);
  const forecast::Rises::Rise bytes = forecast_->memory.within(lead);
  const double share = 1.0 / std::max(pods + coming, 1);
  return {Resources{cores.likely, bytes.likely} * share, Resources{cores.possible, bytes.possible} * share};
}

WorkloadUsage& WorkloadUsages::of(const kube::Pod& pod) {
  // A label can be taken off a running pod, which would then keep what it borrows for good.
  const bool offline = kube::is_offline(pod) || kube::borrows(*pod.shape);
  WorkloadUsage& workload = (offline ? offline_ : online_)[kube::workload_of(cluster_, pod)];
  workload.offline = offline;
  return workload;
}

std::optional<std::array<float, 24>> WorkloadUsages::usual_day(const kube::Pod& pod) const {
  const auto found = online_.find(kube::workload_of(cluster_, pod));
  if (found == online_.end() || !found->second.forecast_ || !found->second.forecast_->day)
    return std::nullopt;
  std::array<float, 24> day = *found->second.forecast_->day;
  for (float& cores : day) cores /= static_cast<float>(std::max(found->second.pods, 1));
  return day;
}

void WorkloadUsages::start_round(Time now) {
  for (auto* workloads : {&online_, &offline_}) {
    std::erase_if(*workloads, [&](const auto& entry) {
      const auto& [id, workload] = entry;
      return workload.pods == 0 && now >= workload.unmoved_until &&
             !(workload.forecast_ && history_.find(id));
    });
    for (auto& [id, workload] : *workloads) {
      workload.used = workload.used_by_settled = {};
      workload.settled = workload.coming = 0;
    }
  }
}

std::vector<kube::WorkloadId> WorkloadUsages::with_history() const {
  std::vector<kube::WorkloadId> ids;
  ids.reserve(history_.entries().size());
  for (const auto& [id, entry] : history_.entries()) ids.push_back(id);
  return ids;
}

// Also for a workload with no pods, since an autoscaler may predict some.
void WorkloadUsages::update_forecast(const kube::WorkloadId& id) {
  using Curve = history::WorkloadSeries::Curve;
  const Time now = history_.now();
  const auto entry = history_.entries().find(id);
  if (entry == history_.entries().end() || !entry->second.series.has_peaks()) return;
  const history::WorkloadSeries& series = entry->second.series;
  const auto peaks = [&](Curve curve) {
    return [&series, curve](Time time) { return series.at_time_of_week(curve, time); };
  };
  const auto rises = [&](Curve curve, double present) {
    const float before = series.at(curve, now - forecast::Rises::kStep);
    return forecast::Rises(peaks(curve), now, forecast::known(before) ? present - before : 0);
  };
  WorkloadUsage& workload = online_[id];
  if (!workload.forecast_) workload.forecast_ = std::make_unique<WorkloadUsage::Forecast>();
  WorkloadUsage::Forecast& next = *workload.forecast_;
  next.cpu = rises(Curve::PeakCpu, workload.used.cpu);
  next.memory = rises(Curve::PeakMemory, workload.used.memory);
  if (std::exchange(next.fills, series.fills()) == series.fills() &&
      std::chrono::abs(now - next.day_made) < 1h)
    return;
  next.day = forecast::usual_day(peaks(Curve::PeakCpu), now);
  next.day_made = now;
}

}  // namespace headroom::colocation
