#include "base/text/wording.h"
#include "insight/workloads/scaling/scaling.h"

namespace headroom::insight {
namespace {

using kube::MetricSpec;

// The field of a reading or a target that the metric goes by.
std::optional<double> level_of(const MetricSpec& metric, const kube::MetricAmount& amount) {
  if (metric.is_utilization()) return amount.utilization;
  const auto& quantity = hpa::has_value_target(metric) ? amount.value : amount.average_value;
  return quantity ? std::optional(quantity->approximate()) : std::nullopt;
}

std::string text_of(const MetricSpec& metric, double level) {
  if (metric.is_utilization()) return percent(level / 100);
  if (!metric.id.is_resource()) return human(level);
  return metric.id.name == "cpu" ? cores_text(level) : bytes_text(level);
}

MetricReading reading_of(const MetricSpec& metric, const kube::MetricAmount& current) {
  const std::optional<double> level = level_of(metric, current);
  const std::optional<double> target = level_of(metric, metric.target);
  return {.metric = hpa::series_name(metric),
          .value = level ? text_of(metric, *level) : "",
          .target = target ? text_of(metric, *target) : "",
          .ratio = ratio_of(metric, current)};
}

std::vector<MetricReading> decided_readings(const LoggedDecision& decided) {
  std::vector<MetricReading> readings;
  for (size_t i = 0; i < decided.decision.metrics.size(); ++i) {
    const Result<hpa::Proposal>& proposal = decided.decision.metrics[i];
    MetricReading& reading = readings.emplace_back(
        reading_of(decided.autoscaler->spec.metrics[i], proposal ? proposal->current : kube::MetricAmount()));
    reading.demand = decided.demands[i];
    if (proposal) reading.replicas = proposal->replicas;
    if (!proposal) reading.error = proposal.error().message;
  }
  return readings;
}

}  // namespace

std::optional<double> ratio_of(const MetricSpec& metric, const kube::MetricAmount& current) {
  const std::optional<double> level = level_of(metric, current);
  const std::optional<double> target = level_of(metric, metric.target);
  return level && target && *target > 0 ? std::optional(*level / *target) : std::nullopt;
}

std::vector<MetricReading> published_readings(const kube::Autoscaler& autoscaler) {
  const std::vector<std::optional<kube::MetricStatus>>& published = autoscaler.status.metrics;
  std::vector<MetricReading> readings;
  for (size_t i = 0; i < autoscaler.spec.metrics.size(); ++i) {
    const MetricSpec& metric = autoscaler.spec.metrics[i];
    const std::optional<kube::MetricStatus> status = i < published.size() ? published[i] : std::nullopt;
    const bool is_its = status && status->id.name == metric.id.name;  // The spec may be newer.
    readings.push_back(reading_of(metric, is_its ? status->current : kube::MetricAmount()));
  }
  return readings;
}

// Whoever only looks on may lack a right to the metrics that the controller has.
std::vector<MetricReading> readings_of(const AutoscalerFacts& known) {
  if (!known.record.latest) return published_readings(known.autoscaler);
  std::vector<MetricReading> readings = decided_readings(*known.record.latest);
  const kube::Condition* inactive = known.condition(kube::kScalingActive, false);
  // Whoever does not scale takes most readings from the status, which tells better why one is missing.
  if (known.role() != Scaling::Role::Manages && inactive != nullptr &&
      inactive->reason.starts_with("FailedGet")) {
    for (size_t i = 0; i < readings.size(); ++i) {
      if (!readings[i].error.empty() && !known.record.latest->autoscaler->spec.metrics[i].id.is_resource())
        readings[i].error = inactive->message;
    }
  }
  if (known.role() != Scaling::Role::Published) return readings;
  const std::vector<MetricReading> published = published_readings(known.autoscaler);
  for (size_t i = 0; i < std::min(readings.size(), published.size()); ++i) {
    if (readings[i].value.empty() && !published[i].value.empty()) readings[i] = published[i];
  }
  return readings;
}

std::string published_cause(const kube::Autoscaler& autoscaler) {
  if (const kube::Condition* paused = autoscaler.status.condition(kube::kPaused);
      paused != nullptr && paused->status == "True")
    return paused->message;
  if (!hpa::needs_metrics(autoscaler.spec, autoscaler.status.current_replicas))
    return "the count was outside minReplicas and maxReplicas";
  const std::vector<MetricReading> readings = published_readings(autoscaler);
  const auto highest = std::ranges::max_element(readings, {}, &MetricReading::ratio);
  if (highest == readings.end() || !highest->ratio) return "no metric had a reading";
  const MetricSpec& metric = autoscaler.spec.metrics.at(static_cast<size_t>(highest - readings.begin()));
  return fmt::format("{} is at {}{} against a target of {}", highest->metric, highest->value,
                     level_unit(metric), highest->target);
}

std::string level_text(const MetricSpec& metric, double ratio) {
  constexpr double kSlack = 1e-9;
  const double level = ratio * level_of(metric, metric.target).value_or(0);
  // A utilization is read in whole percent, rounded down.
  return text_of(metric, metric.is_utilization() ? std::floor(level + kSlack) : level);
}

std::string_view level_unit(const MetricSpec& metric) {
  if (metric.is_utilization()) return " of requests";
  return hpa::has_value_target(metric) ? "" : " per pod";
}

}  // namespace headroom::insight
