#include "hpa/comparison.h"

namespace headroom::hpa {

std::optional<Difference> Comparison::of_move(const kube::AutoscalerSpec& spec, Situation situation,
                                              int32_t before, const History& history, Time now) {
  const int32_t after = std::exchange(situation.replicas.spec, before);
  if (situation.readings.empty()) return std::nullopt;
  Decision ours = decide(spec, situation, history, now);
  if (ours.guards.empty() || ours.desired == after) return std::nullopt;
  return Difference{after, std::move(ours)};
}

std::optional<Difference> Comparison::of_standstill(const Decision& decision, Duration sync_period,
                                                    Time now) {
  if (decision.desired == decision.current || decision.current != differing_from_) {
    *this = {};
    differing_from_ = decision.current;
  }
  if (decision.desired == decision.current) return std::nullopt;
  if (!differing_since_) differing_since_ = now;
  if (now - *differing_since_ <= sync_period || reported_ == decision.desired) return std::nullopt;
  reported_ = decision.desired;
  return Difference{decision.current, decision};
}

}  // namespace headroom::hpa
