#pragma once

// insight/workloads/scaling/ explains an HPA or an Autoscaler: its readings, the steps of its last decision,
// and its troubles.

#include "insight/workloads/scaling/decision_log.h"

namespace headroom::hpa {
class Controller;
struct AutoscalerState;
struct Tuning;
}  // namespace headroom::hpa
namespace headroom::kube {
struct Cluster;
struct Scale;
}  // namespace headroom::kube
namespace headroom::placement {
class Planner;
}

namespace headroom::insight {

// Where an autoscaler's count stands, and what keeps it there.
struct ScalingState {
  enum class Hold : uint8_t {
    Nothing,
    Unserved,   // No controller has looked at it.
    Stopped,    // By its spec, its target or its selector.
    Abandoned,  // The autoscaler's controller is not running.
    Paused,
    Off,  // Someone set the replicas to 0.
    FailedMetrics,
    Forecast,
    Schedule,
    Window,
    Policy,
    Maximum,
    Minimum,
  };

  Hold hold = Hold::Nothing;
  int32_t current = 0;
  int32_t desired = 0;
  std::optional<int32_t> needed;
  bool wants_more = false;  // Which way it would go, if nothing held it.
};

// All that is known of one HPA or Autoscaler.
struct AutoscalerFacts {
  const kube::Autoscaler& autoscaler;
  const AutoscalerRecord& record;
  const kube::Cluster& cluster;
  const hpa::Controller* controller = nullptr;  // Null if there is none that has followed it over time.
  Time now;
  const ControllerLiveness& controller_liveness;
  std::string other_writer;  // See DecisionLog::other_writer_of().

  // What its pods show, once they have been looked at.
  std::optional<int32_t> ready;
  bool troubled = false;

  std::string object() const { return hpa::key_of(autoscaler).text(); }
  Scaling::Role role() const;

  // The decision that sets the count. It is null where only the status tells of that.
  const LoggedDecision* in_force() const;

  hpa::AutoscalerState state() const;  // Only if there is a controller.
  hpa::Tuning tuning() const;
  Time last_moved() const;
  bool is_unable(std::string_view reason) const;  // To scale, by its status.
  bool may_not_scale() const { return is_unable("ObserveOnly"); }
  // An Autoscaler that only observes: Headroom is installed to, or an HPA has the same target.
  bool gives_way() const { return may_not_scale() || is_unable("TargetHasHPA"); }
  bool left_to_another() const;  // An HPA that another controller serves.
  const Liveness& liveness() const {
    return left_to_another() ? controller_liveness.stock : controller_liveness.headroom;
  }
  bool counts_foreign_pods() const;
  std::optional<Paused> pause() const;               // Only one that has an effect.
  std::shared_ptr<const kube::Scale> scale() const;  // Null if the target is not in the caches.

  // Null unless it has that status.
  const kube::Condition* condition(std::string_view type, bool holds) const;
};

// One for each metric of the spec, or none if no metric was read.
std::vector<MetricReading> readings_of(const AutoscalerFacts& known);
std::vector<MetricReading> published_readings(const kube::Autoscaler& autoscaler);

// Why its controller last scaled, as far as the status that it wrote then tells.
std::string published_cause(const kube::Autoscaler& autoscaler);

// A reading over its target.
std::optional<double> ratio_of(const kube::MetricSpec& metric, const kube::MetricAmount& current);

// The reading that is at that ratio to the metric's target: "55%", "250m", "33.3".
std::string level_text(const kube::MetricSpec& metric, double ratio);

// What follows a level: " of requests", " per pod", or nothing.
std::string_view level_unit(const kube::MetricSpec& metric);

ScalingState scaling_state_of(const hpa::Decision& decision);
ScalingState scaling_state_of(const AutoscalerFacts& known);

// A phrase to put after "is": "held at 8 replicas by the scale-down window, though 3 would do".
std::string summary_of(const ScalingState& scaling_state);

Scaling scaling_of(const AutoscalerFacts& known);
std::vector<Trouble> troubles_of(const AutoscalerFacts& known);

// Part of those: whoever should scale is not at work.
std::optional<Trouble> controller_trouble(const AutoscalerFacts& known);

// With no planner, only the status tells whether the replicas fit.
Reasoning reasoning_of(const AutoscalerFacts& known, placement::Planner* planner);

// Part of the reasoning: each step from the metrics' proposals to the count.
std::vector<std::string> steps_of(const LoggedDecision& decided, const AutoscalerFacts& known);

// Part of the reasoning: the readings beyond which a count that nothing holds will move.
std::vector<std::string> thresholds_of(const AutoscalerFacts& known, const ScalingState& scaling_state,
                                       const std::vector<MetricReading>& readings);

}  // namespace headroom::insight
