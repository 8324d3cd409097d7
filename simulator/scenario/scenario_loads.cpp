#include <algorithm>
#include <map>
#include <set>

#include "base/files.h"
#include "hpa/prediction/demand_forecaster.h"
#include "inputs/cluster/kinds.h"
#include "inputs/manifests/workloads.h"
#include "simulator/scenario/scenario_reader.h"

namespace headroom::simulator {
namespace {

using inputs::Manifests;
using inputs::WorkloadManifest;
using LoadOption = ScenarioOptions::LoadOption;

bool is_autoscaled(const Manifests& manifests, const WorkloadManifest& workload) {
  return autoscaler_of(manifests, workload) != nullptr || !workload.scaled_object.empty();
}

std::string full_name(const WorkloadManifest& workload) {
  const kube::ObjectKey& key = workload.scale.meta.key;
  return key.ns + "/" + inputs::workload_text(workload.resource.kind, key.name);
}

// By NAME, NAMESPACE/NAME, KIND/NAME or NAMESPACE/KIND/NAME.
bool is_named(const WorkloadManifest& workload, const std::string& text) {
  const kube::ObjectKey& key = workload.scale.meta.key;
  if (!text.ends_with(key.name)) return false;  // Spares nearly all workloads the parsing.
  const auto has_kind_and_name = [&](const std::string& typed) {
    const Result<kube::Reference> named = inputs::parse_workload(typed);
    return typed.find('/') != std::string::npos && named && named->name == key.name &&
           inputs::names_kind(*named, workload.resource.kind);
  };
  return text == key.name || text == key.text() || has_kind_and_name(text) ||
         (text.starts_with(key.ns + "/") && has_kind_and_name(text.substr(key.ns.size() + 1)));
}

Result<const WorkloadManifest*> find_workload(const Manifests& manifests, const std::string& name) {
  std::vector<const WorkloadManifest*> found;
  for (const WorkloadManifest& workload : manifests.workloads) {
    const kube::ObjectKey& key = workload.scale.meta.key;
    if (name.empty() ? is_autoscaled(manifests, workload) || has_vpa(manifests, key)
                     : is_named(workload, name))
      found.push_back(&workload);
  }
  if (found.empty()) {
    std::vector<std::string> all;
    for (const WorkloadManifest& workload : manifests.workloads)
      all.push_back(workload.scale.meta.key.text());
    const std::string choices = all.empty() ? "no workload" : inputs::some_of(all);
    if (name.empty())
      return fail("say whose load it is, with --load=WORKLOAD=FILE; the manifests have: {}", choices);
    return fail("--load names no workload {}; the manifests have: {}{}", quote(name), choices,
                inputs::skipped_text(manifests.skipped, name.substr(name.rfind('/') + 1)));
  }
  // Of a Rollout and the Deployment that it replaces, the one that is scaled is meant.
  const auto is_fixed = [&](const WorkloadManifest* one) { return !is_autoscaled(manifests, *one); };
  const auto is_namesake = [&](const WorkloadManifest* one) {
    return one->scale.meta.key == found[0]->scale.meta.key;
  };
  if (std::ranges::all_of(found, is_namesake) && !std::ranges::all_of(found, is_fixed))
    std::erase_if(found, is_fixed);
  if (found.size() == 1) return found.front();
  std::vector<std::string> choices;
  for (const WorkloadManifest* one : found) choices.push_back(full_name(*one));
  return fail("say whose load it is, with --load=WORKLOAD=FILE; it could be: {}", inputs::some_of(choices));
}

std::string keda_text(const WorkloadManifest& workload) {
  return fmt::format("{} is scaled by KEDA's ScaledObject {}, which Headroom cannot simulate",
                     full_name(workload), quote(workload.scaled_object));
}

// A run tells workloads apart by namespace and name alone. `chosen` are full names.
void drop_namesakes(Manifests& manifests, const std::set<std::string>& chosen,
                    std::vector<std::string>& notes) {
  std::map<kube::ObjectKey, std::string> kept;
  for (const WorkloadManifest& workload : manifests.workloads) {
    const auto entry = kept.try_emplace(workload.scale.meta.key, full_name(workload)).first;
    if (chosen.contains(full_name(workload))) entry->second = full_name(workload);
  }
  std::erase_if(manifests.workloads, [&](const WorkloadManifest& workload) {
    const std::string& other = kept.at(workload.scale.meta.key);
    if (other == full_name(workload)) return false;
    notes.push_back(fmt::format("{} is left out, since {} has the same name", full_name(workload), other));
    return true;
  });
}

std::vector<kube::MetricId> metrics_of(const Manifests& manifests, const WorkloadManifest& workload) {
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
      metrics.push_back(inputs::metric_named(resource));
  }
  return metrics;
}

std::vector<LoadOption> every_load(const Manifests& manifests) {
  std::vector<LoadOption> loads;
  for (const WorkloadManifest& workload : manifests.workloads) {
    for (const kube::MetricId& metric : metrics_of(manifests, workload))
      loads.push_back({full_name(workload), metric.name});
  }
  return loads;
}

// With --prometheus, a lone word that is no file names a workload.
LoadOption settled(const LoadOption& load, const ScenarioOptions& inputs) {
  if (!inputs.history.given() || !load.workload.empty() || load.source == "-" || file_exists(load.source))
    return load;
  const size_t colon = load.source.find(':');
  return {load.source.substr(0, colon),
          colon == std::string::npos ? load.metric : load.source.substr(colon + 1)};
}

Result<Series> read_trace(const LoadOption& load, const ScenarioOptions& inputs, const Manifests& manifests,
                          const WorkloadManifest& workload, std::vector<std::string>& notes) {
  const inputs::HistoryOptions& history = inputs.history;
  if (!history.given() || load.source == "-" || file_exists(load.source))
    return traces::read_series(load.source, inputs.series, &notes);
  if (!load.source.empty()) return inputs::read_query(history, load.source, notes);

  const std::vector<kube::MetricId> metrics = metrics_of(manifests, workload);
  const auto in_spec = std::ranges::find(metrics, load.metric, &kube::MetricId::name);
  // "default" is also what a manifest with no namespace gets.
  const kube::ObjectKey& key = workload.scale.meta.key;
  return inputs::read_total(history, key.ns == "default" ? namespace_of(history) : key.ns,
                            {workload.resource.api_version(), workload.resource.kind, key.name},
                            in_spec == metrics.end() ? inputs::metric_named(load.metric) : *in_spec, notes);
}

Result<> check_trace(const Series& trace, const std::string& origin) {
  if (trace.size() < 2) return fail("{} needs at least two samples", origin);
  const auto negative = std::ranges::find_if(trace, [](const Point& point) { return point.value < 0; });
  if (negative != trace.end())
    return fail("{}: the load at {} is negative", origin, format_time(negative->time));
  return {};
}

// Each with its workload. One that KEDA scales is passed over, unless the answer is about it.
Result<std::vector<std::pair<LoadOption, const WorkloadManifest*>>> find_loads(const ScenarioOptions& inputs,
                                                                               const Manifests& manifests) {
  std::vector<std::pair<LoadOption, const WorkloadManifest*>> found;
  std::string refusal;
  for (const LoadOption& given : inputs.loads.empty() ? every_load(manifests) : inputs.loads) {
    LoadOption load = settled(given, inputs);
    const Result<const WorkloadManifest*> workload = find_workload(manifests, load.workload);
    if (!workload) return fail(workload.error());
    if ((*workload)->scaled_object.empty()) {
      found.emplace_back(std::move(load), *workload);
      continue;
    }
    refusal = keda_text(**workload);
    if (found.empty() && inputs.needs_first_load && !inputs.loads.empty()) break;
  }
  if (found.empty() && !refusal.empty())
    return fail("{}; to try its settings, give an HPA or an Autoscaler in its place", refusal);
  return found;
}

}  // namespace

