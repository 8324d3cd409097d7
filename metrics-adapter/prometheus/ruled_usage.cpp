#include "metrics-adapter/prometheus/ruled_usage.h"

#include <algorithm>

#include "base/join.h"

namespace headroom::metrics {
namespace {

struct Readings {
  std::optional<Point> cores;
  std::optional<Point> bytes;
};

using ByObject = std::map<kube::ObjectKey, std::map<std::string, Readings>>;  // And then by container.

template <class Ptr>
std::vector<kube::ObjectKey> keys_of(const std::vector<Ptr>& objects) {
  std::vector<kube::ObjectKey> keys;
  keys.reserve(objects.size());
  for (const Ptr& object : objects) keys.push_back(object->meta.key);
  return keys;
}

// A container that has only one of the two makes its pod missing, where prometheus-adapter would say zero.
std::optional<Usage> usage_from(const std::map<std::string, Readings>& containers, Duration window) {
  Usage usage{Time::max(), window};
  for (const auto& [name, readings] : containers) {
    if (!readings.cores || !readings.bytes) return std::nullopt;
    usage.time = std::min(usage.time, readings.cores->time);
    usage.consumers.push_back({name, readings.cores->value, readings.bytes->value});
  }
  return usage.consumers.empty() ? std::nullopt : std::optional(usage);
}

Result<Usages> collect(ByObject& found, const std::vector<kube::ObjectKey>& objects, Duration window,
                       const Result<>& outcome) {
  Usages usages;
  for (const kube::ObjectKey& key : objects) usages.push_back(usage_from(found[key], window));
  if (!outcome && std::ranges::none_of(usages, &std::optional<Usage>::has_value))
    return fail(outcome.error());
  return usages;
}

}  // namespace

void RuledUsage::usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) {
  read(kube::kPodKind, keys_of(pods), done);
}

void RuledUsage::usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) {
  read(kube::kNodeKind, keys_of(nodes), done);
}

void RuledUsage::read(const kube::Kind& kind, const std::vector<kube::ObjectKey>& objects,
                      const Callback<Usages>& done) {
  const ResourceRules* rules = rules_.resource_rules();
  if (rules == nullptr) {
    done(fail("the rule file no longer has resourceRules"));
    return;
  }
  const auto found = std::make_shared<ByObject>();
  const Join join([found, objects, window = rules->window, done](const Result<>& outcome) {
    done(collect(*found, objects, window, outcome));
  });
  const auto ask = [&](const Subject& subject, const ResourceRule& rule,
                       std::optional<Point> Readings::* into) {
    const std::string container = kind.namespaced ? rule.container_label : "";
    const Result<Query> query = write_query(kind.namespaced ? rule.container_query : rule.node_query, "",
                                            subject, rule.resources, kinds_, container);
    if (!query) {
      join.record(query.error());
      return;
    }
    const auto keep = [found, into, container, ns = subject.ns,
                       object = query->object_label](Prometheus::Answer answer) {
      for (auto& [labels, points] : answer) {
        if (points.back().value >= 0) (*found)[{ns, labels[object]}][labels[container]].*into = points.back();
      }
    };
    prometheus_.query(query->promql, "resources", join.branch<Prometheus::Answer>(keep));
  };
  std::map<std::string, std::vector<std::string>> by_namespace;
  for (const kube::ObjectKey& key : objects) by_namespace[key.ns].push_back(key.name);
  for (const auto& [ns, names] : by_namespace) {
    ask({ns, {}, &kind, names}, rules->cpu, &Readings::cores);
    ask({ns, {}, &kind, names}, rules->memory, &Readings::bytes);
  }
  join.seal();
}

}  // namespace headroom::metrics
