#include "hpa/observing.h"

#include <algorithm>

namespace headroom::hpa {
namespace {

bool holds_down(const GuardNote& note) {
  return note.guard == Guard::RolloutSurge || note.guard == Guard::StalePeak;
}

}  // namespace

std::optional<Difference> Comparison::of_move(const kube::AutoscalerSpec& spec, DecisionInput input,
                                              int32_t before, const ScaleHistory& history, Time now) const {
  const int32_t after = std::exchange(input.replicas.spec, before);
  // After a move up its new pods would look like a surge, so only the decision before it can judge it.
  if (after > before) {
    if (last_.desired >= after || std::ranges::none_of(last_.guards, holds_down)) return std::nullopt;
    return Difference{after, last_};
  }
  if (input.readings.empty()) return std::nullopt;
  Decision ours = decide(spec, input, history, now);
  if (ours.guards.empty() || ours.desired == after) return std::nullopt;
  return Difference{after, std::move(ours)};
}

std::optional<Difference> Comparison::of_standstill(const Decision& decision, Duration sync_period,
                                                    Time now) {
  const bool agrees = decision.desired == decision.current;
  if (agrees || decision.current != last_.current) *this = {};
  last_ = decision;
  if (agrees) return std::nullopt;
  if (!differing_since_) differing_since_ = now;
  if (now - *differing_since_ <= sync_period || reported_ == decision.desired) return std::nullopt;
  reported_ = decision.desired;
  return Difference{decision.current, decision};
}

}  // namespace headroom::hpa