Result<LoadOption> parse_load(const std::string& text) {
  const size_t equals = text.find('=');
  if (equals == std::string::npos || file_exists(text)) return LoadOption{"", "cpu", text};
  const std::string subject = text.substr(0, equals);
  const size_t colon = subject.find(':');
  LoadOption load{subject.substr(0, colon), colon == std::string::npos ? "cpu" : subject.substr(colon + 1),
                  text.substr(equals + 1)};
  if (load.metric.empty() || load.source.empty())
    return fail("{} is not WORKLOAD=FILE or WORKLOAD:METRIC=FILE", quote(text));
  return load;
}

Result<std::vector<Load>> read_loads(const ScenarioOptions& inputs, Manifests& manifests,
                                     std::vector<std::string>& notes) {
  for (const WorkloadManifest& workload : manifests.workloads) {
    if (!workload.scaled_object.empty())
      notes.push_back(keda_text(workload) + ", so it gets no load and no result");
  }
  const auto wanted = find_loads(inputs, manifests);
  if (!wanted) return fail(wanted.error());
  std::vector<Load> loads;
  std::set<std::string> chosen;
  for (const auto& entry : *wanted) {
    const LoadOption& load = entry.first;
    const WorkloadManifest& workload = *entry.second;
    const kube::ObjectKey& key = workload.scale.meta.key;
    if (chosen.insert(full_name(workload)).second && std::ranges::count(loads, key, &Load::workload) > 0)
      return fail("two workloads are called {}; simulate them apart, as with --load={}", key.text(),
                  full_name(workload));
    const auto is_same = [&](const Load& earlier) {
      return earlier.workload == key && earlier.metric == load.metric;
    };
    if (std::ranges::any_of(loads, is_same))
      return fail("--load gives the {} of {} twice", load.metric, key.name);

    Result<Series> trace = read_trace(load, inputs, manifests, workload, notes);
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
  drop_namesakes(manifests, chosen, notes);
  return loads;
}

}  // namespace headroom::simulator
