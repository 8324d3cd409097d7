#include <algorithm>

#include "base/text/wording.h"
#include "base/time/time.h"
#include "hpa/controller.h"
#include "insight/workloads/scaling/scaling.h"
#include "insight/workloads/wording.h"

// hpa::decide in words: the steps by which it reached a count, and the readings at which it would leave that.
namespace headroom::insight {
namespace {

using Hold = ScalingState::Hold;
using Lines = std::vector<std::string>;
using hpa::Decision;
using hpa::Limit;
using hpa::PodCategory;
using kube::ScalingRules;

std::string rules_text(const ScalingRules& rules) {
  Lines policies;
  for (const auto& [unit, value, period] : rules.policies) {
    policies.push_back(fmt::format(
        "{} per {}",
        unit == kube::ScalingPolicy::Unit::Pods ? counted(value, "pod") : fmt::format("{}%", value),
        rough_duration(period)));
  }
  if (policies.size() == 1) return policies.front();
  return fmt::format("{}, whichever is {}", join(policies, " or "),
                     rules.select == ScalingRules::Select::Max ? "more" : "less");
}

// In the order of hpa::decide. A step that changed nothing says nothing.
class StepWriter {
 public:
  StepWriter(const LoggedDecision& decided, const AutoscalerFacts& known)
      : known_(known), decided_(decided), decision_(decided.decision), spec_(decided.autoscaler->spec) {}

  Lines describe() && {
    if (decision_.pause) {
      say("The pause sets the count. Without it, it would {} {}.",
          decision_.desired_without_pause == decision_.desired ? "also be" : "go to",
          decision_.desired_without_pause);
      return std::move(lines_);
    }
    describe_basis();
    tell_prediction();
    describe_window();
    describe_limit();
    for (const auto& [guard, evidence] : decision_.guards)
      say("Guard {}: {}.", hpa::kGuards[guard], evidence);
    return std::move(lines_);
  }

 private:
  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    lines_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  void describe_basis() {
    if (decision_.basis == Decision::Basis::ScaledToZero) {
      say("An autoscaler leaves a workload at 0 alone. Scale it to {} to resume.",
          std::max(spec_.min_replicas, 1));
    } else if (decision_.metrics.empty()) {
      say("{} is outside its range, so it goes to the nearer bound without reading a metric.",
          decision_.current);
    } else if (decision_.basis == Decision::Basis::FailedMetrics) {
      say("The metric that fails might need more, so there is no scale-down until it is back.");
    } else if (decision_.basis == Decision::Basis::Metrics) {
      describe_leading_metric(decision_.leading_metric.value_or(0));
    }
  }

  void describe_leading_metric(size_t index) {
    const hpa::Proposal& proposal = decision_.metrics.at(index).value();
    const std::string name = hpa::series_name(spec_.metrics.at(index));
    const hpa::Tolerance tolerance = tolerance_of(spec_, known_.controller->settings());
    const bool some_left_out = std::ranges::binary_search(decided_.left_out, index, {}, &LeftOut::metric);
    if (spec_.metrics.size() > 1)
      say("The highest need counts, and that is {} for {}.", proposal.replicas, name);
    if (proposal.replicas != decision_.current || decision_.current == 0) return;
    if (tolerance.holds(proposal.ratio)) {
      say("{} is within {} of its target, which is near enough.", name,
          percent(proposal.ratio > 1 ? tolerance.up : tolerance.down));
    } else if (some_left_out) {
      say("Once the pods that were left out are allowed for, {} does not call for a change.", name);
    } else if (proposal.ratio < 1) {
      say("With one replica fewer, {} would be above its target.", name);
    }
  }

  void tell_prediction() {
    if (decision_.raised_by == Decision::Raise::None) return;
    say("The {} raises the need to {}.",
        decision_.raised_by == Decision::Raise::Forecast ? "forecast" : "schedule",
        decision_.proposed.value_or(0));
  }

  // The last time that the need was highest in the scale-down window, or lowest in the other.
  std::optional<hpa::PastProposal> extreme_within(Duration window, bool down) const {
    std::optional<hpa::PastProposal> extreme;
    for (const hpa::PastProposal& past : known_.state().history.proposals) {
      if (past.time < decided_.time - window || (past.time == decided_.time - window && spec_.behavior))
        continue;
      if (!extreme || (down ? past.replicas >= extreme->replicas : past.replicas <= extreme->replicas))
        extreme = past;
    }
    return extreme;
  }

  void describe_window() {
    if (decision_.stabilized == decision_.proposed.value_or(decision_.stabilized)) return;
    const bool down = decision_.stabilized > decision_.proposed;
    const Duration window =
        down ? hpa::down_window(spec_, known_.controller->settings()) : hpa::up_window(spec_);
    const std::optional<hpa::PastProposal> extreme = extreme_within(window, down);
    if (!extreme || (down && extreme->replicas < decision_.stabilized)) return;  // A guard holds it.
    const std::string when = relative_text(extreme->time, known_.now);
    if (extreme->time == known_.record.first_decided) {
      say("Headroom first saw it {}, and keeps the count that it found for the whole scale-{} window of {}.",
          when, down ? "down" : "up", rough_duration(window));
    } else {
      say("The scale-{} window keeps to the {} need of the last {}, which was {}, {}.", down ? "down" : "up",
          down ? "highest" : "lowest", rough_duration(window), extreme->replicas, when);
    }
  }

  void describe_policy(const ScalingRules& rules, std::string_view direction) {
    if (rules.select == ScalingRules::Select::Disabled) {
      say("Its behavior forbids scaling {}, with selectPolicy: Disabled.", direction);
    } else {
      say("The scale-{} policy allows {}, which for now stops it at {}.", direction, rules_text(rules),
          decision_.desired);
    }
  }

  void describe_limit() {
    if (decision_.limited_by == Limit::MaxReplicas) {
      const int32_t needed = decision_.proposed.value_or(0);
      say("maxReplicas is {}.{}", spec_.max_replicas,
          needed > spec_.max_replicas && !known_.counts_foreign_pods()
              ? fmt::format(" Raise it to let the workload have {}.", needed)
              : "");
    } else if (decision_.limited_by == Limit::MinReplicas) {
      say("minReplicas is {}.", spec_.min_replicas);
    } else if (decision_.limited_by != Limit::None && spec_.behavior) {
      const bool up = decision_.limited_by == Limit::ScaleUpRate;
      describe_policy(up ? spec_.behavior->up : spec_.behavior->down, up ? "up" : "down");
    } else if (decision_.limited_by != Limit::None) {
      say("With no behavior in its spec, one step can double the count or reach 4, and no more.");
    }
  }

  const AutoscalerFacts& known_;
  const LoggedDecision& decided_;
  const Decision& decision_;
  const kube::AutoscalerSpec& spec_;
  Lines lines_;
};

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

Lines steps_of(const LoggedDecision& decided, const AutoscalerFacts& known) {
  return StepWriter(decided, known).describe();
}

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
