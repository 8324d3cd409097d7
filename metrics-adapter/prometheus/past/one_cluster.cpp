#include "metrics-adapter/prometheus/past/one_cluster.h"

#include <array>

#include "base/text/text.h"
#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

// In Google's store, two projects may each have a cluster of one name.
constexpr std::array<std::string_view, 10> kClusterLabels{
    "cluster",          "cluster_id",      "cluster_name",       "clusterName",  "k8s_cluster",
    "k8s_cluster_name", "k8s_cluster_uid", "kubernetes_cluster", "kube_cluster", "project_id"};

}  // namespace

Result<> ClusterCheck::observe(const Prometheus::Answer& answer) {
  for (const LabelledSeries& one : answer) {
    const kube::Labels labels = folded(one.labels);
    for (const std::string_view name : kClusterLabels) {
      const std::string value = label_of(labels, lowercase(name));
      if (value.empty()) continue;
      const std::string& first = seen_.try_emplace(std::string(name), value).first->second;
      // A selector that lists several values says that they are one cluster, which was renamed.
      if (first == value || scope_.find(fmt::format("{}=~", name)) != std::string::npos) continue;
      return fail(
          "Prometheus holds several clusters: the label {0} is {1} in some series and {2} in others; choose "
          "one "
          "with --prometheus-selector={0}=NAME",
          name, quote(first), quote(value));
    }
  }
  return {};
}

void check_one_cluster(Prometheus& prometheus, const std::string& ns, Callback<> done) {
  const PrometheusConfig& config = prometheus.config();
  const std::string query = fmt::format(
      "count by ({0}) ({1}{{{3}}} or {2}{{{3}}})", join({kClusterLabels.begin(), kClusterLabels.end()}, ", "),
      promql::kContainerCpu, promql::kContainerMemory, matchers_in(config, ns, promql::kRealContainers));
  prometheus.query_at(query, prometheus.now(),
                      [&config, then = std::move(done)](const Result<Prometheus::Answer>& answer) {
                        if (answer) {
                          then(ClusterCheck(config).observe(*answer));
                        } else {
                          then(was_answered(answer.error()) ? Result<>() : fail(answer.error()));
                        }
                      });
}

}  // namespace headroom::metrics
