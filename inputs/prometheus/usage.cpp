#include "inputs/prometheus/usage.h"

#include "base/async/join.h"
#include "insight/capacity/prometheus_past.h"
#include "metrics-adapter/prometheus/past/queries.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::inputs {
namespace {

namespace promql = metrics::promql;
using Answer = metrics::Prometheus::Answer;

metrics::NodeUsages paired(const Answer& cpu, const Answer& memory, const std::string& label) {
  std::map<kube::Labels, double> bytes;
  for (const auto& [labels, points] : memory) bytes[labels] = points.back().value;
  metrics::NodeUsages usages;
  for (const auto& [labels, points] : cpu) {
    if (!bytes.contains(labels) || !labels.contains(label)) continue;
    metrics::Usage& usage = usages[labels.at(label)];
    usage.time = points.back().time;
    usage.containers.push_back(
        {labels.contains("container") ? labels.at("container") : "", points.back().value, bytes.at(labels)});
  }
  return usages;
}

}  // namespace

void PrometheusUsage::ask(const std::string& ns, const std::string& cpu, const std::string& memory,
                          const std::string& label, Callback<metrics::NodeUsages> done) {
  const auto answers = std::make_shared<std::pair<Answer, Answer>>();
  const Join both([=](const Result<>& asked) {
    done(asked.map([&] { return paired(answers->first, answers->second, label); }));
  });
  prometheus_.query(cpu, label,
                    both.branch<Answer>([=](Answer answer) { answers->first = std::move(answer); }));
  prometheus_.query(memory, label,
                    both.branch<Answer>([=](Answer answer) { answers->second = std::move(answer); }));
  metrics::check_one_cluster(prometheus_, ns, [both](const Result<>& one) {
    if (!one) both.record(one.error());
    both.seal();
  });
}

void PrometheusUsage::pod_usage(const metrics::PodScope& pods,
                                Callback<metrics::ByPod<metrics::Usage>> done) {
  const metrics::PrometheusConfig& config = prometheus_.config();
  const std::string matchers = metrics::matchers_in(config, pods.ns, promql::kRealContainers);
  // `rate` would understate a pod that is younger than the window. Two jobs often scrape one kubelet, and a
  // restart leaves two series for a while.
  const std::string cores =
      fmt::format("max by (pod, container) (irate({}{{{}}}[{}]))", promql::kContainerCpu, matchers,
                  promql::duration(config.rate_window));
  ask(pods.ns, cores, fmt::format("max by (pod, container) ({}{{{}}})", promql::kContainerMemory, matchers),
      "pod", [done](const Result<metrics::NodeUsages>& usages) {
        done(usages.map([](const auto& pods) { return std::make_shared<const metrics::NodeUsages>(pods); }));
      });
}

void PrometheusUsage::node_usage(Callback<metrics::NodeUsages> done) {
  const metrics::PrometheusConfig& config = prometheus_.config();
  ask("", insight::node_cpu_query(config, config.rate_window), insight::node_memory_query(config), "node",
      std::move(done));
}

}  // namespace headroom::inputs
