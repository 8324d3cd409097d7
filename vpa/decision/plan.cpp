#include "vpa/decision/plan.h"

#include <algorithm>
#include <map>

#include "vpa/decision/need.h"

namespace headroom::vpa {
namespace {

using kube::Pod;
using kube::PodShape;
using kube::Resize;
using kube::UpdateMode;

constexpr Duration kLongestResize = 1h;

// A pod that does not run at the size that it should.
struct Candidate {
  kube::PodPtr pod;
  PodShape running;
  PodShape sized;
  Need need;
  bool asked = false;          // Its spec has the size, and the kubelet has yet to give it.
  bool memory_spared = false;  // A replacement would get less than `sized` has.
};

void keep_resource(kube::Container& sized, const kube::Container& present, Resource resource) {
  const std::string name(name_of(resource));
  for (const auto side : {&kube::Container::requests, &kube::Container::limits}) {
    (sized.*side).erase(name);
    if (const auto amount = kube::amount_of(present.*side, name)) (sized.*side)[name] = *amount;
  }
}

void keep_resource(PodShape& sized, const PodShape& present, Resource resource) {
  const auto from = kube::lasting_containers(present);
  const auto into = kube::lasting_containers(sized);
  for (size_t i = 0; i < from.size(); ++i) keep_resource(*into[i], *from[i], resource);
}

// Takes out of `sized` each resource of which a container would request more.
void keep_what_grows(PodShape& sized, const PodShape& present) {
  const auto from = kube::lasting_containers(present);
  const auto into = kube::lasting_containers(sized);
  for (size_t i = 0; i < from.size(); ++i) {
    for (const Resource resource : kResources) {
      if (amount_in(into[i]->requests, resource) > amount_in(from[i]->requests, resource))
        keep_resource(*into[i], *from[i], resource);
    }
  }
}

// Takes out of `sized` each cut of a memory limit that rests on less than a day, which may have missed the
// nightly peak. It tells whether there was one.
bool spare_memory(PodShape& sized, const PodShape& present, const kube::VerticalAutoscaler& vpa) {
  const auto from = kube::lasting_containers(present);
  const auto into = kube::lasting_containers(sized);
  bool spared = false;
  for (size_t i = 0; i < from.size(); ++i) {
    const double most = amount_in(vpa.spec.policy_for(from[i]->name).max, Resource::Memory);
    const bool is_cut =
        amount_in(into[i]->limits, Resource::Memory) < amount_in(from[i]->limits, Resource::Memory);
    const bool breaks_policy = most > 0 && amount_in(from[i]->requests, Resource::Memory) > most;
    if (!is_cut || breaks_policy || !has_short_history(vpa, from[i]->name)) continue;
    keep_resource(*into[i], *from[i], Resource::Memory);
    spared = true;
  }
  return spared;
}

class Planner {
 public:
  explicit Planner(const Situation& situation)
      : situation_(situation),
        vpa_(situation.vpa),
        at_once_(std::max(1, static_cast<int32_t>(situation.replicas * situation.settings.tolerance))) {}

  Plan plan() && {
    std::vector<Candidate> candidates = find_candidates();
    std::ranges::stable_sort(candidates, std::greater(), &Candidate::need);
    plan_.outdated = static_cast<int32_t>(candidates.size());
    for (const Candidate& candidate : candidates) {
      std::optional<Finding> obstacle = consider(candidate);
      if (obstacle && !plan_.obstacle) plan_.obstacle = std::move(obstacle);
    }
    return std::move(plan_);
  }

 private:
  // What pods of one shape and one allocation have in common, as most replicas are.
  struct Sizes {
    PodShape running;
    PodShape sized;
    bool resizing = false;
    bool at_target = false;
    bool memory_spared = false;
  };

  std::vector<Candidate> find_candidates() {
    std::map<std::pair<const PodShape*, const kube::Allocation*>, Sizes> known;
    std::vector<Candidate> candidates;
    for (const kube::PodPtr& pod : situation_.pods) {
      const auto [entry, is_new] = known.try_emplace({&*pod->shape, &*pod->allocation});
      auto& [running, sized, resizing, at_target, memory_spared] = entry->second;
      if (is_new) {
        running = kube::running_shape(*pod);
        sized = size_pod(*pod->shape, vpa_.spec, vpa_.status.recommendation, situation_.rules_for(*pod));
        memory_spared = spare_memory(sized, *pod->shape, vpa_);
        resizing = is_resizing(*pod);
        at_target = !resizing && sized == *pod->shape;
      }
      if (at_target) continue;
      if (resizing && is_about_to_change(*pod)) ++resizing_;
      if (const auto need = need_of(*pod, *pod->shape, sized, vpa_, situation_.now)) {
        candidates.push_back({pod, running, sized, *need, false, memory_spared});
      } else if (const auto unmet =
                     resizing ? need_of(*pod, running, *pod->shape, vpa_, situation_.now) : std::nullopt) {
        candidates.push_back({pod, running, sized, *unmet, true, memory_spared});
      }
    }
    return candidates;
  }

