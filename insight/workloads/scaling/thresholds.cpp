#include <algorithm>

#include "base/time/time.h"
#include "hpa/controller.h"
#include "insight/workloads/scaling/readings.h"
#include "insight/workloads/scaling/scaling.h"

namespace headroom::insight {
namespace {

using Hold = ScalingState::Hold;
using Lines = std::vector<std::string>;
using hpa::PodCategory;

// The pods behind one reading.
struct MeasuredCounts {
  double counted = 0;
  double unready = 0;     // Taken as idle in a scale-up.
  double unmeasured = 0;  // Likewise, and as busy in a scale-down.
};

MeasuredCounts measured_counts(const AutoscalerFacts& known, size_t metric, int32_t replicas) {
  const std::optional<LoggedDecision>& latest = known.record.latest;
  if (!latest || metric >= latest->counted.size() || latest->counted[metric] == 0)
    return {static_cast<double>(replicas)};
  MeasuredCounts counts{static_cast<double>(latest->counted[metric])};
  for (const LeftOut& group : latest->left_out) {
    if (group.metric != metric) continue;
    if (group.cause == PodCategory::Unmeasured) counts.unmeasured += group.count;
    if (group.cause == PodCategory::Pending || group.cause == PodCategory::Unsettled)
      counts.unready += group.count;
  }
  return counts;
}

// These two are ratios to the target. Each solves hpa::propose() for the reading of the counted pods.
double ratio_to_rise(const MeasuredCounts& pods, int32_t replicas, double tolerance) {
  const double all = pods.counted + pods.unready + pods.unmeasured;
  return std::max<double>((1 + tolerance) * all, replicas) / pods.counted;
}

double ratio_to_fall(const kube::MetricSpec& metric, const MeasuredCounts& pods, int32_t replicas,
                     double tolerance) {
  const int32_t percent = metric.target.average_value ? 100 : metric.target.utilization.value_or(100);
  const double busy = std::max(100.0 / std::max(percent, 1), 1.0);
  const double most = std::min((1 - tolerance) * (pods.counted + pods.unmeasured), replicas - 1.0);
  return (most - (busy * pods.unmeasured)) / pods.counted;
}

bool may_go(const kube::AutoscalerSpec& spec, kube::ScalingRules kube::Behavior::* way) {
  return !spec.behavior || ((*spec.behavior).*way).select != kube::ScalingRules::Select::Disabled;
}

std::string lasting(Duration window) {
  return window > 0s ? " for " + rough_duration(window) : "";
}

}  // namespace

Lines thresholds_of(const AutoscalerFacts& known, const ScalingState& scaling_state,
                    const std::vector<MetricReading>& readings) {
  const kube::AutoscalerSpec& spec = known.autoscaler.spec;
  const bool is_free = scaling_state.hold == Hold::Nothing || scaling_state.hold >= Hold::Maximum;
  if (!is_free || scaling_state.current != scaling_state.desired || scaling_state.current == 0) return {};
  const hpa::Settings settings = known.controller == nullptr ? hpa::Settings() : known.controller->settings();
  const hpa::Tolerance tolerance = tolerance_of(spec, settings);
  bool can_rise = scaling_state.current < spec.max_replicas && may_go(spec, &kube::Behavior::up);
  bool can_fall = scaling_state.current > spec.min_replicas && may_go(spec, &kube::Behavior::down);
  Lines above;
  Lines below;
  for (size_t i = 0; i < spec.metrics.size(); ++i) {
    const kube::MetricSpec& metric = spec.metrics[i];
    const MeasuredCounts pods = measured_counts(known, i, scaling_state.current);
    const std::string_view where =
        pods.counted == scaling_state.current ? "" : " in the pods that are counted";
    const double rise = ratio_to_rise(pods, scaling_state.current, tolerance.up);
    const double fall = ratio_to_fall(metric, pods, scaling_state.current, tolerance.down);
    above.push_back(fmt::format("{} passes {}{}", hpa::series_name(metric), level_text(metric, rise), where));
    below.push_back(
        fmt::format("{} falls to {}{}", hpa::series_name(metric), level_text(metric, fall), where));
    // A reading that is past it already shows that something else holds the count.
    can_rise = can_rise && (i >= readings.size() || readings[i].ratio.value_or(0) <= rise + 1e-9);
    can_fall = can_fall && fall >= 0;
  }
  const bool predicts =
      !known.left_to_another() && known.condition(kube::kPredictiveScaling, true) != nullptr;
  Lines lines;
  if (can_rise) {
    lines.push_back(fmt::format("Up when {}{}{}.", join(above, ", or "), lasting(hpa::up_window(spec)),
                                predicts ? ", or when the forecast needs more" : ""));
  }
  if (can_fall) {
    lines.push_back(fmt::format("Down when {}{}{}.", join(below, " and "),
                                lasting(hpa::down_window(spec, settings)),
                                predicts ? ", and the forecast needs fewer too" : ""));
  }
  return lines;
}

}  // namespace headroom::insight
