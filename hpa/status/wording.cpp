#include "hpa/status/wording.h"

#include <array>

#include "base/text/text.h"
#include "base/text/wording.h"

namespace headroom::hpa {
namespace {

using Basis = Decision::Basis;
using kube::MetricType;

// The API's 33333m is often misread as a large number.
std::string amount_text(const kube::MetricSpec& metric, const kube::MetricAmount& amount) {
  if (metric.is_utilization()) return fmt::format("{}%", amount.utilization.value_or(0));
  const double value = amount.average_value.value_or(amount.value.value_or(kube::Quantity())).approximate();
  if (metric.id.is_resource()) return metric.id.name == "cpu" ? cores_text(value) : bytes_text(value);
  return human(value);
}

}  // namespace

std::string metric_title(const kube::MetricSpec& metric) {
  const kube::MetricId& id = metric.id;
  if (id.is_resource()) {
    if (metric.target.average_value) return id.name + " resource";
    return fmt::format("{} {} utilization (percentage of request)", id.name,
                       id.container.empty() ? "resource" : "container resource");
  }
  if (id.type == MetricType::Pods) return "pods metric " + id.name;
  if (id.type == MetricType::Object) return fmt::format("{} metric {}", id.described->kind, id.name);
  return fmt::format("external metric {}({})", id.name, id.selector.empty() ? "nil" : id.selector.text());
}

std::string failure_text(const kube::MetricSpec& metric, const Error& error) {
  if (!metric.id.is_resource())
    return fmt::format("unable to get {}: {}", metric_title(metric), error.message);
  return fmt::format("failed to get {} {}: {}", metric.id.name,
                     metric.target.average_value ? "usage" : "utilization", error.message);
}

std::pair<std::string_view, std::string_view> limit_text(Limit limit) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kTexts{
      {{"DesiredWithinRange", "the desired count is within the acceptable range"},
       {"ScaleUpLimit", "the desired replica count is increasing faster than the maximum scale rate"},
       {"ScaleDownLimit", "the desired replica count is decreasing faster than the maximum scale rate"},
       {"TooManyReplicas", "the desired replica count is more than the maximum replica count"},
       {"TooFewReplicas", "the desired replica count is less than the minimum replica count"}}};
  return kTexts.at(static_cast<size_t>(limit));
}

std::string rescale_reason(const kube::AutoscalerSpec& spec, const Decision& decision) {
  if (decision.pause) return kube::describe(*decision.pause);
  if (decision.basis == Basis::AboveMax) return "Current number of replicas above Spec.MaxReplicas";
  if (decision.basis == Basis::BelowMin) return "Current number of replicas below Spec.MinReplicas";
  if (decision.desired > decision.current && decision.raised_by == Decision::Raise::Forecast) {
    const DemandForecast& leading = *decision.prediction.leading();
    return fmt::format("{} is forecast to go from {:.4g} to as much as {:.4g} within {}", leading.series,
                       leading.present, leading.peak.at_quantile, format_duration(decision.prediction.lead));
  }
  if (decision.desired > decision.current && decision.prediction.scheduled &&
      decision.raised_by == Decision::Raise::Schedule) {
    return fmt::format("the scheduled window {} needs {} replicas",
                       quote(decision.prediction.scheduled->window), decision.prediction.scheduled->replicas);
  }
  if (decision.basis == Basis::Fallback)
    return "Current number of replicas below the fallback, with a metric failing";
  if (decision.proposed < decision.current) return "All metrics below target";
  if (decision.proposed == decision.current) return "A recent recommendation was higher";
  return metric_title(spec.metrics.at(decision.leading_metric.value_or(0))) + " above target";
}

std::string explain_rescale(const kube::AutoscalerSpec& spec, const Decision& decision) {
  if (decision.pause) return rescale_reason(spec, decision);
  std::vector<std::string> parts;
  const bool by_readings = decision.basis == Basis::Metrics && decision.raised_by == Decision::Raise::None;
  if (!by_readings && (decision.desired > decision.current || !decision.proposed))
    parts.push_back(rescale_reason(spec, decision));
  if (const std::optional<size_t> leading = decision.leading_metric) {
    const Proposal& proposal = decision.metrics.at(*leading).value();
    const kube::MetricSpec& metric = spec.metrics.at(*leading);
    parts.push_back(fmt::format("{} is at {}{} against a target of {}, which needs {}", metric.id.name,
                                amount_text(metric, proposal.current),
                                metric.is_utilization() ? " of requests" : "",
                                amount_text(metric, metric.target), proposal.replicas));
  }
  if (decision.proposed && decision.raised_by != Decision::Raise::None &&
      decision.desired < decision.current) {
    parts.push_back(fmt::format("the {} needs {}",
                                decision.raised_by == Decision::Raise::Forecast ? "forecast" : "schedule",
                                *decision.proposed));
  }
  if (decision.proposed && decision.stabilized != *decision.proposed)
    parts.push_back(fmt::format("the stabilization window holds {}", decision.stabilized));
  if (decision.limited_by != Limit::None) parts.emplace_back(limit_text(decision.limited_by).second);
  for (const auto& [guard, evidence] : decision.guards)
    parts.push_back(fmt::format("guard {}: {}", kGuards[guard], evidence));
  return join(parts, "; ");
}

PredictiveState describe_prediction(const Prediction& prediction, bool acts) {
  if (prediction.forecasts.empty())
    return {false, "NoDemandReading", "no metric gave a reading to learn from"};
  if (const DemandForecast* leading = prediction.leading()) {
    const std::string needs =
        fmt::format("the forecast of {} needs {} replicas within the lead time of {}", leading->series,
                    leading->replicas, format_duration(prediction.lead));
    if (acts) return {true, "ForecastReady", needs};
    return {false, "Observing", needs + "; set headroom.dev/predictive to enabled to act on it"};
  }
  if (prediction.pending())
    return {false, "PendingForecast", "scaling is reactive until the forecast is fitted"};
  const DemandForecast& first = prediction.forecasts.front();
  const forecast::Reliability& reliability = first.reliability;
  if (reliability.verdict == forecast::Reliability::Verdict::Poor) {
    // With no figure, as each change of one would be a write of the status.
    return {false, "PoorForecast",
            fmt::format("scaling is reactive until the forecast of {} improves", first.series)};
  }
  using Quarters = std::chrono::duration<int64_t, std::ratio<900>>;
  return {false, "ShortHistory",
          fmt::format("scaling is reactive until {} has {} of history; up to {} is lacking", first.series,
                      format_duration(reliability.history_needed),
                      format_duration(
                          std::chrono::ceil<Quarters>(reliability.history_needed - reliability.history)))};
}

}  // namespace headroom::hpa
