#include <cmath>

#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {

// At rest, an HPA has neither too few replicas nor too many. As in the stock controller, one that is not
// ready counts as idle against adding more. Against removing some, it is left out if it is pending, and
// counts as using its whole request if it runs, since it has no sample. Utilization is in whole percent.
Breach hpa_target(const Facts& facts, const Rest& rest) {
  constexpr double kTolerance = 0.125;
  constexpr double kForecastMargin = 1.5;
  const auto hpa = facts.truth.objects.hpas.find(rest.app.key);
  if (!hpa) return {};
  const double target = *hpa->spec.metrics[0].target.utilization / 100.0;
  const int32_t replicas = rest.app.controller->scale().replicas;
  const int32_t ready = rest.app.controller->ready();
  if (ready == 0) return {};  // Nothing is measured. Other checkers ask why.
  double used = 0;
  double requested = 0;
  double requested_by_ready = 0;
  double requested_by_unmeasured = 0;
  int32_t unmeasured = 0;
  for (const kube::PodPtr& pod : rest.app.pods()) {
    used += facts.truth.use_of(*pod).cpu;
    requested += size_of(*pod->shape).requests.cpu;
    requested_by_ready += pod->serving() ? size_of(*pod->shape).requests.cpu : 0;
    if (pod->serving() || pod->phase != kube::PodPhase::Running) continue;
    requested_by_unmeasured += size_of(*pod->shape).requests.cpu;
    ++unmeasured;
  }
  const std::string state =
      fmt::format("{} replicas, of which {} are ready, for {:.2f} cores", replicas, ready, used);
  if (replicas < hpa->spec.max_replicas && used > requested * target * (1 + kTolerance))
    return "it has only " + state;
  const double peak = rest.app.is_predictive ? rest.app.highest.cpu * kForecastMargin : used;
  const double ratio =
      (peak + requested_by_unmeasured) / ((requested_by_ready + requested_by_unmeasured) * target);
  const bool has_spare =
      ratio < 1 - kTolerance && std::ceil((ratio + 0.02) * (ready + unmeasured)) < replicas;
  return has_spare && replicas > hpa->spec.min_replicas ? "it keeps " + state : Breach();
}

}  // namespace headroom::test::faults
