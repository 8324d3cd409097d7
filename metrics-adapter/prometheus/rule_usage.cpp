// Resource metrics from Prometheus, by a rule file's resourceRules.
#include <algorithm>
#include <cmath>

#include "base/async/join.h"
#include "kube/objects/requirements.h"
#include "metrics-adapter/prometheus/provider.h"

namespace headroom::metrics {
namespace {

struct Readings {
  std::optional<Point> cores;
  std::optional<Point> bytes;
};

using ByObject = std::map<kube::ObjectKey, std::map<std::string, Readings>>;  // And then by container.

bool is_needed(const kube::Pod& pod, const std::string& container) {
  return kube::has_lasting_container(*pod.shape, container);
}

bool is_needed(const kube::Node& /*node*/, const std::string& /*container*/) {
  return true;
}

// A container that has only one of the two makes its pod missing, where prometheus-adapter would say zero.
// One that has ended does not: its memory is listed for minutes longer than its CPU.
template <class Object>
std::optional<Usage> usage_from(const Object& object, const std::map<std::string, Readings>& containers,
                                Duration window) {
  Usage usage{Time::max(), window};
  for (const auto& [name, readings] : containers) {
    const auto value = [](const auto& reading) { return reading ? reading->value : NAN; };
    if (ContainerUsage container(name, value(readings.cores), value(readings.bytes)); !container.empty()) {
      usage.time = std::min(usage.time, readings.cores.value().time);
      usage.containers.push_back(std::move(container));
    } else if (is_needed(object, name)) {
      return std::nullopt;
    }
  }
  return usage.containers.empty() ? std::nullopt : std::optional(usage);
}

template <class Ptr>
Usages collect(ByObject& found, const std::vector<Ptr>& objects, Duration window) {
  Usages usages;
  for (const Ptr& object : objects) usages.push_back(usage_from(*object, found[object->meta.key], window));
  return usages;
}

}  // namespace

void PrometheusProvider::usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) {
  read_resources(kube::kPodKind, pods, done);
}

void PrometheusProvider::usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) {
  read_resources(kube::kNodeKind, nodes, done);
}

template <class Ptr>
void PrometheusProvider::read_resources(const kube::Kind& kind, const std::vector<Ptr>& objects,
                                        const Callback<Usages>& done) {
  const ResourceRules* rules = resource_rules();
  if (rules == nullptr) return done(fail("the rule file no longer has resourceRules"));
  std::map<std::string, std::vector<std::string>> by_namespace;
  for (const Ptr& object : objects) by_namespace[object->meta.key.ns].push_back(object->meta.key.name);
  // Autoscalers must not wait behind a `kubectl top pods -A`.
  const char* flow = by_namespace.size() > 1 ? "resources everywhere" : "resources";
  const auto found = std::make_shared<ByObject>();
  const Join join([found, objects, window = rules->window, done](const Result<>& outcome) {
    done(outcome.map([&] { return collect(*found, objects, window); }));
  });
  const auto ask = [&](const QuerySubject& subject, const ResourceRule& rule,
                       std::optional<Point> Readings::* into) {
    const std::string container = kind.namespaced ? rule.container_label : "";
    const Result<Query> query = write_query(kind.namespaced ? rule.container_query : rule.node_query, "",
                                            subject, rule.resources, kinds_, container);
    if (!query) return join.record(query.error());
    const auto keep = [found, into, container, ns = subject.ns,
                       object = query->object_label](Prometheus::Answer answer) {
      for (auto& [labels, points] : answer) {
        (*found)[{ns, labels[object]}][labels[container]].*into = points.back();
      }
    };
    prometheus_.query(query->promql, flow, join.branch<Prometheus::Answer>(keep));
  };
  for (const auto& [ns, names] : by_namespace) {
    ask({ns, {}, &kind, names}, rules->cpu, &Readings::cores);
    ask({ns, {}, &kind, names}, rules->memory, &Readings::bytes);
  }
  join.seal();
}

}  // namespace headroom::metrics
