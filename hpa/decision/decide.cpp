#include "hpa/decision/decide.h"

#include <algorithm>

namespace headroom::hpa {
namespace {

using Basis = Decision::Basis;
using kube::AutoscalerSpec;

void read_metrics(Decision& decision, const AutoscalerSpec& spec, const DecisionInput& input, Time now) {
  const ProposalContext context{input.replicas, tolerance_of(spec, input.settings), input.settings, now};
  for (size_t i = 0; i < spec.metrics.size(); ++i) {
    const kube::MetricSpec& metric = spec.metrics[i];
    decision.metrics.push_back(input.readings.at(i).and_then([&](const Reading& reading) {
      return input.tuning.guards ? propose_guarded(metric, reading, context, decision.guards)
                                 : propose(metric, reading, context);
    }));
  }
}

// Takes the largest proposal, unless a failure makes that unsafe.
void weigh_metrics(Decision& decision, const AutoscalerSpec& spec) {
  bool any_failed = false;
  for (size_t i = 0; i < spec.metrics.size(); ++i) {
    const Result<Proposal>& proposal = decision.metrics[i];
    if (!proposal) {
      any_failed = true;
      decision.outage |= decision.current > 0 || !spec.metrics[i].id.is_per_pod();
    } else if (proposal->replicas > decision.proposed.value_or(-1)) {
      decision.proposed = proposal->replicas;
      decision.leading_metric = i;
    }
  }
  // The metric that failed might have asked for more.
  if (any_failed && decision.proposed.value_or(-1) < decision.current) {
    decision.basis = Basis::FailedMetrics;
    decision.proposed.reset();
  }
}

void raise_to_fallback(Decision& decision, const Tuning& tuning, const ScaleHistory& history, Time now) {
  const bool due = decision.outage && now - history.failing_since.value_or(now) >= tuning.fallback_after;
  const int32_t floor = tuning.fallback_replicas.value_or(0);
  if (!due || floor <= decision.proposed.value_or(decision.current)) return;
  decision.basis = Basis::Fallback;
  decision.proposed = floor;
  decision.guards.push_back(
      {Guard::Fallback, fmt::format("a metric is failing, so the floor of {} replicas applies", floor)});
}

// The prediction only ever adds. With a metric failing, it may still rise above the present count.
void raise_to_prediction(Decision& decision, const Tuning& tuning) {
  const auto raise = [&](int32_t floor, Decision::Raise cause) {
    if (floor <= decision.proposed.value_or(decision.current)) return;
    decision.proposed = floor;
    decision.raised_by = cause;
  };
  const Prediction& prediction = decision.prediction;
  if (prediction.scheduled) raise(prediction.scheduled->replicas, Decision::Raise::Schedule);
  if (tuning.predictive == Predictive::Enabled && prediction.leading() != nullptr) {
    raise(prediction.leading()->replicas, Decision::Raise::Forecast);
  }
}

void guard_the_window(Decision& decision, int32_t proposed, Duration window, const ScaleHistory& history,
                      Time now) {
  if (const int32_t justified = std::max(decision.current, proposed); decision.stabilized > justified) {
    decision.guards.push_back(
        {Guard::StalePeak,
         fmt::format("not rising to an earlier proposal of {}, which no metric asks for now",
                     std::exchange(decision.stabilized, justified))});
  }
  const std::optional<Time> recovered = recovery_time(history, window, now);
  if (decision.stabilized < decision.current && recovered && now < *recovered + window) {
    decision.stabilized = decision.current;
    decision.guards.push_back(
        {Guard::MetricOutage,
         fmt::format("metrics were failing until {}, so there is no scale-down before {}",
                     format_time(*recovered), format_time(*recovered + window))});
  }
}

void wait_for_forecast(Decision& decision) {
  if (decision.stabilized >= decision.current || !decision.prediction.pending()) return;
  decision.stabilized = decision.current;
  decision.guards.push_back({Guard::PendingForecast, "there is no scale-down until the forecast is fitted"});
}

// All that follows the metrics' proposals, for a decision that has only those, `current` and its prediction.
Decision conclude(Decision decision, const AutoscalerSpec& spec, const Settings& settings,
                  const Tuning& tuning, const ScaleHistory& history, Time now) {
  const int32_t current = decision.desired = decision.current;
  weigh_metrics(decision, spec);
  if (tuning.guards) raise_to_fallback(decision, tuning, history, now);
  raise_to_prediction(decision, tuning);
  if (!decision.proposed) return decision;

  const int32_t proposed = *decision.proposed;
  decision.stabilized = stabilize(proposed, current, spec, settings, history, now);
  if (tuning.guards) guard_the_window(decision, proposed, down_window(spec, settings), history, now);
  if (tuning.lets_forecasts_act()) wait_for_forecast(decision);
  const Limited limited = limit(decision.stabilized, current, spec, history, now);
  decision.desired = limited.replicas;
  decision.limited_by = limited.by;
  return decision;
}

Decision decide_without_pause(const AutoscalerSpec& spec, const DecisionInput& input,
                              const ScaleHistory& history, Time now) {
  const int32_t current = input.replicas.spec;
  // With no condition to tell, a zero is taken for the autoscaler's own wherever it could have chosen one.
  if (current == 0 && !input.scaled_to_zero.value_or(spec.min_replicas == 0))
    return {.basis = Basis::ScaledToZero};
  if (input.pause && input.readings.empty()) return {.current = current, .desired = current};
  if (!needs_metrics(spec, current, input.pause != nullptr)) {
    return {.basis = current > spec.max_replicas ? Basis::AboveMax : Basis::BelowMin,
            .current = current,
            .desired = std::clamp(current, spec.min_replicas, spec.max_replicas)};
  }

  Decision decision{.current = current, .prediction = input.prediction};
  read_metrics(decision, spec, input, now);
  return conclude(std::move(decision), spec, input.settings, input.tuning, history, now);
}

constexpr int64_t kMostSyncs = 50'000;  // Over a week, at the usual period.
constexpr int64_t kMostProposals = 500'000;
constexpr int64_t kMostOccurrences = 5'000;  // Of scheduled windows.

int64_t syncs_to_play(const BetweenSyncs& state) {
  const bool failing = std::ranges::any_of(state.last.metrics, [](const auto& metric) { return !metric; });
  const Duration fallback =
      failing && state.tuning.fallback_replicas ? state.tuning.fallback_after : Duration();
  const Duration waits = std::max({up_window(state.spec), down_window(state.spec, state.settings),
                                   longest_policy_period(state.spec), fallback});
  const Duration horizon = state.tuning.schedule.empty() ? waits : waits + 24h;
  return std::min<int64_t>({(horizon / state.settings.sync_period) + 2, kMostSyncs,
                            kMostProposals / std::ssize(state.last.metrics)});
}

}  // namespace

bool needs_metrics(const AutoscalerSpec& spec, int32_t current, bool paused) {
  return (paused && current > 0) || (spec.min_replicas <= current && current <= spec.max_replicas);
}

Decision decide(const AutoscalerSpec& spec, const DecisionInput& input, const ScaleHistory& history,
                Time now) {
  Decision decision = decide_without_pause(spec, input, history, now);
  decision.desired_without_pause = decision.desired;
  if (!input.pause) return decision;
  if (decision.basis != Basis::ScaledToZero)
    decision.desired_without_pause = std::clamp(decision.desired, spec.min_replicas, spec.max_replicas);
  decision.pause = input.pause;
  decision.desired = input.pause->replicas.value_or(decision.current);
  return decision;
}

void remember(ScaleHistory& history, const AutoscalerSpec& spec, const Settings& settings,
              const Decision& decision, Time now) {
  if (decision.outage) {
    history.failing_since = history.failing_since.value_or(now);
  } else {
    history.recovered = recovery_time(history, down_window(spec, settings), now);
    history.failing_since.reset();
  }
  if (decision.proposed) record_proposal(history, *decision.proposed, now);
  forget_old(history, spec, settings, now);
}

std::optional<ScaleChange> next_change(BetweenSyncs state) {
  const auto& [spec, settings, tuning, last, replicas, history, next_sync] = state;
  if (last.metrics.empty() || last.pause) return std::nullopt;
  ScheduleTracker calendar(tuning.schedule, tuning.zone);
  Decision decision{.metrics = last.metrics, .prediction = last.prediction};
  const int64_t syncs = syncs_to_play(state);
  for (int64_t sync = 0; sync < syncs && calendar.occurrences() < kMostOccurrences; ++sync) {
    const Time now = next_sync + (sync * settings.sync_period);
    Decision given{.current = replicas,
                   .metrics = std::move(decision.metrics),
                   .prediction = std::move(decision.prediction)};
    given.prediction.scheduled = calendar.floor_at(now, given.prediction.lead);
    decision = conclude(std::move(given), spec, settings, tuning, history, now);
    if (decision.desired != replicas) return ScaleChange{now, replicas, decision.desired};
    remember(state.history, spec, settings, decision, now);
  }
  return std::nullopt;
}

}  // namespace headroom::hpa
