#include "vpa/decision/coupling.h"

#include <algorithm>

#include "vpa/decision/amounts.h"

namespace headroom::vpa {
namespace {

using kube::DemandHour;

constexpr double kHpaTolerance = 1.1;
constexpr double kShareOfMaxAtPeak = 0.8;  // The rest of maxReplicas is for a load that was never seen.
constexpr double kWidestSwing = 10;        // Pods do not shrink for a trough deeper than the peak over this.
constexpr double kOversize = 1.15;         // Less is not worth a change.
constexpr double kLargestStepUp = 1.25;
constexpr size_t kHoursBeforeShrinking = 24;

// An HPA removes a replica only if every metric would be within its target on those that remain.
double share_that_frees_a_replica(int32_t min_replicas) {
  return std::clamp(min_replicas / (min_replicas + 1.0), 0.75, 0.85);
}

double busy_pod(const Demand& demand) {
  return demand.quantile(&DemandHour::mean_per_pod, 0.9);
}

struct Band {
  double least = 0;  // Smaller pods would run out of replicas at the peak.
  double most = 0;   // Larger ones would idle.
};

Band band_of(const Coupling& coupling) {
  const Demand& demand = *coupling.demand;
  // The peak that comes about daily. A rarer one must last, or one spike would size pods for a week.
  const double peak = std::max(demand.quantile(&DemandHour::peak, 0.95), demand.sustained());
  const double trough = std::max(demand.quantile(&DemandHour::mean, 0.25), peak / kWidestSwing);
  const double replicas_at_peak =
      std::max<double>(coupling.max_replicas * kShareOfMaxAtPeak, coupling.min_replicas);
  const double least = peak / replicas_at_peak;
  // The second is the lower one where another metric keeps more replicas than this one needs.
  const double most = std::min(trough / coupling.min_replicas,
                               busy_pod(demand) / share_that_frees_a_replica(coupling.min_replicas));
  return {least / coupling.utilization, std::max(least, most) / coupling.utilization};
}

}  // namespace

std::string Coupling::series() const {
  return std::string(name_of(resource)) + (container.empty() ? "" : "/" + container);
}

double Coupling::requested_by(const kube::PodShape& pod) const {
  double total = 0;
  for (const kube::Container* part : kube::lasting_containers(pod))
    total += covers(part->name) ? amount_in(part->requests, resource) : 0;
  return total;
}

bool Coupling::would_lurch(double request) const {
  const std::optional<double> used = demand->per_pod_now();
  return min_replicas < max_replicas && (!used || *used > request * utilization * kHpaTolerance);
}

std::vector<Coupling> couplings_of(const kube::Autoscaler& autoscaler) {
  const kube::AutoscalerSpec& spec = autoscaler.spec;
  std::vector<Coupling> couplings;
  for (const auto& [id, type, target] : spec.metrics) {
    // Headroom's own metric is a forecast of CPU utilization.
    const bool predicted =
        id.type == kube::MetricType::External && id.name == "predicted_load" && target.value;
    const bool measured = id.is_resource() && target.utilization && (id.name == "cpu" || id.name == "memory");
    if (!predicted && !measured) continue;
    const double percent = predicted ? target.value->approximate() : *target.utilization;
    if (percent <= 0) continue;
    couplings.push_back({autoscaler.meta.key.name, id.name == "memory" ? Resource::Memory : Resource::Cpu,
                         id.container, percent / 100, std::max(spec.min_replicas, 1),
                         std::max(spec.max_replicas, 1), spec.metrics.size() == 1});
  }
  std::ranges::stable_sort(couplings, {}, &Coupling::container);
  return couplings;
}

PairedRequest paired_request(const Coupling& coupling, double present, Pace pace) {
  const Band band = band_of(coupling);
  const std::optional<double> used = coupling.demand->per_pod_now();
  const double on_target = used.value_or(0) / coupling.utilization;  // At this, the HPA would not stir.
  if (present <= 0) return {band.most, "to suit its range of replicas"};
  if (present * kHpaTolerance < band.least) {
    const double step = std::max(pace == Pace::Step ? present * kLargestStepUp : present, on_target);
    return {pace == Pace::AllAtOnce ? band.least : std::min(step, band.least),
            fmt::format("so that the peak fits well within its {} replicas", coupling.max_replicas)};
  }
  if (present <= band.most * kOversize)
    return {present, "whose range of replicas covers the load at this size"};
  if (coupling.demand->hours().size() <= kHoursBeforeShrinking)
    return {present, "until a day of its load is known"};
  const std::string why = fmt::format("so that its {} replicas do not idle", coupling.min_replicas);
  if (pace == Pace::AllAtOnce) return {band.most, why};
  const double step = std::max(band.most, on_target);
  if (pace == Pace::Step && used && step * kHpaTolerance < present) return {step, why};
  return {present, "until the load is low enough for smaller pods not to make it add replicas"};
}

PairedRequest unobtrusive_request(const Coupling& coupling) {
  const Demand& demand = *coupling.demand;
  const double used = std::max(busy_pod(demand) / share_that_frees_a_replica(coupling.min_replicas),
                               demand.per_pod_now().value_or(0));
  return {used / coupling.utilization,
          fmt::format("so that its {:.0f}% target does not keep replicas that the load does not need",
                      coupling.utilization * 100)};
}

}  // namespace headroom::vpa
