#include "vpa/decision/plan.h"

#include <algorithm>

#include "vpa/decision/cuts/cuts.h"
#include "vpa/decision/need.h"
#include "vpa/decision/partial_growth.h"
#include "vpa/decision/sizing.h"

namespace headroom::vpa {
namespace {

using kube::Pod;
using kube::PodShape;
using kube::Resize;
using kube::UpdateMode;

constexpr int kMostFitChecks = 20;  // In pods. Each check may visit every node.
constexpr const char* kWouldNotFit = "ReplacementWouldNotFit";

// What pods of one shape and one allocation have in common, as most replicas are.
struct Sizes {
  PodShape running;
  PodShape target;       // Once every cut has been made.
  PodShape replacement;  // What a new pod would get now.
  PodShape in_place;
  bool resizing = false;
};

// A pod that does not run at the size that it should.
struct Candidate {
  kube::PodPtr pod;
  const Sizes* sizes = nullptr;
  Need need;
  bool asked = false;  // Its spec has the size, and the container does not.
};

bool has_part_of(const Cut& cut, const PodShape& pod) {
  return std::ranges::any_of(kube::lasting_containers(pod), [&](const kube::Container* container) {
    return std::ranges::any_of(kResources, [&](Resource resource) {
      const double to = amount_for(cut.to, container->name, resource);
      return to > 0 && amount_in(container->requests, resource) <= to;
    });
  });
}

class Planner {
 public:
  explicit Planner(const UpdateInput& input)
      : input_(input),
        guidance_(input.guidance),
        at_once_(std::max(1, static_cast<int32_t>(input.replicas * input.settings.tolerance))) {}

  UpdatePlan plan() && {
    std::vector<Candidate> candidates;
    for (const kube::PodPtr& pod : input_.pods) examine(pod, candidates);
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::need);
    if (may_be_replacing_a_pod()) plan_.ceilings = guidance_.safeguards.ceilings;
    plan_.outdated += static_cast<int32_t>(candidates.size());
    for (const Candidate& candidate : candidates) {
      std::optional<Diagnostic> obstacle = consider(candidate);
      if (obstacle && !plan_.obstacle) plan_.obstacle = std::move(obstacle);
    }
    if (!plan_.obstacle && held_back_ != nullptr)
      plan_.obstacle = why_cut_waits(input_, held_back_->running, held_back_->target);
    return std::move(plan_);
  }

 private:
  std::optional<Need> need(const Pod& pod, const PodShape& present, const PodShape& sized) const {
    return need_of(pod, present, sized, guidance_, input_.now);
  }

  // A wait for a turn counts too, or the ceilings would be gone each time that the turn came.
  bool may_be_replacing_a_pod() const {
    const std::string reason = input_.no_evictions ? input_.no_evictions->reason : "";
    return std::ssize(input_.pods) < input_.replicas || reason == "Updating" || reason == "RateLimited";
  }

  // An earlier canary whose resize may yet be granted would make two.
  bool another_is_getting(const Cut& cut, const Pod& canary) const {
    return std::ranges::any_of(input_.pods, [&](const kube::PodPtr& pod) {
      const Resize stage = pod->allocation->resize;
      return pod.get() != &canary && stage != Resize::Infeasible && stage != Resize::Failed &&
             has_part_of(cut, *pod->shape) && is_resizing(*pod);
    });
  }

  const Sizes& sizes_of(const Pod& pod) {
    const Safeguards& safeguards = guidance_.safeguards;
    const bool is_canary = safeguards.cut && safeguards.cut->stage == Cut::Stage::Offered &&
                           safeguards.cut->pod == pod.meta.key.name &&
                           !another_is_getting(*safeguards.cut, pod);
    const auto [entry, is_new] = known_.try_emplace({&*pod.shape, &*pod.allocation, is_canary});
    if (!is_new) return entry->second;
    const Floors floors = is_canary ? floors_of_canary(safeguards) : Floors{safeguards.floors};
    const AdmissionRules rules = input_.rules_for(pod);
    const PodShape present = without_pending_growth(pod);
    Sizes& sizes = entry->second;
    sizes.running = kube::running_shape(pod);
    sizes.resizing = is_resizing(pod);
    sizes.target = size_pod(present, guidance_, floors_at_target(safeguards), rules);
    sizes.replacement = sizes.target == present ? present : size_pod(present, guidance_, floors, rules);
    sizes.in_place = sizes.target == present ? present : size_in_place(pod, floors, input_);
    return sizes;
  }

