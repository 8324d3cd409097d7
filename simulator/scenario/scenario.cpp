#include "simulator/scenario/scenario.h"

#include <algorithm>
#include <cmath>

#include "inputs/manifests/workloads.h"

namespace headroom::simulator {

double value_at(const Series& trace, Time time) {
  const auto after = std::ranges::upper_bound(trace, time, {}, &Point::time);
  if (after == trace.begin()) return after->value;
  const Point& before = *std::prev(after);
  if (after == trace.end()) return before.value;
  return std::lerp(before.value, after->value,
                   to_seconds(time - before.time) / to_seconds(after->time - before.time));
}

double highest_between(const Series& trace, Time from, Time to) {
  double highest = std::max(value_at(trace, from), value_at(trace, to));
  for (auto point = std::ranges::upper_bound(trace, from, {}, &Point::time);
       point != trace.end() && point->time < to; ++point) {
    highest = std::max(highest, point->value);
  }
  return highest;
}

const Load* load_of(const Scenario& scenario, const kube::ObjectKey& workload, std::string_view metric) {
  const auto found = std::ranges::find_if(
      scenario.loads, [&](const Load& load) { return load.workload == workload && load.metric == metric; });
  return found == scenario.loads.end() ? nullptr : &*found;
}

LoadIndex::LoadIndex(const Scenario& scenario) {
  for (const Load& load : scenario.loads) loads_.emplace(load.workload, &load);
}

const Load* LoadIndex::find(const kube::ObjectKey& workload, std::string_view metric) const {
  for (auto [entry, end] = loads_.equal_range(workload); entry != end; ++entry) {
    if (entry->second->metric == metric) return entry->second;
  }
  return nullptr;
}

const Load* LoadIndex::first_of(const kube::ObjectKey& workload) const {
  const auto [first, end] = loads_.equal_range(workload);
  return first == end ? nullptr : first->second;
}

colocation::Config colocation_of(const Scenario& scenario) {
  colocation::Config config = scenario.manifests.colocation.value_or(colocation::Config());
  config.enabled = config.enabled && scenario.lending != LendingMode::Off;
  return config;
}

const kube::Autoscaler* autoscaler_of(const inputs::Manifests& manifests,
                                      const inputs::WorkloadManifest& workload) {
  for (const kube::Autoscaler& autoscaler : manifests.autoscalers) {
    if (is_target(workload, autoscaler.meta.key.ns, autoscaler.spec.target)) return &autoscaler;
  }
  return nullptr;
}

bool has_vpa(const inputs::Manifests& manifests, const kube::ObjectKey& workload) {
  return std::ranges::any_of(manifests.vpas, [&](const kube::VerticalAutoscaler& vpa) {
    return vpa.spec.target.name == workload.name && vpa.meta.key.ns == workload.ns;
  });
}

}  // namespace headroom::simulator
