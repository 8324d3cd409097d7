#include <algorithm>
#include <cmath>

#include "vpa/decision/cuts/cuts.h"
#include "vpa/decision/need.h"

namespace headroom::vpa {
namespace {

bool lowers_memory(const Cut& cut) {
  return std::ranges::any_of(cut.to, [](const auto& entry) { return entry.second.memory > 0; });
}

bool is_restarted_by(const Cut& cut, const kube::Pod& pod) {
  return std::ranges::any_of(kube::lasting_containers(*pod.shape), [&](const kube::Container* container) {
    return std::ranges::any_of(kResources, [&](Resource resource) {
      return amount_for(cut.to, container->name, resource) > 0 &&
             container->restarts_to_resize.contains(std::string(name_of(resource)));
    });
  });
}

constexpr Duration kToReport = 30s;  // A start or a restart shows in a pod's status within this.

// When each of the other pods was resized is not known, so only the canary's later restarts are told apart.
bool restart_is_expected(const kube::Pod& pod, const Cut& cut) {
  return is_restarted_by(cut, pod) &&
         (pod.meta.key.name != cut.pod || pod.ready_changed < cut.began + kToReport);
}

std::optional<std::string_view> loss_of_service(const kube::Pod& pod, const Cut& cut, Time now,
                                                const CutHealth& health) {
  const std::optional<Time> since = unready_since(pod, cut);
  if (!since) return std::nullopt;
  const Duration waited = std::min(now - *since, health.seen_unready_for(pod));
  const bool is_expected = restart_is_expected(pod, cut);
  if (pod.trouble().container_down && (!is_expected || waited > kToReport)) return "crashed";
  if (is_of_job(pod)) return std::nullopt;  // It turns unready as it ends.
  if (waited >= kSoaksToGetReady * health.soak) return "did not get ready";
  const bool was_ready = pod.started && pod.ready_changed > *pod.started + kToReport;
  return was_ready && !is_expected ? std::optional("lost readiness") : std::nullopt;
}

// A Job's controller deletes a pod that runs out of time or of retries. Any other pod may fail as it is
// deleted.
bool has_failed(const kube::Pod& pod) {
  if (is_of_job(pod)) return pod.phase != kube::PodPhase::Succeeded;
  return pod.phase == kube::PodPhase::Failed && !pod.meta.deleting;
}

std::optional<std::string> harm_to(const kube::Pod& pod, const Cut& cut, const UpdateInput& input,
                                   const CutHealth& health) {
  const std::string& name = pod.meta.key.name;
  // The kubelet counts page cache as in use, and refuses a limit below that.
  if (pod.allocation->resize == kube::Resize::Failed && lowers_memory(cut)) {
    if (const std::optional<Diagnostic> stuck = stuck_resize(pod, input)) return stuck->message;
  }
  if (cut.stage == Cut::Stage::Offered) return std::nullopt;
  if (const auto loss = loss_of_service(pod, cut, input.now, health))
    return fmt::format("{} {}", name, *loss);
  for (const auto& [container, to] : cut.to) {
    const bool lowers_limit = to.cpu > 0 && !input.guidance.spec.policy_for(container).requests_only;
    if (lowers_limit && health.is_at_cpu_limit(pod, container)) return name + " was throttled";
  }
  return std::nullopt;
}

// More replicas than a rise in load accounts for.
bool autoscaler_jumped(const Cut& cut, const UpdateInput& input, const CutHealth& health) {
  constexpr double kJump = 1.25;
  if (!health.has_autoscaler || cut.replicas == 0) return false;
  const double more_load = cut.cores > 0 ? std::max(1.0, health.cores / cut.cores) : 1;
  return input.replicas > std::ceil(cut.replicas * more_load) &&
         input.replicas >= kJump * cut.replicas * more_load;
}

}  // namespace

std::optional<Time> unready_since(const kube::Pod& pod, const Cut& cut) {
  const Time changed = std::max(pod.ready_changed, pod.meta.created);
  if (pod.node_name.empty() || pod.serving() || (changed < cut.began && pod.meta.key.name != cut.pod))
    return std::nullopt;
  return std::max(changed, cut.began);
}

std::optional<std::string> harm_from(const Cut& cut, const UpdateInput& input, const CutHealth& health) {
  for (const kube::PodPtr& pod : health.ended) {
    if (has_cut(*pod->shape, cut) && has_failed(*pod)) return pod->meta.key.name + " failed";
  }
  for (const kube::PodPtr& pod : input.pods) {
    if (!has_cut(*pod->shape, cut)) continue;
    if (auto harm = harm_to(*pod, cut, input, health)) return harm;
  }
  for (const kube::PodPtr& pod : health.turned_unready) {
    if (cut.stage == Cut::Stage::Offered || is_of_job(*pod) || !has_cut(*pod->shape, cut)) continue;
    if (unready_since(*pod, cut) && !restart_is_expected(*pod, cut))
      return pod->meta.key.name + " lost readiness";
  }
  if (!autoscaler_jumped(cut, input, health)) return std::nullopt;
  return fmt::format("its autoscaler went from {} to {} replicas", cut.replicas, input.replicas);
}

}  // namespace headroom::vpa
