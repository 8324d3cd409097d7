#include "hpa/readings/published_readings.h"

#include <algorithm>

#include "hpa/decision/proposal.h"

namespace headroom::hpa {
namespace {

int64_t total_of(kube::Quantity average, const kube::MetricSpec& metric, const kube::AutoscalerStatus& status,
                 ReplicaCounts replicas) {
  // The stock controller has divided by no replicas, so only the count that it chose tells.
  if (is_cast_artifact(average.milli()) && status.current_replicas == 0) {
    const Sum target = metric.target.average_value.value_or(kube::Quantity()).milli();
    return saturate<int64_t>(target * status.desired_replicas);
  }
  if (average.milli() == 0 || is_cast_artifact(average.milli())) return average.milli();
  // It was divided by the pods in existence, which the status does not give. Across a rescale, the count
  // from before it is the best guess.
  const bool at_rest = status.current_replicas == replicas.spec && status.desired_replicas == replicas.spec;
  const int32_t sharing = std::max(at_rest ? replicas.status : status.current_replicas, 1);
  // The average was rounded up. A total above the least that gives it could ask for one replica too many.
  return saturate<int64_t>(((Sum{average.milli()} - 1) * sharing) + 1);
}

}  // namespace

Result<Reading> published_reading(const kube::MetricSpec& metric, const kube::AutoscalerStatus& status,
                                  ReplicaCounts replicas, const std::vector<kube::PodPtr>& pods) {
  kube::MetricAmount shown;
  for (const std::optional<kube::MetricStatus>& published : status.metrics) {
    if (published && published->id == metric.id) shown = published->current;
  }
  if (!shown.value && !shown.average_value)
    return fail("the controller that scales it has published no reading");

  Reading reading;
  const bool per_pod = metric.id.is_per_pod();
  const kube::Quantity amount = shown.average_value.value_or(shown.value.value_or(kube::Quantity()));
  for (const kube::PodPtr& pod : pods)
    reading.pods.push_back({pod, per_pod ? std::optional(PodSample{amount.milli()}) : std::nullopt});
  if (!per_pod)
    reading.series = {shown.average_value ? total_of(amount, metric, status, replicas) : amount.milli()};
  return reading;
}

}  // namespace headroom::hpa
