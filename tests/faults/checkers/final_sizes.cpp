#include "tests/faults/checkers/checkers.h"
#include "tests/faults/obstacles.h"

namespace headroom::test::faults {
namespace {

// No pod is evicted for one resource while a sibling has more of the other.
bool can_have_part(const Facts& facts, const App& app, const kube::Pod& pod, Resources part, Resource grown) {
  const Resource held = grown == Resource::Cpu ? Resource::Memory : Resource::Cpu;
  const auto has_more = [&](const kube::PodPtr& other) {
    return size_of(*other->shape).requests[held] > part[held];
  };
  const bool may_evict = facts.truth.objects.vpas.find(app.key)->spec.mode != kube::UpdateMode::InPlace;
  return !(may_evict && std::ranges::any_of(app.pods(), has_more)) && can_be_given(facts, pod, part);
}

}  // namespace

// At rest, each pod of a VPA is within its policy, and within the bounds that the VPA publishes or 5% of its
// target, unless something really is in the way. A cut may also wait for an HPA, a new process, a pod that is
// down, or a canary's resize. No raise waits for that of the other resource.
Breach final_sizes(const Facts& facts, const Rest& rest) {
  constexpr double kLeftAlone = 1.06;
  const auto vpa = facts.truth.objects.vpas.find(rest.app.key);
  if (!vpa) return {};
  if (!vpa->status.recommendation.contains("main")) return "its VPA recommends nothing";
  const kube::ContainerRecommendation& advice = vpa->status.recommendation.at("main");
  const Resources target = kube::resources_of(advice.target.list());
  // With a short history the target is held up by the newest pod, which raises no other.
  const Resources needed = rest.app.past == Resources()
                               ? smaller(target, kube::resources_of(advice.uncapped_target.list()))
                               : target;
  Resources least = larger(smaller(kube::resources_of(advice.lower_bound.list()), needed * (1 / kLeftAlone)),
                           kube::resources_of(vpa->spec.policy_for("main").min));
  Resources most = larger(kube::resources_of(advice.upper_bound.list()), target * kLeftAlone);
  for (const auto& range : facts.truth.objects.limit_ranges.all_in(rest.app.key.ns)) {
    least = smaller(least, kube::resources_of(range->container.max) * (1 / kLeftAlone));
    most = larger(most, kube::resources_of(range->container.min) * kLeftAlone);
  }
  for (const kube::PodPtr& pod : rest.app.pods()) {
    const Resources requests = running_size(*pod).requests;
    const Resources whole = larger(larger(target, least), claimed_by(*pod));
    const bool has_all = can_be_given(facts, *pod, whole);
    const bool may_be_cut = has_all && rest.app.past != Resources() && !has_deferred_resize(rest.app) &&
                            rest.app.controller->ready() == rest.app.controller->scale().replicas;
    for (const Resource resource : kResources) {
      const bool is_kept = resource == Resource::Cpu ? facts.truth.objects.hpas.find(rest.app.key) != nullptr
                                                     : pod->shape->containers[0].heap != kube::Heap();
      const bool may_grow =
          has_all || can_have_part(facts, rest.app, *pod, with_only(resource, *pod, whole), resource);
      if ((may_grow && requests[resource] < least[resource]) ||
          (may_be_cut && !is_kept && requests[resource] > most[resource]))
        return fmt::format("{} stays at {}, and the target is {}", pod->meta.key.name,
                           text_of(requests, resource), text_of(target, resource));
    }
  }
  return {};
}

}  // namespace headroom::test::faults
