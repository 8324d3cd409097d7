#include <set>

#include "base/text/wording.h"
#include "base/time/time.h"
#include "hpa/controller.h"
#include "hpa/decision/decide.h"
#include "hpa/decision/settings.h"
#include "hpa/status/wording.h"
#include "insight/workloads/scaling/scaling.h"
#include "insight/workloads/wording.h"
#include "scheduler/placement/fit.h"

namespace headroom::insight {
namespace {

using Hold = ScalingState::Hold;
using Lines = std::vector<std::string>;
using Role = Scaling::Role;
using hpa::PodCategory;

constexpr int32_t kMostReplicasTried = 1000;

Lines describe_troubles(const AutoscalerFacts& known) {
  Lines lines;
  for (const Trouble& trouble : troubles_of(known)) {
    // The other kinds have passages of their own.
    if (trouble.kind <= Trouble::Kind::CannotScale) lines.push_back(sentence(trouble.message));
  }
  return lines;
}

Lines describe_readings(const AutoscalerFacts& known, const std::vector<MetricReading>& readings) {
  const auto& latest = known.record.latest;
  const kube::AutoscalerSpec& spec = latest ? latest->autoscaler->spec : known.autoscaler.spec;
  Lines lines;
  for (size_t i = 0; i < readings.size(); ++i) {
    const MetricReading& reading = readings[i];
    const std::string_view unit = level_unit(spec.metrics.at(i));
    if (reading.value.empty()) {
      lines.push_back(fmt::format("{} has no reading{}.", reading.metric,
                                  reading.error.empty() ? "" : ": " + reading.error));
    } else {
      lines.push_back(fmt::format(
          "{} is at {}{}, against a target of {}.{}", reading.metric, reading.value, unit, reading.target,
          reading.replicas ? " That needs " + counted(*reading.replicas, "replica") + "." : ""));
    }
  }
  return lines;
}

std::string cause_text(PodCategory cause, const std::string& metric) {
  if (cause == PodCategory::Leaving) return "being deleted";
  if (cause == PodCategory::Finished) return "finished";
  if (cause == PodCategory::Foreign) return "of another workload that has the same labels";
  if (cause == PodCategory::Pending) return "pending, and so taken as idle in a scale-up";
  if (cause == PodCategory::Unsettled) return "starting or not ready, and so taken as idle in a scale-up";
  return fmt::format("without a sample of {}, and so taken as idle in a scale-up and as busy in a scale-down",
                     metric);
}

Lines describe_left_out(const LoggedDecision& decided) {
  Lines lines;
  std::set<std::string> told;
  for (const auto& [metric, cause, count, examples] : decided.left_out) {
    const std::string line =
        fmt::format("{} {} {}: {}.", counted(count, "pod"), count == 1 ? "is" : "are",
                    cause_text(cause, hpa::series_name(decided.autoscaler->spec.metrics[metric])),
                    some_of(examples, static_cast<size_t>(count)));
    if (told.insert(line).second) lines.push_back(line);
  }
  return lines;
}

std::string forecast_text(const hpa::DemandForecast& forecast, const LoggedDecision& decided,
                          double quantile) {
  const bool is_memory = decided.autoscaler->spec.metrics.at(forecast.metric).id.name == "memory";
  const bool is_cpu = forecast.series == "cpu" || forecast.series.starts_with("cpu of container");
  const auto text = [&](double total) {
    return is_memory ? bytes_text(total) : human(total) + (is_cpu ? " cores" : "");
  };
  const std::optional<double>& error = forecast.reliability.error;
  return fmt::format("{} totals {} now. Within {} it should peak at {}, and is {} likely to stay under {}.{}",
                     forecast.series, text(forecast.present),
                     rough_duration(decided.decision.prediction.lead), text(forecast.peak.median),
                     percent(quantile), text(forecast.peak.at_quantile),
                     error ? fmt::format(" Recent forecasts were off by {}.", percent(*error)) : "");
}

Lines describe_forecast(const AutoscalerFacts& known) {
  if (known.role() == Role::Published) {
    if (known.left_to_another()) return {};
    const kube::Condition* state = known.autoscaler.status.condition(kube::kPredictiveScaling);
    return state == nullptr ? Lines() : Lines{sentence(state->message)};
  }
  const LoggedDecision& decided = known.record.latest.value();
  const hpa::Prediction& prediction = decided.decision.prediction;
  const hpa::Tuning& tuning = known.state().tuning;
  Lines lines;
  for (const hpa::DemandForecast& forecast : prediction.forecasts) {
    if (forecast.reliable()) lines.push_back(forecast_text(forecast, decided, tuning.quantile));
    const forecast::Reliability& reliability = forecast.reliability;
    if (reliability.verdict != forecast::Reliability::Verdict::Poor) continue;
    lines.push_back(
        fmt::format("The recent error of the forecast of {} is {:.0f}% of the demand, and {:.1f} times that "
                    "of the best simple rule.",
                    forecast.series, 100 * reliability.error.value_or(0), reliability.skill.value_or(0)));
  }
  // Another controller acts only on what a metric of the spec passes on to it.
  const kube::AutoscalerSpec& spec = decided.autoscaler->spec;
  const bool schedule_acts = known.role() != Role::Observes || kube::asks_for(kube::kPredictedReplicas, spec);
  const bool forecast_acts = schedule_acts || kube::asks_for(kube::kPredictedLoad, spec);
  if (wants_forecasts(spec, tuning) && !decided.decision.metrics.empty()) {
    lines.push_back(sentence(describe_prediction(prediction, tuning.lets_forecasts_act()).message));
    if (!forecast_acts) lines.emplace_back("The forecast has no effect, since Headroom only observes here.");
  }
  if (prediction.scheduled) {
    lines.push_back(fmt::format("The scheduled window {} {} at least {}{}.",
                                quote(prediction.scheduled->window), schedule_acts ? "keeps" : "would keep",
                                counted(prediction.scheduled->replicas, "replica"),
                                schedule_acts ? "" : ", but Headroom only observes here"));
  }
  return lines;
}

// In the words of whichever controller wrote the status.
Lines describe_published_steps(const AutoscalerFacts& known, Hold hold) {
  const kube::Condition* telling = nullptr;
  if (hold == Hold::FailedMetrics || hold == Hold::Off)
    telling = known.condition(kube::kScalingActive, false);
  if (hold == Hold::Window) telling = known.condition(kube::kAbleToScale, true);
  if (hold > Hold::Window) telling = known.condition(kube::kScalingLimited, true);
  return telling == nullptr ? Lines() : Lines{"Its status says: " + telling->message.str() + "."};
}

Lines describe_room(const AutoscalerFacts& known, int32_t desired, placement::Planner* planner) {
  const kube::AutoscalerSpec& spec = known.autoscaler.spec;
  const std::string& ns = known.autoscaler.meta.key.ns;
  const auto scale = known.scale();
  if (planner == nullptr || !scale || !scale->selector) {
    const kube::Condition* cramped = known.condition(kube::kReplicasFit, false);
    return cramped == nullptr ? Lines() : Lines{sentence(cramped->message)};
  }
  const std::vector<kube::PodPtr> pods = known.cluster.by_label.select(ns, *scale->selector);
  placement::NewReplicas wanted = placement::unplaced_replicas(*planner, pods, *scale->selector, desired);
  const bool all_placed = wanted.count == 0;
  if (all_placed) wanted = placement::unplaced_replicas(*planner, pods, *scale->selector, spec.max_replicas);
  if (!wanted.example || wanted.count == 0)
    return all_placed && desired > 0 ? Lines{"Every replica has a node."} : Lines();
  const int asked = std::exchange(wanted.count, std::min(wanted.count, kMostReplicasTried));
  const placement::ReplicaPlan batch = plan_replicas(*planner, wanted);
  const std::string fitting = batch.shortage.empty() && asked > wanted.count
                                  ? fmt::format("at least {}", wanted.count)
                                  : std::to_string(batch.nodes.size());
  const std::string rest = batch.shortage.empty() ? "" : "; the rest " + batch.shortage;
  if (!all_placed)
    return {fmt::format("There is room for {} of the {} with no node yet{}.", fitting,
                        counted(asked, "replica"), rest)};
  if (std::ssize(batch.nodes) == asked)
    return {fmt::format("There is room to grow to its maximum of {}.", spec.max_replicas)};
  return {
      fmt::format("There is room for {} of the {} more that its maximum allows{}.", fitting, asked, rest)};
}

std::optional<NextChange> find_next_change(const AutoscalerFacts& known, const LoggedDecision& decided) {
  const hpa::AutoscalerState state = known.state();
  const std::optional<hpa::ScaleChange> next = hpa::next_change(
      {decided.autoscaler->spec, known.controller->settings(), state.tuning, decided.decision,
       known.record.replicas.value_or(decided.decision.current), state.history, state.next_sync});
  return next ? std::optional(NextChange{next->time, next->to}) : std::nullopt;
}

std::string move_text(const AutoscalerFacts& known, const NextChange& next) {
  return fmt::format("{} to {} at {}{}, {}, if the load stays as it is",
                     next.replicas > known.record.replicas ? "up" : "down", next.replicas,
                     known.role() == Role::StandsBy ? "about " : "", clock_text(next.time, known.now),
                     relative_text(next.time, known.now));
}

Lines describe_next(const AutoscalerFacts& known, const ScalingState& scaling_state,
                    const std::vector<MetricReading>& readings, const std::optional<NextChange>& next) {
  if (next) return {sentence(move_text(known, *next))};
  if (scaling_state.hold == Hold::Paused) return {"No change until the pause ends."};
  Lines lines = thresholds_of(known, scaling_state, readings);
  if (lines.empty() && known.in_force() != nullptr && scaling_state.hold != Hold::Off)
    lines.emplace_back("No change while the readings stay as they are.");
  return lines;
}

// Beside another controller.
Lines describe_own_view(const AutoscalerFacts& known) {
  const LoggedDecision& decided = known.record.latest.value();
  const ScalingState ours = scaling_state_of(decided.decision);
  const bool agrees = ours.desired == ours.current;
  Lines lines{
      agrees ? fmt::format("It would stay at {} too.", counted(ours.current, "replica"))
             : fmt::format("It would go from {} to {} now.", ours.current, counted(ours.desired, "replica"))};
  std::ranges::move(steps_of(decided, known), std::back_inserter(lines));
  if (const std::optional<NextChange> next = agrees ? find_next_change(known, decided) : std::nullopt)
    lines.push_back(fmt::format("It would go {}.", move_text(known, *next)));
  for (const auto& [time, theirs, own, reason] : known.record.disagreements) {
    lines.push_back(fmt::format("At {}, {}, it would have chosen {} where the other chose {}: {}.",
                                clock_text(time, known.now), relative_text(time, known.now), own, theirs,
                                reason));
  }
  lines.push_back("It only observes, because " + known.state().objection.value_or("") + ".");
  return lines;
}

}  // namespace

Reasoning reasoning_of(const AutoscalerFacts& known, placement::Planner* planner) {
  const Scaling scaling = scaling_of(known);
  const ScalingState scaling_state = scaling_state_of(known);
  const LoggedDecision* in_force = known.in_force();
  Reasoning reasoning{scaling.object, fmt::format("{} is {}.", scaling.object, scaling.summary)};
  reasoning.add("Trouble", describe_troubles(known));
  if (scaling_state.hold == Hold::Stopped) return reasoning;

  if (known.record.latest) reasoning.decided = known.record.latest->time;
  if (in_force != nullptr && scaling_state.hold != Hold::Abandoned)
    reasoning.next_change = find_next_change(known, *in_force);
  reasoning.add("Readings", describe_readings(known, scaling.readings));
  if (known.record.latest) reasoning.add("Left out", describe_left_out(*known.record.latest));
  reasoning.add("Forecast", describe_forecast(known));
  if (!known.gives_way() && scaling_state.hold != Hold::Abandoned) {
    reasoning.add(fmt::format("Why {}", scaling_state.desired),
                  in_force == nullptr ? describe_published_steps(known, scaling_state.hold)
                                      : steps_of(*in_force, known));
    reasoning.add("Next", describe_next(known, scaling_state, scaling.readings, reasoning.next_change));
    reasoning.add("Room", describe_room(known, scaling_state.desired, planner));
  }
  if (scaling.role == Role::Observes) reasoning.add("Headroom", describe_own_view(known));
  return reasoning;
}

}  // namespace headroom::insight
