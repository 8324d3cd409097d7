#include "hpa/decision/behavior.h"

#include <algorithm>

#include "hpa/decision/proposal.h"

namespace headroom::hpa {
namespace {

using kube::ScalingPolicy;
using kube::ScalingRules;

int32_t replicas_at_start_of(Duration period, int direction, int32_t current, const ScaleHistory& history,
                             Time now) {
  Sum replicas = current;
  for (const ScaleChange& change : history.changes) {
    if (change.undated && (change.to > change.from) != (direction > 0)) continue;
    if (change.time > now - period) replicas -= Sum{change.to} - change.from;
  }
  return saturate<int32_t>(replicas);
}

// The furthest that the rules allow. `direction` is 1 for up, and -1 for down.
int32_t reach(const ScalingRules& rules, int direction, int32_t current, const ScaleHistory& history,
              Time now) {
  if (rules.select == ScalingRules::Select::Disabled) return current;
  std::vector<Sum> steps;
  for (const ScalingPolicy& policy : rules.policies) {
    const int32_t start = replicas_at_start_of(policy.period, direction, current, history, now);
    Sum bound = Sum{start} + (Sum{direction} * policy.value);
    if (policy.unit == ScalingPolicy::Unit::Percent) {
      const double scaled = start * (1 + (direction * (policy.value / 100.0)));
      bound = direction > 0 ? ceiling_count(scaled) : truncated_count(scaled);
    }
    steps.push_back((bound - current) * direction);
  }
  const Sum step =
      rules.select == ScalingRules::Select::Max ? std::ranges::max(steps) : std::ranges::min(steps);
  return saturate<int32_t>(current + (std::max<Sum>(step, 0) * direction));
}

}  // namespace

Duration up_window(const kube::AutoscalerSpec& spec) {
  return spec.behavior ? spec.behavior->up.window.value_or(0s) : 0s;
}

Duration down_window(const kube::AutoscalerSpec& spec, const Settings& settings) {
  return spec.behavior ? spec.behavior->down.window.value_or(settings.down_window) : settings.down_window;
}

Duration longest_policy_period(const kube::AutoscalerSpec& spec) {
  Duration longest{};
  if (!spec.behavior) return longest;
  for (const kube::ScalingRules* rules : {&spec.behavior->up, &spec.behavior->down}) {
    for (const kube::ScalingPolicy& policy : rules->policies) longest = std::max(longest, policy.period);
  }
  return longest;
}

std::optional<Time> recovery_time(const ScaleHistory& history, Duration window, Time now) {
  const bool outage_ends =
      history.failing_since && now - *history.failing_since >= std::min<Duration>(window, 1min);
  return outage_ends ? now : history.recovered;
}

void record_proposal(ScaleHistory& history, int32_t replicas, Time now) {
  // Of a run of equal proposals, only the last can decide a window.
  if (!history.proposals.empty() && history.proposals.back().replicas == replicas)
    history.proposals.pop_back();
  history.proposals.push_back({now, replicas});
}

void forget_old(ScaleHistory& history, const kube::AutoscalerSpec& spec, const Settings& settings, Time now) {
  const Time oldest_proposal = now - std::max(up_window(spec), down_window(spec, settings));
  std::erase_if(history.proposals, [&](const PastProposal& past) { return past.time < oldest_proposal; });
  const Time oldest_change = now - longest_policy_period(spec);
  std::erase_if(history.changes, [&](const ScaleChange& change) { return change.time <= oldest_change; });
}

int32_t stabilize(int32_t proposed, int32_t current, const kube::AutoscalerSpec& spec,
                  const Settings& settings, const ScaleHistory& history, Time now) {
  const Time up_start = now - up_window(spec);
  const Time down_start = now - down_window(spec, settings);
  int32_t lowest = proposed;
  int32_t highest = proposed;
  for (const auto& [time, replicas] : history.proposals) {
    if (time > up_start) lowest = std::min(lowest, replicas);
    if (time > down_start || (time == down_start && !spec.behavior)) highest = std::max(highest, replicas);
  }
  return spec.behavior ? std::clamp(current, lowest, highest) : highest;
}

Limited limit(int32_t wanted, int32_t current, const kube::AutoscalerSpec& spec, const ScaleHistory& history,
              Time now) {
  const int32_t fastest_up = spec.behavior ? reach(spec.behavior->up, 1, current, history, now)
                                           : saturate<int32_t>(std::max<Sum>(Sum{2} * current, 4));
  const int32_t fastest_down = spec.behavior ? reach(spec.behavior->down, -1, current, history, now) : 0;
  const Limited ceiling = fastest_up < spec.max_replicas ? Limited{fastest_up, Limit::ScaleUpRate}
                                                         : Limited{spec.max_replicas, Limit::MaxReplicas};
  const Limited floor = fastest_down > spec.min_replicas ? Limited{fastest_down, Limit::ScaleDownRate}
                                                         : Limited{spec.min_replicas, Limit::MinReplicas};
  if (wanted > ceiling.replicas) return ceiling;
  if (wanted < floor.replicas) return floor;
  return {wanted, Limit::None};
}

}  // namespace headroom::hpa