  void examine(const kube::PodPtr& pod, std::vector<Candidate>& candidates) {
    const Sizes& sizes = sizes_of(*pod);
    if (sizes.resizing && is_about_to_change(*pod)) ++resizing_;
    const bool killed_again = input_.killed_again.contains(pod->meta.uid);
    if (!sizes.resizing && !killed_again && sizes.target == *pod->shape) return;
    if (const auto wanted = need(*pod, *pod->shape, sizes.replacement)) {
      candidates.push_back({pod, &sizes, *wanted});
    } else if (const auto unmet = sizes.resizing ? need(*pod, sizes.running, *pod->shape) : std::nullopt) {
      candidates.push_back({pod, &sizes, *unmet, true});
    } else if (killed_again && was_killed_lately(*pod, input_.now)) {
      candidates.push_back({pod, &sizes, {.out_of_memory = true}, true});
    } else if (need(*pod, *pod->shape, sizes.target)) {
      ++plan_.outdated;
      held_back_ = &sizes;
    }
  }

  // A node that is down never answers, and must not hold up the other pods.
  bool is_about_to_change(const Pod& pod) const {
    const Resize stage = pod.allocation->resize;
    return stage == Resize::InProgress ? !stuck_resize(pod, input_) : stage == Resize::None && pod.serving();
  }

  std::optional<Diagnostic> not_in_place(const Candidate& candidate) const {
    const Pod& pod = *candidate.pod;
    const std::string& name = pod.meta.key.name;
    if (candidate.asked && !candidate.sizes->resizing) {
      return Diagnostic{
          "ResizeNotInForce",
          fmt::format("{} was OOM-killed again after a resize that its kubelet may not have applied, "
                      "so it must be replaced",
                      name)};
    }
    if (candidate.asked) return stuck_resize(pod, input_);
    if (input_.not_resizable.contains(pod.meta.uid))
      return Diagnostic{"ResizeRefused", fmt::format("the API server refuses to resize {}", name)};
    if (kube::qos_class(*pod.shape) != kube::qos_class(candidate.sizes->in_place))
      return Diagnostic{"QosClassWouldChange",
                        fmt::format("a resize cannot change the QoS class of {}", name)};
    if (!need(pod, *pod.shape, candidate.sizes->in_place)) {
      return Diagnostic{"NeedsRestart",
                        fmt::format("the memory limit of {} is lowered only for a new process", name)};
    }
    return std::nullopt;
  }

  bool is_worth_having(const Candidate& candidate, const PodShape& part) const {
    const PodShape& running = candidate.sizes->running;
    const std::optional<Need> gain = need(*candidate.pod, running, part);
    return gain && gain->grows && meets_eviction_requirements(running, part, guidance_.spec);
  }

  // A kubelet grants all of a resize or nothing. So what the node has room for is asked for first, and the
  // rest once that is granted.
  std::optional<PodShape> part_in_place(const Candidate& candidate) const {
    const Pod& pod = *candidate.pod;
    const Sizes& sizes = *candidate.sizes;
    if (pod.node_name.empty() || input_.not_resizable.contains(pod.meta.uid)) return std::nullopt;
    for (PartialGrowth& part : partial_growths(sizes.running, sizes.in_place)) {
      spare_hpas(sizes.running, part.size);
      if (!is_worth_having(candidate, part.size) ||
          kube::qos_class(part.size) != kube::qos_class(*pod.shape) ||
          (part.size == *pod.shape && !sizes.resizing))
        continue;
      const kube::ResourceList room = input_.room_in_place(pod);
      if (outgrows(room, sizes.running, sizes.in_place) && !outgrows(room, sizes.running, part.size))
        return std::move(part.size);
    }
    return std::nullopt;
  }

  // Ceilings hold for every new pod, so also for one that happens to replace a larger sibling meanwhile.
  bool is_below_a_sibling(const Amounts& ceilings, const Pod& pod) const {
    Amounts largest = largest_among(input_.pods, *pod.shape, &kube::Container::requests);
    return std::ranges::any_of(ceilings, [&](const auto& of_container) {
      return std::ranges::any_of(kResources, [&](Resource resource) {
        const double ceiling = of_container.second[resource];
        return ceiling > 0 && ceiling < largest[of_container.first][resource];
      });
    });
  }

  std::optional<PartialGrowth> part_for_replacement(const Candidate& candidate) const {
    const Pod& pod = *candidate.pod;
    const bool must_go = input_.killed_again.contains(pod.meta.uid) && was_killed_lately(pod, input_.now);
    for (PartialGrowth& part : partial_growths(candidate.sizes->running, candidate.sizes->replacement)) {
      if (!must_go && !candidate.need.out_of_memory && is_below_a_sibling(part.ceilings, pod)) continue;
      if ((must_go || is_worth_having(candidate, part.size)) && !input_.why_no_node(pod, part.size))
        return std::move(part);
    }
    return std::nullopt;
  }

