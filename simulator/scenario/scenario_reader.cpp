#include "simulator/scenario/scenario_reader.h"

#include <set>

#include "base/log.h"
#include "hpa/prediction/demand_forecaster.h"
#include "inputs/cluster/kinds.h"
#include "inputs/manifests/workloads.h"

namespace headroom::simulator {
namespace {

using inputs::WorkloadManifest;

constexpr int64_t kMostSyncs = 5'000'000;

// One with no load takes no time in a run, unless the whole cluster's usage is read.
int64_t workloads_to_sync(const ScenarioOptions& inputs, const Scenario& scenario) {
  const inputs::Manifests& manifests = scenario.manifests;
  if (inputs.measures_all || manifests.colocation || !manifests.jobs.empty())
    return std::ssize(manifests.workloads);
  std::set<kube::ObjectKey> loaded;
  for (const Load& load : scenario.loads) loaded.insert(load.workload);
  return std::ssize(loaded);
}

Result<> choose_span(const ScenarioOptions& inputs, Duration usual_span, Scenario& scenario,
                     std::vector<std::string>& notes) {
  Time first = Time::min();
  Time last = Time::max();
  for (const Load& load : scenario.loads) {
    first = std::max(first, load.trace.front().time);
    last = std::min(last, load.trace.back().time);
  }
  if (first >= last) return fail("the traces have no time in common");
  scenario.to = inputs.to.value_or(last);
  scenario.from = inputs.from.value_or(
      std::chrono::ceil<std::chrono::seconds>(scenario.to - std::min(usual_span, (scenario.to - first) / 2)));
  if (scenario.from < first || scenario.to > last || scenario.from >= scenario.to) {
    return fail("--from and --to must lie, in that order, within the load's {} to {}", format_time(first),
                format_time(last));
  }
  const Duration period = scenario.settings.sync_period;
  const int64_t workloads = workloads_to_sync(inputs, scenario);
  const int64_t syncs = (scenario.to - scenario.from) / period * workloads;
  if (syncs <= kMostSyncs) return {};
  if (inputs.from)
    return fail("that is {} syncs, and the limit is {}; choose a later --from", syncs, kMostSyncs);
  scenario.from = scenario.to - (kMostSyncs / workloads * period);
  notes.push_back(fmt::format(
      "only the last {} is replayed, since a run takes at most {} syncs and there are {} workloads",
      format_duration(scenario.to - scenario.from), kMostSyncs, workloads));
  return {};
}

void note_gaps(const Scenario& scenario, std::vector<std::string>& notes) {
  for (const Load& load : scenario.loads) {
    const Series& trace = load.trace;
    const Duration usual = (trace.back().time - trace.front().time) / (std::ssize(trace) - 1);
    const auto gap = std::ranges::adjacent_find(trace, [&](const Point& a, const Point& b) {
      return b.time > scenario.from && a.time < scenario.to &&
             b.time - a.time > std::max<Duration>(10 * usual, 30min);
    });
    if (gap == trace.end()) continue;
    notes.push_back(fmt::format(
        "the {} of {} has no sample for {} after {}; gaps are bridged by straight lines", load.metric,
        load.workload.name, format_duration(std::next(gap)->time - gap->time), format_time(gap->time)));
  }
}

Result<> check_capacity(const Scenario& scenario) {
  for (const Load& load : scenario.loads) {
    const Load& judged_by = *std::ranges::find(scenario.loads, load.workload, &Load::workload);
    if (!scenario.pod_capacity || judged_by.metric == scenario.loads.front().metric) continue;
    return fail("--pod-capacity cannot be in both {} and {}; simulate those workloads apart",
                scenario.loads.front().metric, judged_by.metric);
  }
  return {};
}

Result<> check_colocation(const Scenario& scenario, std::vector<std::string>& notes) {
  const inputs::Manifests& manifests = scenario.manifests;
  if (manifests.jobs.empty() && !manifests.colocation) return {};
  if (manifests.nodes.empty())
    return fail(
        "colocation and offline Jobs need Nodes in the manifests, such as from `kubectl get nodes -o yaml`");
  if (!manifests.colocation)
    notes.push_back(
        fmt::format("with no ConfigMap {}, the Jobs run on their native requests", colocation::kConfigName));
  for (const char* resource : {"cpu", "memory"}) {
    const auto untraced = std::ranges::find_if(manifests.workloads, [&](const WorkloadManifest& workload) {
      return load_of(scenario, workload.scale.meta.key, resource) == nullptr;
    });
    if (untraced == manifests.workloads.end() || !manifests.colocation) continue;
    notes.push_back(
        fmt::format("a workload with no trace of {0} uses none, so more is lent than would be; give "
                    "one as with --load={1}:{0}=FILE",
                    resource, untraced->scale.meta.key.name));
  }
  return {};
}

// A workload with no load would only shrink to its minimum, so it keeps its size.
void match_autoscalers(Scenario& scenario, std::vector<std::string>& notes) {
  inputs::Manifests& manifests = scenario.manifests;
  std::set<const Load*> used;
  size_t left_out = 0;
  for (size_t i = manifests.autoscalers.size(); i-- > 0;) {
    const kube::Autoscaler& autoscaler = manifests.autoscalers[i];
    const kube::ObjectKey workload{autoscaler.meta.key.ns, autoscaler.spec.target.name};
    const auto is_its_target = [&](const WorkloadManifest& one) {
      return is_target(one, workload.ns, autoscaler.spec.target);
    };
    if (std::ranges::count(scenario.loads, workload, &Load::workload) == 0 ||
        std::ranges::none_of(manifests.workloads, is_its_target)) {
      if (++left_out <= inputs::kMostNamed)
        notes.push_back(fmt::format("{} has no --load, so its autoscaler is left out",
                                    inputs::workload_text(autoscaler.spec.target.kind, workload.name)));
      manifests.autoscalers.erase(manifests.autoscalers.begin() + static_cast<ptrdiff_t>(i));
      manifests.autoscaler_json.erase(manifests.autoscaler_json.begin() + static_cast<ptrdiff_t>(i));
      continue;
    }
    for (const kube::MetricSpec& metric : hpa::metrics_to_read(autoscaler.spec)) {
      if (const Load* load = load_of(scenario, workload, metric.id.name))
        used.insert(load);
      else
        notes.push_back(fmt::format("{0} of {1} reads zero; give it with --load={1}:{0}=FILE", metric.id.name,
                                    workload.name));
    }
  }
  if (left_out > inputs::kMostNamed)
    notes.push_back(fmt::format("{} more autoscalers are left out likewise", left_out - inputs::kMostNamed));
  for (const Load& load : scenario.loads) {
    const bool read_as_usage = (has_vpa(manifests, load.workload) || manifests.colocation) &&
                               (load.metric == "cpu" || load.metric == "memory");
    if (!used.contains(&load) && !read_as_usage)
      notes.push_back(fmt::format("no autoscaler of {} reads {}", load.workload.name, quote(load.metric)));
  }
}

// Such a VPA has nothing to size by.
void drop_vpas_without_load(Scenario& scenario, std::vector<std::string>& notes) {
  const LoadIndex loads(scenario);
  std::vector<std::string> names;
  std::erase_if(scenario.manifests.vpas, [&](const kube::VerticalAutoscaler& vpa) {
    if (loads.first_of({vpa.meta.key.ns, vpa.spec.target.name}) != nullptr) return false;
    names.push_back(vpa.meta.key.text());
    return true;
  });
  if (!names.empty())
    notes.push_back("these VPAs are left out, since their workloads have no --load: " +
                    inputs::some_of(names));
}

Result<> check_replicas(const inputs::Manifests& manifests) {
  const auto too_large = std::ranges::find_if(manifests.workloads, [](const WorkloadManifest& w) {
    return w.scale.replicas > inputs::kMostReplicas;
  });
  if (too_large == manifests.workloads.end()) return {};
  return fail("{} has more replicas than the limit of {}", too_large->scale.meta.key.name,
              inputs::kMostReplicas);
}

}  // namespace

Result<Scenario> read_scenario(const ScenarioOptions& inputs, Duration usual_span,
                               std::vector<std::string>& notes) {
  log::configure(log::Level::Error, log::Format::Text);  // The controllers' warnings come back as remarks.
  Scenario scenario = inputs.scenario;
  if (inputs.predictive) scenario.mode = Mode::Predictive;
  Result<inputs::Manifests> manifests = inputs::read_manifests(inputs.manifests, inputs.history.ns);
  if (!manifests) return fail(manifests.error());
  scenario.manifests = std::move(*manifests);
  notes = scenario.manifests.notes;
  for (kube::Autoscaler& autoscaler : scenario.manifests.autoscalers) {
    const TimeZone& zone = inputs.series.zone;
    if (zone != TimeZone() && autoscaler.annotations.emplace(hpa::kTimeZoneAnnotation, zone.name()).second) {
      notes.push_back(fmt::format("{} is run as if it had the annotation {}: {}", autoscaler.meta.key.name,
                                  hpa::kTimeZoneAnnotation, zone.name()));
    }
  }
  Result<std::vector<Load>> loads = read_loads(inputs, scenario.manifests, notes);
  if (!loads) return fail(loads.error());
  scenario.loads = std::move(*loads);
  const Result<> usable = choose_span(inputs, usual_span, scenario, notes)
                              .and_then([&] { return check_capacity(scenario); })
                              .and_then([&] { return check_colocation(scenario, notes); })
                              .and_then([&] { return check_replicas(scenario.manifests); });
  if (!usable) return fail(usable.error());
  match_autoscalers(scenario, notes);
  drop_vpas_without_load(scenario, notes);
  note_gaps(scenario, notes);
  return scenario;
}

}  // namespace headroom::simulator
