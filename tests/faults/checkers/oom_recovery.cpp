#include "tests/faults/checkers/checkers.h"
#include "tests/faults/obstacles.h"

namespace headroom::test::faults {

// At rest, no pod of a VPA is still being killed, or has a memory limit at which a pod was killed. A lack of
// CPU is no excuse.
Breach oom_recovery(const Facts& facts, const Rest& rest) {
  const auto vpa = facts.truth.objects.vpas.find(rest.app.key);
  if (!vpa || !vpa->status.recommendation.contains("main")) return {};
  // A quota may hold the published target below minAllowed, which a pod is given all the same.
  const Resources target = larger(kube::resources_of(vpa->status.recommendation.at("main").target.list()),
                                  kube::resources_of(vpa->spec.policy_for("main").min));
  const Resources killed_at{0, facts.of(rest.app).killed_at};
  for (const kube::PodPtr& pod : rest.app.pods()) {
    const Resources whole = larger(target, claimed_by(*pod));
    const Resources part = with_only(Resource::Memory, *pod, whole);
    const bool has_all = can_be_given(facts, *pod, whole);
    if (!has_all && !can_be_given(facts, *pod, part)) continue;
    // Room for a resize does not show that there is room for a replacement.
    const bool cannot_go = !has_all && (lacks_a_pod(rest.app) || facts.of(rest.app).came_unsized ||
                                        !replacement_fits(facts.truth, *pod, part));
    const bool must_be_deleted = (vpa->spec.mode == kube::UpdateMode::InPlace || cannot_go) &&
                                 facts.of(rest.app).resized_while_down.contains(pod->meta.key.name);
    if (pod->trouble().container_down && !must_be_deleted)
      return pod->meta.key.name + " is still being killed";
    if (running_size(*pod).limits.memory <= killed_at.memory)
      return fmt::format("{} has no more than the {} at which a pod was killed", pod->meta.key.name,
                         text_of(killed_at, Resource::Memory));
  }
  return {};
}

}  // namespace headroom::test::faults
