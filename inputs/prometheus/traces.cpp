#include "inputs/prometheus/traces.h"

#include <functional>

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

using Ask = std::function<Result<Series>(RealLoop&, metrics::Prometheus&, const metrics::Range&)>;

Result<Series> read(const HistoryOptions& history, const std::string& subject,
                    std::vector<std::string>& notes, const Ask& ask) {
  if (history.span / *history.step > kMostPoints) {
    return fail("that is {} points, and the limit is {}; give a longer --step", history.span / *history.step,
                kMostPoints);
  }
  const Result<metrics::PrometheusConfig> config = prometheus_config(history.prometheus, history.cluster);
  if (!config) return fail(config.error());
  RealLoop loop;
  metrics::Prometheus prometheus(loop, *config);
  Result<Series> trace = ask(loop, prometheus, {loop.now() - history.span, loop.now(), *history.step});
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
  const auto ask = [&](RealLoop& loop, metrics::Prometheus& prometheus, const metrics::Range& range) {
    const auto start = [&](const auto& done) { prometheus.query_range(promql, range, done); };
    return wait_for<metrics::Prometheus::Answer>(loop, start).and_then(only_series);
  };
  return read(history, "the query", notes, ask);
}

Result<Series> read_total(const HistoryOptions& history, const std::string& ns,
                          const kube::Reference& workload, const kube::MetricId& metric,
                          std::vector<std::string>& notes) {
  const auto ask = [&](RealLoop& loop, metrics::Prometheus& prometheus, const metrics::Range& range) {
    const kube::Kinds kinds;
    metrics::PrometheusProvider provider(loop, prometheus, kinds, std::nullopt);
    const auto start = [&](const auto& done) {
      provider.trace({ns, workload, range.from, range.to}, metric, range.step, done);
    };
    return wait_for<metrics::Trace>(loop, start).map([&](metrics::Trace trace) {
      for (const std::string& note : trace.notes)
        notes.push_back(fmt::format("{}/{}: {}", ns, workload.name, note));
      return std::move(trace.points);
    });
  };
  return read(history, fmt::format("the {} of {}/{}", metric.name, ns, workload.name), notes, ask);
}

kube::MetricId metric_named(const std::string& name) {
  return {name == "cpu" || name == "memory" ? kube::MetricType::Resource : kube::MetricType::Pods, name};
}

}  // namespace headroom::inputs
