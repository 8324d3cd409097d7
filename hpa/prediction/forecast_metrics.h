#pragma once

#include "hpa/decision/outlook.h"
#include "hpa/decision/settings.h"
#include "kube/objects/autoscaler.h"
#include "kube/objects/pod.h"

// The External metrics that Headroom answers from its own forecasts.
namespace headroom::hpa {

// CPU demand, present or forecast, as a percentage of the ready pods' requests.
constexpr std::string_view kPredictedLoad = "predicted_load";

// The replicas that reliable forecasts and the schedule call for within the lead time, or 0.
constexpr std::string_view kPredictedReplicas = "predicted_replicas";

// Whether the metric is the one of that name, for the autoscaler's own workload.
bool is_own(std::string_view name, const kube::MetricId& metric, const kube::Reference& target);
bool asks_for(std::string_view name, const kube::AutoscalerSpec& spec);

// `cpu` is null when there was no reading to learn from.
Result<double> predicted_load(const DemandForecast* cpu, const Tuning& tuning,
                              const std::vector<kube::PodPtr>& pods);
int32_t predicted_replicas(const Outlook& outlook, const Tuning& tuning);

}  // namespace headroom::hpa
