#include "insight/capacity/prometheus_past.h"

#include <algorithm>

#include "base/async/join.h"
#include "base/text/text.h"
#include "insight/usage_summary.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::insight {
namespace {

namespace promql = metrics::promql;
using metrics::PrometheusConfig;

// Some set-ups name the node only as the `instance`.
std::string with_node_label(const std::string& series) {
  return fmt::format(
      R"re(label_replace(label_join({}, "node", "/", "node", "instance"), "node", "$1", "node", "/?([^/]+).*"))re",
      series);
}

// The root cgroup is the whole node. Many set-ups drop it, and then its containers have to do.
template <class Read>
std::string node_use(const PrometheusConfig& config, std::string_view metric, const Read& read) {
  const auto series = [&](std::string_view matchers) {
    return with_node_label(read(promql::narrowed(fmt::format("{}{{{}}}", metric, matchers), config.scope),
                                matchers == promql::kRealContainers));
  };
  return fmt::format("(max by (node) ({}) or sum by (node) (max by (node, namespace, pod, container) ({})))",
                     series(R"(id="/")"), series(promql::kRealContainers));
}

std::string requested(const PrometheusConfig& config, std::string_view resource) {
  const std::string requests =
      fmt::format(R"(kube_pod_container_resource_requests{{resource="{}",node!=""}})", resource);
  return fmt::format(
      "sum by (node) (max by (node, namespace, pod, container) ({}) unless on (namespace, pod) {} == 1)",
      promql::narrowed(requests, config.scope),
      promql::narrowed(R"(kube_pod_status_phase{phase=~"Succeeded|Failed|succeeded|failed"})", config.scope));
}

std::string allocatable(const PrometheusConfig& config, std::string_view resource) {
  const std::string series = fmt::format(R"(kube_node_status_allocatable{{resource="{}"}})", resource);
  return fmt::format("max by (node) ({})", promql::narrowed(series, config.scope));
}

// By the name that kube-state-metrics gives each.
std::map<std::string, std::string> grouping_labels() {
  std::map<std::string, std::string> labels;
  const auto add = [&](std::string_view label) {
    std::string exported = "label_" + std::string(label);
    std::ranges::replace_if(exported, [](char c) { return c == '.' || c == '/' || c == '-'; }, '_');
    labels[exported] = label;
  };
  std::ranges::for_each(kPoolLabels, add);
  add(kNodeZoneLabel);
  return labels;
}

// Summed by the labels that each node had at the time, since nodes come and go.
std::string by_group(const PrometheusConfig& config, const std::string& by_node) {
  std::vector<std::string> names;
  for (const auto& [exported, label] : grouping_labels()) names.push_back(exported);
  return fmt::format(
      "sum by ({0}) ({1} * on (node) group_left ({0}) topk by (node) (1, {2}) or on (node) {1})",
      join(names, ", "), by_node, promql::narrowed(R"(kube_node_labels{node!=""})", config.scope));
}

std::vector<NodeGroup> node_groups_with(const kube::Labels& exported_labels) {
  kube::Labels labels;
  for (const auto& [exported, label] : grouping_labels()) {
    if (exported_labels.contains(exported)) labels[label] = exported_labels.at(exported);
  }
  std::vector<NodeGroup> node_groups(1);
  for (const NodeGroup& part : {NodeGroup{NodeGroup::Kind::Pool, pool_of(labels)},
                                NodeGroup{NodeGroup::Kind::Zone, zone_of(labels)}}) {
    if (!part.name.empty()) node_groups.push_back(part);
  }
  return node_groups;
}

// A value from Prometheus is of the step that ends with it.
std::map<NodeGroup, Series> sums_of(const metrics::Prometheus::Answer& answer) {
  std::map<NodeGroup, std::map<Time, double>> sums;
  for (const metrics::LabelledSeries& group : answer) {
    for (const NodeGroup& node_group : node_groups_with(group.labels)) {
      for (const Point& point : group.points) sums[node_group][point.time - kHistoryStep] += point.value;
    }
  }
  std::map<NodeGroup, Series> curves;
  for (const auto& [node_group, points] : sums) {
    for (const auto& [time, value] : points) curves[node_group].push_back({time, value});
  }
  return curves;
}

void read_curves(metrics::Prometheus& prometheus, const metrics::Range& range,
                 const Callback<ClusterPast>& done) {
  using Answer = metrics::Prometheus::Answer;
  const PrometheusConfig& config = prometheus.config();
  const auto past = std::make_shared<ClusterPast>();
  const Join all([past, done](const Result<>& read) { done(read.map([&] { return std::move(*past); })); });
  const auto ask = [&](Resource resource, Series Curves::* curve, const std::string& by_node) {
    const auto keep = [=](const Answer& answer) {
      for (auto& [node_group, points] : sums_of(answer))
        past->history[node_group][resource].*curve = std::move(points);
    };
    const char* what = curve == &Curves::requested ? "past requests" : "the past sizes of nodes";
    prometheus.query_range(by_group(config, by_node), range,
                           curve == &Curves::used ? all.branch<Answer>(keep)
                                                  : metrics::optional_branch(all, past->notes, what, keep));
  };
  ask(Resource::Cpu, &Curves::used, node_cpu_query(config, kHistoryStep));
  ask(Resource::Memory, &Curves::used, node_memory_query(config));
  for (const Resource resource : kResources) {
    ask(resource, &Curves::requested, requested(config, name_of(resource)));
    ask(resource, &Curves::allocatable, allocatable(config, name_of(resource)));
  }
  all.seal();
}

}  // namespace

std::string node_cpu_query(const PrometheusConfig& config, Duration window) {
  return node_use(config, promql::kContainerCpu, [&](const std::string& series, bool /*of_containers*/) {
    return fmt::format("rate({}[{}])", series, promql::duration(window));
  });
}

std::string node_memory_query(const PrometheusConfig& config) {
  return node_use(config, promql::kContainerMemory, [&](const std::string& series, bool of_containers) {
    // The last sample of a deleted pod would go on counting for five minutes.
    return of_containers ? fmt::format("last_over_time({}[{}])", series, promql::duration(config.rate_window))
                         : series;
  });
}

void load_cluster_past(metrics::Prometheus& prometheus, Time from, Time to, Callback<ClusterPast> done) {
  const auto read = [&prometheus, from, to, then = std::move(done)](const Result<>& one_cluster) {
    if (!one_cluster) return then(fail(one_cluster.error()));
    read_curves(prometheus, {from, to, kHistoryStep}, then);
  };
  metrics::check_one_cluster(prometheus, "", read);
}

}  // namespace headroom::insight
