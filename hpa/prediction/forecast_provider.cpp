#include "hpa/prediction/forecast_provider.h"

#include <algorithm>

#include "base/text/text.h"
#include "hpa/prediction/demand_forecaster.h"
#include "hpa/reconciler.h"

namespace headroom::hpa {
namespace {

// With no selector, the one that is meant is the one that asks without a selector.
Result<const Reconciler*> choose(const std::vector<const Reconciler*>& candidates,
                                 const metrics::Metric& metric) {
  const auto asks_this_way = [&](const kube::MetricSpec& spec) {
    return spec.id.type == kube::MetricType::External && spec.id.name == metric.name &&
           spec.id.selector == metric.selector;
  };
  std::map<std::string, const Reconciler*> by_workload;
  for (const Reconciler* candidate : candidates) {
    const kube::AutoscalerSpec& spec = candidate->autoscaler().spec;
    const bool asks = std::ranges::any_of(spec.metrics, asks_this_way);
    if (!metric.selector.matches({{"workload", spec.target.name}}) || (metric.selector.empty() && !asks))
      continue;
    const Reconciler*& chosen = by_workload[spec.target.name];
    if (chosen == nullptr || asks) chosen = candidate;
  }
  if (by_workload.size() == 1) return by_workload.begin()->second;
  if (by_workload.empty()) {
    return fail(
        Error{metric.selector.empty()
                  ? "no autoscaler there asks for it without a selector; select one with workload=NAME"
                  : "no autoscaler there has a target that this selects; its only label is workload",
              http::kNotFound});
  }
  std::vector<std::string> names;
  for (const auto& [name, reconciler] : by_workload) names.push_back(name);
  return fail(Error{fmt::format("it could be that of {}; give each HPA's metric its own selector, such as "
                                "{{matchLabels: {{workload: {}}}}}",
                                truncate(join(names, ", "), 300), names.front()),
                    http::kBadRequest});
}

// The value at which the caller keeps the count that it has.
double standstill(const kube::Autoscaler& autoscaler, const std::string& name) {
  if (name == kube::kPredictedReplicas) return autoscaler.status.desired_replicas;
  for (const kube::MetricSpec& metric : autoscaler.spec.metrics) {
    if (metric.id.name == name && metric.target.value) return metric.target.value->approximate();
  }
  return 0;
}

}  // namespace

void ForecastProvider::list_metrics(std::set<metrics::MetricInfo>& available_metrics) const {
  available_metrics.insert(
      {{"", std::string(kube::kPredictedLoad)}, {"", std::string(kube::kPredictedReplicas)}});
}

metrics::Provider::Support ForecastProvider::support(const metrics::MetricQuery& query) const {
  const std::string& name = query.metric.name;
  return !query.kind && (name == kube::kPredictedLoad || name == kube::kPredictedReplicas) ? Support::Certain
                                                                                           : Support::None;
}

Result<metrics::MetricValues> ForecastProvider::answer(const metrics::MetricQuery& query) const {
  const Result<const Reconciler*> chosen = choose(controller_.reconcilers_in(query.ns), query.metric);
  if (!chosen) return fail(chosen.error());
  const Reconciler& reconciler = **chosen;
  const std::string& workload = reconciler.autoscaler().spec.target.name;
  const Prediction* prediction = reconciler.lookahead().fresh_prediction();
  if (prediction == nullptr) {
    return fail(
        "Headroom has no current forecast for {}; its autoscaler must ask for this metric or have {}, and "
        "its replicas must be within their bounds",
        workload, kPredictiveAnnotation);
  }
  // Against the pods that are ready now, since that is the number that the caller will multiply it by.
  const Result<double> value =
      query.metric.name == kube::kPredictedLoad
          ? predicted_load(prediction->of("cpu"), reconciler.tuning(), reconciler.present_pods())
          : predicted_replicas(*prediction, reconciler.tuning());
  if (!value) return fail(value.error());
  const bool holds = prediction->pending() && reconciler.tuning().lets_forecasts_act();
  const std::optional<kube::Quantity> amount = metrics::to_amount(
      holds ? std::max(*value, standstill(reconciler.autoscaler(), query.metric.name)) : *value);
  if (!amount) return metrics::MetricValues();
  return metrics::MetricValues{{.labels = {{"workload", workload}}, .amount = *amount, .time = loop_.now()}};
}

}  // namespace headroom::hpa