  std::optional<Diagnostic> consider(const Candidate& candidate) {
    const Pod& pod = *candidate.pod;
    const Sizes& sizes = *candidate.sizes;
    if (sizes.running != sizes.replacement &&
        !meets_eviction_requirements(sizes.running, sizes.replacement, guidance_.spec)) {
      return Diagnostic{
          "EvictionRequirements",
          fmt::format("evictionRequirements rule out {}", describe_change(sizes.running, sizes.replacement))};
    }
    if (guidance_.spec.mode == UpdateMode::Recreate) return evict(candidate, "");
    const std::optional<PodShape> part = part_in_place(candidate);
    if (!part) return consider_resize(candidate);
    if (*part == *pod.shape) return consider_resize({candidate.pod, &sizes, candidate.need, true});
    return is_evicted_as_down(candidate) ? std::nullopt : resize(candidate, sizes.running, *part);
  }

  // Kubelets up to 1.34 report the resize of a container that is down as done, and keep the pod's old limit.
  bool is_evicted_as_down(const Candidate& candidate) {
    const Pod& pod = *candidate.pod;
    return pod.trouble().container_down && (candidate.need.out_of_memory || has_undone_cut(pod)) &&
           guidance_.spec.mode != UpdateMode::InPlace && !evict(candidate, pod.meta.key.name + " is down");
  }

  std::optional<Diagnostic> consider_resize(const Candidate& candidate) {
    const Pod& pod = *candidate.pod;
    const bool may_evict = guidance_.spec.mode != UpdateMode::InPlace;
    if (std::optional<Diagnostic> hindrance = not_in_place(candidate)) {
      // A pod that runs well is not evicted because the kubelet cannot take memory from it.
      const bool is_failed_cut = candidate.asked && !candidate.need.grows && !candidate.need.out_of_memory;
      return may_evict && !is_failed_cut ? evict(candidate, hindrance->message) : hindrance;
    }
    if (!candidate.asked)
      return is_evicted_as_down(candidate) ? std::nullopt
                                           : resize(candidate, *pod.shape, candidate.sizes->in_place);
    if (pod.allocation->resize != Resize::Deferred) return std::nullopt;
    return Diagnostic{"ResizeDeferred", fmt::format("node {} has no room yet for the resize of {}",
                                                    pod.node_name, pod.meta.key.name)};
  }

  // Takes out of `sized` each cut that would make an HPA add replicas, and says why.
  std::optional<Diagnostic> spare_hpas(const PodShape& present, PodShape& sized) const {
    std::optional<Diagnostic> conflict;
    for (const HpaTarget& hpa_target : input_.hpa_targets) {
      std::optional<Diagnostic> found = hpa_target.conflict_with(present, sized);
      if (!found) continue;
      keep_where(sized, present, [&](Resource resource, Size was, Size is) {
        return resource == hpa_target.resource && is.request < was.request;
      });
      conflict = std::move(found);
    }
    return conflict;
  }

  std::optional<Diagnostic> resize(const Candidate& candidate, const PodShape& from, PodShape sized) {
    const Pod& pod = *candidate.pod;
    std::optional<Diagnostic> conflict = spare_hpas(from, sized);
    if (conflict && !need(pod, from, sized)) return conflict;
    if (pod.node_name.empty()) {  // A scheduler may be binding it at its present size.
      keep_where(sized, *pod.shape, [](Resource, Size was, Size is) { return is.request > was.request; });
      if (!need(pod, *pod.shape, sized))
        return Diagnostic{"PodsNotReady", fmt::format("{} grows only once it has a node", pod.meta.key.name)};
    }
    if (resizing_ >= at_once_ && !candidate.need.out_of_memory) return std::nullopt;
    const bool restarts =
        pod.phase == kube::PodPhase::Running && restarts_a_container(candidate.sizes->running, sized);
    // A pod that is about to restart still looks ready.
    if (restarts && (disrupting_ || (resizing_ > 0 && pod.serving()))) return std::nullopt;
    if (auto obstacle = restarts ? obstacle_to_disrupting(pod) : std::nullopt) return obstacle;
    disrupting_ |= restarts;
    ++resizing_;
    std::string why = describe_change(from, sized);
    plan_.updates.push_back({restarts ? Update::Kind::ResizeWithRestart : Update::Kind::Resize, candidate.pod,
                             std::move(sized), std::move(why)});
    return conflict;
  }