  // A node that is down never answers, and must not hold up the other pods.
  bool is_about_to_change(const Pod& pod) const {
    const Resize stage = pod.allocation->resize;
    return stage == Resize::InProgress ? !stuck(pod) : stage == Resize::None && pod.serving();
  }

  // Why the resize that is under way will not do.
  std::optional<Finding> stuck(const Pod& pod) const {
    const Duration waited = situation_.now - pod.trouble().resize_since;
    const auto finding = [&](const char* reason, std::string_view what) {
      return Finding{reason,
                     fmt::format("node {} {} the resize of {}", pod.node_name, what, pod.meta.key.name)};
    };
    const bool overdue = waited >= situation_.settings.longest_deferral;
    const Resize stage = pod.allocation->resize;
    if (stage == Resize::Infeasible) return finding("ResizeInfeasible", "can never grant");
    if (stage == Resize::Deferred && overdue) return finding("ResizeDeferred", "still has no room for");
    if (stage == Resize::Failed && overdue) return finding("ResizeFailed", "fails to make");
    if (stage == Resize::InProgress && waited >= kLongestResize)
      return finding("ResizeFailed", "does not finish");
    return std::nullopt;
  }

  std::optional<Finding> not_in_place(const Candidate& candidate) const {
    const Pod& pod = *candidate.pod;
    const std::string& name = pod.meta.key.name;
    if (candidate.asked) return stuck(pod);
    if (situation_.not_resizable.contains(pod.meta.uid))
      return Finding{"ResizeRefused", fmt::format("the API server refuses to resize {}", name)};
    if (kube::qos_class(*pod.shape) != kube::qos_class(candidate.sized))
      return Finding{"QosClassWouldChange", fmt::format("a resize cannot change the QoS class of {}", name)};
    return std::nullopt;
  }

  std::optional<Finding> consider(const Candidate& candidate) {
    const Pod& pod = *candidate.pod;
    if (!meets_eviction_requirements(candidate.running, candidate.sized, vpa_.spec)) {
      return Finding{"EvictionRequirements",
                     fmt::format("evictionRequirements rule out {}",
                                 describe_change(candidate.running, candidate.sized))};
    }
    if (vpa_.spec.mode == UpdateMode::Recreate) return evict(candidate, "");
    std::optional<Finding> hindrance = not_in_place(candidate);
    if (hindrance && vpa_.spec.mode == UpdateMode::InPlace) return hindrance;
    if (hindrance) return evict(candidate, hindrance->message);
    if (!candidate.asked) return resize(candidate);
    if (pod.allocation->resize != Resize::Deferred) return std::nullopt;
    return Finding{"ResizeDeferred", fmt::format("node {} has no room yet for the resize of {}",
                                                 pod.node_name, pod.meta.key.name)};
  }

  // Takes out of `sized` each cut that would make an HPA add replicas, and says why.
  std::optional<Finding> spare_hpas(const PodShape& present, PodShape& sized) const {
    std::optional<Finding> conflict;
    for (const Coupling& coupling : situation_.couplings) {
      const double request = coupling.requested_by(sized);
      if (request >= coupling.requested_by(present) || !coupling.would_lurch(request)) continue;
      keep_resource(sized, present, coupling.resource);
      conflict = {
          "HpaConflict",
          fmt::format("a {} request of {} would make the HPA {} add replicas, so it waits for a lower load",
                      name_of(coupling.resource), amount_text(coupling.resource, request),
                      coupling.autoscaler)};
    }
    return conflict;
  }

  std::optional<Finding> resize(const Candidate& candidate) {
    const Pod& pod = *candidate.pod;
    PodShape sized = candidate.sized;
    std::optional<Finding> conflict = spare_hpas(*pod.shape, sized);
    if (conflict && !need_of(pod, *pod.shape, sized, vpa_, situation_.now)) return conflict;
    if (pod.node_name.empty()) {  // A scheduler may be binding it at its present size.
      keep_what_grows(sized, *pod.shape);
      if (!need_of(pod, *pod.shape, sized, vpa_, situation_.now))
        return Finding{"PodsNotReady", fmt::format("{} grows only once it has a node", pod.meta.key.name)};
    }
    if (resizing_ >= at_once_ && !candidate.need.out_of_memory) return std::nullopt;
    const bool restarts =
        pod.phase == kube::PodPhase::Running && restarts_a_container(candidate.running, sized);
    // A pod that is about to restart still looks ready.
    if (restarts && (disrupting_ || (resizing_ > 0 && pod.serving()))) return std::nullopt;
    if (auto obstacle = restarts ? obstacle_to_disrupting(pod) : std::nullopt) return obstacle;
    disrupting_ |= restarts;
    ++resizing_;
    std::string why = describe_change(*pod.shape, sized);
    plan_.updates.push_back({restarts ? Update::Kind::ResizeWithRestart : Update::Kind::Resize, candidate.pod,
                             std::move(sized), std::move(why)});
    return conflict;
  }

