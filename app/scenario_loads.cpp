#include "app/scenario_loads.h"

#include "base/files.h"
#include "hpa/prediction/learner.h"

namespace headroom::app {
namespace {

using simulator::Load;
using simulator::Manifests;
using simulator::Workload;
using LoadFlag = ScenarioFlags::LoadFlag;

Result<const Workload*> find_workload(const simulator::Manifests& manifests, const std::string& name) {
  std::vector<std::string> all;
  std::vector<const Workload*> found;
  for (const Workload& workload : manifests.workloads) {
    const kube::ObjectKey& key = workload.scale.meta.key;
    all.push_back(key.text());
    const bool implied =
        name.empty() && (autoscaler_of(manifests, workload) != nullptr || has_vpa(manifests, key));
    if (implied || name == key.name || name == key.text()) found.push_back(&workload);
  }
  if (found.size() == 1) return found.front();
  const std::string choices = all.empty() ? "none" : join(all, ", ");
  if (name.empty())
    return fail("say whose load it is, with --load=WORKLOAD=FILE; the manifests have: {}", choices);
  return fail("--load names {} workload {}; the manifests have: {}", found.empty() ? "no" : "more than one",
              quote(name), choices);
}

std::vector<kube::MetricId> metrics_of(const Manifests& manifests, const Workload& workload) {
  std::vector<kube::MetricId> metrics;
  const kube::Autoscaler* autoscaler = autoscaler_of(manifests, workload);
  for (const kube::MetricSpec& metric :
       autoscaler == nullptr ? std::vector<kube::MetricSpec>() : hpa::metrics_to_read(autoscaler->spec)) {
    if (metric.id.selector_error.empty() &&
        std::ranges::count(metrics, metric.id.name, &kube::MetricId::name) == 0)
      metrics.push_back(metric.id);
  }
  for (const char* resource : {"cpu", "memory"}) {
    const bool sized = has_vpa(manifests, workload.scale.meta.key);
    if (sized && std::ranges::count(metrics, resource, &kube::MetricId::name) == 0)
      metrics.push_back(metric_named(resource));
  }
  return metrics;
}

std::vector<LoadFlag> every_load(const Manifests& manifests) {
  std::vector<LoadFlag> loads;
  for (const Workload& workload : manifests.workloads) {
    for (const kube::MetricId& metric : metrics_of(manifests, workload))
      loads.push_back({workload.scale.meta.key.text(), metric.name});
  }
  return loads;
}

// With --prometheus, a lone word that is no file names a workload.
LoadFlag settled(const LoadFlag& load, const ScenarioFlags& inputs) {
  if (!inputs.history.given() || !load.workload.empty() || load.source == "-" || file_exists(load.source))
    return load;
  const size_t colon = load.source.find(':');
  return {load.source.substr(0, colon),
          colon == std::string::npos ? load.metric : load.source.substr(colon + 1)};
}

Result<Series> read_trace(const LoadFlag& load, const ScenarioFlags& inputs, const Manifests& manifests,
                          const Workload& workload, std::vector<std::string>& notes) {
  const HistoryFlags& history = inputs.history;
  if (!history.given() || load.source == "-" || file_exists(load.source))
    return read_series(load.source, inputs.series);
  if (!load.source.empty()) return read_query(history, load.source, notes);

  const std::vector<kube::MetricId> metrics = metrics_of(manifests, workload);
  const auto in_spec = std::ranges::find(metrics, load.metric, &kube::MetricId::name);
  // "default" is also what a manifest with no namespace gets.
  const kube::ObjectKey& key = workload.scale.meta.key;
  return read_total(history, key.ns == "default" ? namespace_of(history) : key.ns,
                    {workload.resource.api_version(), workload.resource.kind, key.name},
                    in_spec == metrics.end() ? metric_named(load.metric) : *in_spec, notes);
}

Result<> check_trace(const Series& trace, const std::string& origin) {
  if (trace.size() < 2) return fail("{} needs at least two samples", origin);
  const auto negative = std::ranges::find_if(trace, [](const Point& point) { return point.value < 0; });
  if (negative != trace.end())
    return fail("{}: the load at {} is negative", origin, format_time(negative->time));
  return {};
}

}  // namespace

Result<LoadFlag> parse_load(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || file_exists(text)) return LoadFlag{"", "cpu", text};
  const std::string subject = text.substr(0, equals);
  const size_t colon = subject.find(':');
  LoadFlag load{subject.substr(0, colon), colon == std::string::npos ? "cpu" : subject.substr(colon + 1),
                text.substr(equals + 1)};
  if (load.metric.empty() || load.source.empty())
    return fail("{} is not WORKLOAD=FILE or WORKLOAD:METRIC=FILE", quote(text));
  return load;
}

Result<std::vector<Load>> read_loads(const ScenarioFlags& inputs, const Manifests& manifests,
                                     std::vector<std::string>& notes) {
  std::vector<Load> loads;
  for (const LoadFlag& given : inputs.loads.empty() ? every_load(manifests) : inputs.loads) {
    const LoadFlag load = settled(given, inputs);
    const Result<const Workload*> workload = find_workload(manifests, load.workload);
    if (!workload) return fail(workload.error());
    const kube::ObjectKey& key = (*workload)->scale.meta.key;
    const auto is_same = [&](const Load& earlier) {
      return earlier.workload == key && earlier.metric == load.metric;
    };
    if (std::ranges::any_of(loads, is_same))
      return fail("--load gives the {} of {} twice", load.metric, key.name);

    Result<Series> trace = read_trace(load, inputs, manifests, **workload, notes);
    if (!trace && inputs.loads.empty() && trace.error().http_status == http::kNotFound) {
      notes.push_back(trace.error().message);
      continue;
    }
    const std::string origin =
        load.source.empty() ? fmt::format("the {} of {}", load.metric, key.name) : load.source;
    if (const Result<> usable = trace ? check_trace(*trace, origin) : fail(trace.error()); !usable)
      return fail(usable.error());
    loads.push_back({key, load.metric, std::move(*trace)});
  }
  if (loads.empty())
    return fail("there is no load to replay: {}",
                notes.empty() ? "the manifests have no autoscaler" : notes.back());
  return loads;
}

}  // namespace headroom::app
