#pragma once

#include <string>
#include <utility>

#include "hpa/decision/decide.h"
#include "hpa/decision/prediction.h"
#include "hpa/decision/settings.h"

// The parts of a decision in words, which are the stock controller's where it has any.
namespace headroom::hpa {

std::string metric_title(const kube::MetricSpec& metric);
std::string failure_text(const kube::MetricSpec& metric, const Error& error);

// The reason and the message of ScalingLimited.
std::pair<std::string_view, std::string_view> limit_text(Limit limit);

// As the stock controller's event gives it.
std::string rescale_reason(const kube::AutoscalerSpec& spec, const Decision& decision);

// With the readings, and whatever held the number back.
std::string explain_rescale(const kube::AutoscalerSpec& spec, const Decision& decision);

struct PredictiveState {
  bool active = false;
  std::string_view reason;
  std::string message;  // Kept stable, since each change costs a write.
};

// `acts` tells whether a reliable forecast would raise the replicas, or only be reported.
PredictiveState describe_prediction(const Prediction& prediction, bool acts);

constexpr std::string_view kCannotPredictForStock =
    "headroom.dev/predictive cannot act on an HPA that another controller scales. Either move it to an "
    "Autoscaler with `headroom adopt`; or scale on the External metric predicted_load or predicted_replicas, "
    "which Headroom's metrics adapter serves; or point KEDA's Prometheus scaler at the gauge "
    "headroom_hpa_predicted_replicas on Headroom's /metrics";

}  // namespace headroom::hpa
