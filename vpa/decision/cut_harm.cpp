#include "vpa/decision/cut_harm.h"

#include <algorithm>
#include <cmath>

#include "vpa/decision/need.h"

namespace headroom::vpa {
namespace {

bool lowers_memory(const Cut& cut) {
  return std::ranges::any_of(cut.to, [](const auto& entry) { return entry.second.memory > 0; });
}

bool restarts_to_resize(const kube::Pod& pod) {
  return std::ranges::any_of(kube::lasting_containers(*pod.shape),
                             [](const kube::Container* each) { return !each->restarts_to_resize.empty(); });
}

// A Job's pod turns unready as it ends, and tells of harm by failing.
std::optional<std::string_view> loss_of_service(const kube::Pod& pod, const Cut& cut, Time now,
                                                Duration soak) {
  constexpr Duration kFirstReport = 30s;  // A new pod is reported as unready within this.
  constexpr int kSoaksToGetReady = 3;
  if (pod.meta.controller->kind == "Job" || pod.phase != kube::PodPhase::Running || pod.serving())
    return std::nullopt;
  if (pod.ready_changed < cut.began && pod.meta.key.name != cut.pod) return std::nullopt;
  if (now - std::max(pod.ready_changed, cut.began) >= kSoaksToGetReady * soak) return "did not get ready";
  if (restarts_to_resize(pod)) return std::nullopt;
  if (pod.trouble().container_down) return "crashed";
  const bool was_ready = pod.started && pod.ready_changed > *pod.started + kFirstReport;
  return was_ready ? std::optional("lost readiness") : std::nullopt;
}

std::optional<std::string> harm_to(const kube::Pod& pod, const Cut& cut, const Situation& situation,
                                   const Health& health) {
  const std::string& name = pod.meta.key.name;
  if (pod.phase == kube::PodPhase::Failed) return name + " failed";
  // The kubelet counts page cache as in use, and refuses a limit below that.
  if (pod.allocation->resize == kube::Resize::Failed && lowers_memory(cut)) {
    if (const std::optional<Finding> stuck = stuck_resize(pod, situation)) return stuck->message;
  }
  if (cut.stage == Cut::Stage::Offered) return std::nullopt;
  if (const auto loss = loss_of_service(pod, cut, situation.now, health.soak))
    return fmt::format("{} {}", name, *loss);
  for (const auto& [container, to] : cut.to) {
    const bool lowers_limit = to.cpu > 0 && !situation.guidance.spec.policy_for(container).requests_only;
    if (lowers_limit && health.is_at_cpu_limit(pod, container)) return name + " was throttled";
  }
  return std::nullopt;
}

// More replicas than a rise in load accounts for.
bool autoscaler_jumped(const Cut& cut, const Situation& situation, const Health& health) {
  constexpr double kJump = 1.25;
  if (!health.has_autoscaler || cut.replicas == 0) return false;
  const double more_load = cut.cores > 0 ? std::max(1.0, health.cores / cut.cores) : 1;
  return situation.replicas > std::ceil(cut.replicas * more_load) &&
         situation.replicas >= kJump * cut.replicas * more_load;
}

}  // namespace

std::optional<std::string> harm_from(const Cut& cut, const Situation& situation, const Health& health) {
  if (health.canary && health.canary->finished() && has_cut(*health.canary->shape, cut)) {
    if (auto harm = harm_to(*health.canary, cut, situation, health)) return harm;
  }
  for (const kube::PodPtr& pod : situation.pods) {
    if (!has_cut(*pod->shape, cut)) continue;
    if (auto harm = harm_to(*pod, cut, situation, health)) return harm;
  }
  if (!autoscaler_jumped(cut, situation, health)) return std::nullopt;
  return fmt::format("its autoscaler went from {} to {} replicas", cut.replicas, situation.replicas);
}

}  // namespace headroom::vpa
