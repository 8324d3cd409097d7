#include "vpa/context.h"

#include "base/text/wording.h"

namespace headroom::vpa {

std::optional<Diagnostic> Context::only_recommends() const {
  if (applying == Applying::Never)
    return Diagnostic{"OnlyRecommending", "Headroom runs with " + setting("--vpa-apply=never")};
  const auto rival = applying == Applying::Always ? std::nullopt : upstream.updater();
  if (!rival) return std::nullopt;
  return Diagnostic{
      "UpstreamUpdater",
      fmt::format("the stock VPA's updater is running ({}), so Headroom only recommends", *rival)};
}

std::vector<HpaTarget> Context::hpa_targets_of(const kube::VerticalAutoscaler& vpa) const {
  const kube::AutoscalerPtr autoscaler = autoscaler_beside(cluster, vpa);
  return autoscaler ? vpa::hpa_targets_of(*autoscaler, hpa_tolerance) : std::vector<HpaTarget>();
}

kube::PausePtr Context::pause_of(const kube::VerticalAutoscaler& vpa) const {
  const kube::PausePtr own = kube::in_force(vpa.pause, loop.now());
  const kube::PausePtr pause = own ? own : kube::in_force(cluster.pause, loop.now());
  return pause && sizes_pods(vpa) ? pause : nullptr;
}

std::optional<std::string> Context::rival_recommender(const kube::VerticalAutoscaler& vpa) const {
  constexpr int kPeriodsOfYielding = 5;
  if (!is_ours(vpa)) return std::nullopt;
  if (const auto stock = upstream.recommender_for(vpa); stock && stock->serves_it) return stock->pod;
  if (vpa.foreign_write > started && loop.now() - vpa.foreign_write < kPeriodsOfYielding * period)
    return "it wrote the status lately";
  return std::nullopt;
}

// Beside a stock recommender with no updater, no object has ever changed a pod, whatever its mode says. And a
// recommender that has no pod to be seen, as on GKE, may have an updater that has none either.
std::optional<Diagnostic> Context::only_recommends(const kube::VerticalAutoscaler& vpa) const {
  if (std::optional<Diagnostic> reason = only_recommends(); reason || applying == Applying::Always)
    return reason;
  const auto stock = upstream.recommender_for(vpa);
  const std::optional<std::string> rival = stock ? stock->pod : rival_recommender(vpa);
  if (!rival) return std::nullopt;
  return Diagnostic{
      "UpstreamRecommender",
      fmt::format("another recommender is running ({}), so Headroom changes no pod of this VPA; to "
                  "have it do so, set spec.recommenders to [{{name: {}}}]",
                  *rival, recommender_name)};
}

}  // namespace headroom::vpa