  // Nothing, if the pod is evicted now, or only waits for another that is or for its ceilings.
  std::optional<Diagnostic> evict(const Candidate& candidate, const std::string& hindrance) {
    if (disrupting_) return std::nullopt;
    const auto with_hindrance = [&](const std::string& text) {
      return hindrance.empty() || text.empty() ? hindrance + text : fmt::format("{}; {}", hindrance, text);
    };
    PartialGrowth next{candidate.sizes->replacement};
    if (const std::optional<Diagnostic> obstacle = obstacle_to_evicting(candidate)) {
      const bool lacks_room = obstacle->reason == kWouldNotFit && fit_checks_ <= kMostFitChecks;
      std::optional<PartialGrowth> part = lacks_room ? part_for_replacement(candidate) : std::nullopt;
      if (!part) return Diagnostic{obstacle->reason, with_hindrance(obstacle->message)};
      next = std::move(*part);
    }
    disrupting_ = true;
    plan_.ceilings = next.ceilings;
    if (plan_.ceilings != guidance_.safeguards.ceilings)
      return std::nullopt;  // The webhooks must know first.
    plan_.updates.push_back({Update::Kind::Evict, candidate.pod, next.size,
                             with_hindrance(describe_change(candidate.sizes->running, next.size))});
    return std::nullopt;
  }

  std::optional<Diagnostic> obstacle_to_evicting(const Candidate& candidate) {
    const Pod& pod = *candidate.pod;
    const PodShape& replacement = candidate.sizes->replacement;
    if (is_of_job(pod))
      return Diagnostic{"JobPod", "a Job's pod is not evicted, since its work would be lost"};
    if (input_.no_evictions) return input_.no_evictions;
    PodShape sized = replacement;
    if (auto conflict = spare_hpas(candidate.sizes->running, sized);
        conflict && !candidate.need.out_of_memory)
      return conflict;
    if (auto obstacle = obstacle_to_disrupting(pod)) return obstacle;
    // The room that the replacement would take may be what that pod is about to get.
    if (!pod.node_name.empty() && one_lacks_node_)
      return Diagnostic{"PodsNotReady", "another of the pods has no node yet"};
    // One pod that runs is better than equal shares among pods that cannot.
    const bool is_urgent = !pod.node_name.empty() && serves_nobody(pod);
    if (const auto objection =
            objection_to(replacement, is_urgent ? input_.unshared_rules_for(pod) : input_.rules_for(pod)))
      return Diagnostic{"ReplacementWouldBeRefused", "a replacement would be refused, because " + *objection};
    if (++fit_checks_ > kMostFitChecks)
      return plan_.obstacle.value_or(Diagnostic{"Updating", "other pods are checked first"});
    if (const auto why_no_node = input_.why_no_node(pod, replacement)) {
      return Diagnostic{kWouldNotFit, fmt::format("the replacement of {} would not fit: {}",
                                                  pod.meta.key.name, *why_no_node)};
    }
    return std::nullopt;
  }

  bool has_undone_cut(const Pod& pod) const {
    return requests_below(*pod.shape, guidance_.safeguards.undone.restored);
  }

  // A pod that has no node, or is down for lack of memory or after a cut, serves nobody as it is.
  bool serves_nobody(const Pod& pod) const {
    const bool is_down = !pod.serving() || pod.trouble().container_down;
    return pod.unscheduled || (is_down && (was_killed_lately(pod, input_.now) || has_undone_cut(pod)));
  }

  std::optional<Diagnostic> obstacle_to_disrupting(const Pod& pod) const {
    if (serves_nobody(pod)) return std::nullopt;
    if (std::ssize(input_.pods) < input_.min_replicas()) {
      return Diagnostic{"TooFewReplicas",
                        fmt::format("disrupting a pod takes {} replicas; see updatePolicy.minReplicas",
                                    input_.min_replicas())};
    }
    if (serving_ - (pod.serving() ? 1 : 0) < input_.replicas - at_once_)
      return Diagnostic{"PodsNotReady", "too few of the other pods are ready to disrupt one"};
    for (const auto& budget : input_.budgets) {
      if (!pod.serving() || !budget->covers(pod.meta) || budget->disruptions_allowed > 0) continue;
      return Diagnostic{"DisruptionBudget", fmt::format("the PodDisruptionBudget {} allows no disruption",
                                                        budget->meta.key.name)};
    }
    return std::nullopt;
  }

  const UpdateInput& input_;
  const Guidance& guidance_;
  int32_t at_once_;
  int64_t serving_ = std::ranges::count_if(input_.pods, &Pod::serving);
  bool one_lacks_node_ = std::ranges::any_of(input_.pods, &SharedString::empty, &Pod::node_name);
  std::map<std::tuple<const PodShape*, const kube::Allocation*, bool>, Sizes> known_;
  const Sizes* held_back_ = nullptr;  // Of a pod that waits for a later cut.
  int32_t resizing_ = 0;
  int fit_checks_ = 0;
  bool disrupting_ = false;
  UpdatePlan plan_;
};

}  // namespace

UpdatePlan plan_updates(const UpdateInput& input) {
  const UpdateMode mode = input.guidance.spec.mode;
  if (mode == UpdateMode::Off || mode == UpdateMode::Initial) return {};
  return Planner(input).plan();
}

}  // namespace headroom::vpa
