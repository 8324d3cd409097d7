#include "tests/faults/checkers/checkers.h"
#include "tests/faults/obstacles.h"

namespace headroom::test::faults {
namespace {

// Whether the largest pod, if used as much as all are together, would be above its HPA's target with that
// request.
bool is_too_busy_for(double request, const Facts& facts, const App& app) {
  const auto hpa = facts.truth.objects.hpas.find(app.key);
  double used = 0;
  double requested = 0;
  double largest = 0;
  for (const kube::PodPtr& pod : app.pods()) {
    const double cores = size_of(*pod->shape).requests.cpu;
    used += facts.truth.use_of(*pod).cpu;
    requested += pod->serving() ? cores : 0;
    largest = std::max(largest, cores);
  }
  return hpa && used * largest > requested * request * *hpa->spec.metrics[0].target.utilization / 100;
}

bool is_so(const std::string& reason, const Facts& facts, const App& app,
           const kube::VerticalAutoscaler& vpa) {
  const std::vector<kube::PodPtr> pods = app.pods();
  const kube::ContainerRecommendation& advice = vpa.status.recommendation.at("main");
  const Resources target = kube::resources_of(advice.target.list());
  const Resources wanted = larger(larger(target, kube::resources_of(advice.uncapped_target.list())),
                                  kube::resources_of(vpa.spec.policy_for("main").min));
  const bool one_is_down = app.controller->ready() < app.controller->scale().replicas;
  const auto fits_nowhere = [&](const kube::PodPtr& pod) {
    return !replacement_fits(facts.truth, *pod, larger(wanted, claimed_by(*pod)));
  };
  const auto is_stuck = [&](const kube::PodPtr& pod) {
    return !can_be_given(facts, *pod, larger(wanted, claimed_by(*pod)));
  };
  if (reason == "UpToDate") return true;  // final_sizes() holds that against the truth.
  if (reason == "PodsNotReady" || reason == "DisruptionBudget") return one_is_down;
  if (reason == "ResizeNotInForce") return one_is_down && !facts.of(app).resized_while_down.empty();
  if (reason == "TooFewReplicas") return pods.size() < 2;
  if (reason == "ResizeDeferred") return has_deferred_resize(app);
  if (reason == "ReplacementWouldNotFit")
    return std::ranges::any_of(pods, is_stuck) || std::ranges::any_of(pods, fits_nowhere);
  if (reason == "ReplacementWouldBeRefused") return !fits(target, facts.truth.quota_left(app.key.ns));
  if (reason == "EvictionChangedNothing") return facts.of(app).came_unsized;
  if (reason == "NeedsRestart") return pods.size() < 2 || pods[0]->shape->containers[0].heap != kube::Heap();
  if (reason == "GradualCut") return one_is_down || std::ranges::any_of(pods, is_stuck);
  return reason == "HpaConflict" && is_too_busy_for(target.cpu, facts, app);
}

}  // namespace

// At rest, a VPA says that its pods are up to date, or gives a reason that the truth bears out.
Breach vpa_reason(const Facts& facts, const Rest& rest) {
  const auto vpa = facts.truth.objects.vpas.find(rest.app.key);
  if (!vpa) return {};
  const kube::Condition* progress = vpa->status.condition("PodsUpToDate");
  if (progress == nullptr) return "its VPA does not say whether the pods are up to date";
  if (is_so(progress->reason, facts, rest.app, *vpa)) return {};
  return fmt::format("its VPA says {}, which is not so: {}", progress->reason, progress->message);
}

}  // namespace headroom::test::faults
