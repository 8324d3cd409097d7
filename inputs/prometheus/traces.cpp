#include "inputs/prometheus/traces.h"

#include "base/async/real_loop.h"
#include "base/time/time.h"
#include "metrics-adapter/prometheus/provider.h"

namespace headroom::inputs {
namespace {

constexpr int64_t kMostPoints = 1'000'000;

std::string extent_of(const Series& trace, const HistoryOptions& history) {
  const Duration covered = trace.back().time - trace.front().time;
  const double present = static_cast<double>(trace.size()) / static_cast<double>(covered / *history.step + 1);
  return fmt::format("{} of the {} asked for, from {} to {}{}", rough_duration(covered + *history.step),
                     rough_duration(history.span), format_time(trace.front().time),
                     format_time(trace.back().time),
                     present < 0.995 ? fmt::format(", with {:.0f}% of it missing", 100 * (1 - present)) : "");
}

template <class Ask>
Result<Series> read(const HistoryOptions& history, const std::string& subject,
                    std::vector<std::string>& notes, Ask ask) {
  if (history.span / *history.step > kMostPoints) {
    return fail("that is {} points, and the limit is {}; give a longer --step", history.span / *history.step,
                kMostPoints);
  }
  const Result<metrics::PrometheusConfig> config = prometheus_config(history.prometheus, history.cluster);
  if (!config) return fail(config.error());
  RealLoop loop;
  metrics::Prometheus prometheus(loop, *config);
  const kube::Kinds kinds;
  metrics::PrometheusProvider provider(loop, prometheus, kinds, std::nullopt);
  Result<Series> trace =
      wait_for<Series>(loop, [&](const Callback<Series>& done) { ask(loop, prometheus, provider, done); });
  if (trace) notes.push_back(fmt::format("Prometheus has {} for {}", subject, extent_of(*trace, history)));
  return trace;
}

Result<Series> only_series(metrics::Prometheus::Answer answer) {
  if (answer.size() == 1) return std::move(answer.front().points);
  if (answer.empty()) return fail("the query matches no series");
  return fail("the query gives {} series, and one is needed; put it inside sum()", answer.size());
}

}  // namespace

std::string namespace_of(const HistoryOptions& history) {
  return history.ns.empty() ? kube::find_config(history.cluster).value_or(kube::ClientConfig()).ns
                            : history.ns;
}

Result<Series> read_query(const HistoryOptions& history, const std::string& promql,
                          std::vector<std::string>& notes) {
  return read(
      history, "the query", notes,
      [&](const Loop& loop, metrics::Prometheus& prometheus, const auto& /*provider*/, const auto& done) {
        prometheus.query_range(promql, {loop.now() - history.span, loop.now(), *history.step},
                               [done](Result<metrics::Prometheus::Answer> answer) {
                                 done(std::move(answer).and_then(only_series));
                               });
      });
}

Result<Series> read_total(const HistoryOptions& history, const std::string& ns,
                          const kube::Reference& workload, const kube::MetricId& metric,
                          std::vector<std::string>& notes) {
  return read(history, fmt::format("the {} of {}/{}", metric.name, ns, workload.name), notes,
              [&](const Loop& loop, const auto& /*prometheus*/, metrics::PrometheusProvider& provider,
                  const auto& done) {
                provider.trace(
                    {ns, workload, loop.now() - history.span, loop.now()}, metric, *history.step,
                    [&, done](Result<metrics::Trace> read) {
                      for (const std::string& note : read ? read->notes : metrics::Notes())
                        notes.push_back(fmt::format("{}/{}: {}", ns, workload.name, note));
                      done(std::move(read).map([](metrics::Trace trace) { return std::move(trace.points); }));
                    });
              });
}

kube::MetricId metric_named(const std::string& name) {
  return {name == "cpu" || name == "memory" ? kube::MetricType::Resource : kube::MetricType::Pods, name};
}

}  // namespace headroom::inputs