  std::optional<Finding> evict(const Candidate& candidate, const std::string& hindrance) {
    if (disrupting_) return std::nullopt;
    const auto with_hindrance = [&](const std::string& text) {
      return hindrance.empty() ? text : fmt::format("{}; {}", hindrance, text);
    };
    if (const std::optional<Finding> obstacle = obstacle_to_evicting(candidate))
      return Finding{obstacle->reason, with_hindrance(obstacle->message)};
    disrupting_ = true;
    plan_.updates.push_back({Update::Kind::Evict, candidate.pod, candidate.sized,
                             with_hindrance(describe_change(candidate.running, candidate.sized))});
    return std::nullopt;
  }

  std::optional<Finding> obstacle_to_evicting(const Candidate& candidate) {
    constexpr int kMostFitChecks = 20;  // Each may visit every node.
    const Pod& pod = *candidate.pod;
    if (pod.meta.controller->kind == "Job")
      return Finding{"JobPod", "a Job's pod is not evicted, since its work would be lost"};
    if (situation_.no_evictions) return situation_.no_evictions;
    if (candidate.memory_spared && !candidate.need.out_of_memory)
      return Finding{"ShortHistory",
                     "a replacement would get a lower memory limit, from less than a day of history"};
    PodShape sized = candidate.sized;
    if (auto conflict = spare_hpas(candidate.running, sized); conflict && !candidate.need.out_of_memory)
      return conflict;
    if (auto obstacle = obstacle_to_disrupting(pod)) return obstacle;
    // The room that the replacement would take may be what that pod is about to get.
    if (!pod.node_name.empty() && one_lacks_node_)
      return Finding{"PodsNotReady", "another of the pods has no node yet"};
    if (const auto objection = objection_to(candidate.sized, situation_.rules_for(pod)))
      return Finding{"ReplacementWouldBeRefused", "a replacement would be refused, because " + *objection};
    if (++fit_checks_ > kMostFitChecks) return plan_.obstacle;
    if (const auto misfit = situation_.misfit(pod, candidate.sized)) {
      return Finding{"ReplacementWouldNotFit",
                     fmt::format("the replacement of {} would not fit: {}", pod.meta.key.name, *misfit)};
    }
    return std::nullopt;
  }

  // A pod that has no node, or keeps running out of memory, serves nobody as it is.
  std::optional<Finding> obstacle_to_disrupting(const Pod& pod) const {
    if (pod.unscheduled || (!pod.serving() && was_killed_lately(pod, situation_.now))) return std::nullopt;
    const int32_t least = vpa_.spec.min_replicas.value_or(situation_.settings.min_replicas);
    if (std::ssize(situation_.pods) < least) {
      return Finding{"TooFewReplicas",
                     fmt::format("disrupting a pod takes {} replicas; see updatePolicy.minReplicas", least)};
    }
    if (serving_ - (pod.serving() ? 1 : 0) < situation_.replicas - at_once_)
      return Finding{"PodsNotReady", "too few of the other pods are ready to disrupt one"};
    for (const auto& budget : situation_.budgets) {
      if (!pod.serving() || !budget->covers(pod.meta) || budget->disruptions_allowed > 0) continue;
      return Finding{"DisruptionBudget",
                     fmt::format("the PodDisruptionBudget {} allows no disruption", budget->meta.key.name)};
    }
    return std::nullopt;
  }

  const Situation& situation_;
  const kube::VerticalAutoscaler& vpa_;
  int32_t at_once_;
  int64_t serving_ = std::ranges::count_if(situation_.pods, &Pod::serving);
  bool one_lacks_node_ = std::ranges::count(situation_.pods, "", &Pod::node_name) > 0;
  int32_t resizing_ = 0;
  int fit_checks_ = 0;
  bool disrupting_ = false;
  Plan plan_;
};

}  // namespace

Plan plan_updates(const Situation& situation) {
  const UpdateMode mode = situation.vpa.spec.mode;
  if (mode == UpdateMode::Off || mode == UpdateMode::Initial) return {};
  return Planner(situation).plan();
}

}  // namespace headroom::vpa
