
#include <algorithm>

#include "vpa/decision/cuts/cuts.h"
#include "vpa/decision/need.h"

namespace headroom::vpa {
namespace {

using kube::PodShape;
using kube::UpdateMode;

// An HPA may take a smaller step in its stride.
constexpr std::array kSteps{kDeepestCut, 0.65, 0.8};

// The part of the step that a pod has made already, if that is at least half of it for some request.
std::optional<Cut> part_made_by(const kube::Pod& pod, const Cut& step) {
  Cut part{.pod = pod.meta.key.name};
  bool is_half = false;
  for (const kube::Container* container : kube::lasting_containers(*pod.shape)) {
    for (const Resource resource : kResources) {
      const double from = amount_for(step.from, container->name, resource);
      const double to = amount_for(step.to, container->name, resource);
      const double request = amount_in(container->requests, resource);
      if (request == 0 || request >= from) continue;
      part.from[container->name][resource] = from;
      part.to[container->name][resource] = std::max(request, to);
      is_half |= request <= (from + to) / 2;
    }
  }
  return is_half ? std::optional(std::move(part)) : std::nullopt;
}

class StepChooser {
 public:
  StepChooser(const UpdateInput& input, const Safeguards& safeguards, const kube::PodPtr& newest)
      : input_(input), guidance_(input.guidance), safeguards_(safeguards), newest_(newest) {}

  // A step that a resize can make goes before one that takes a new pod.
  std::optional<Cut> choose() const {
    if (!is_above_goal()) return std::nullopt;
    const UpdateMode mode = guidance_.spec.mode;
    const bool resizes = mode != UpdateMode::Initial && mode != UpdateMode::Recreate && !input_.pods.empty();
    const std::vector<kube::PodPtr> pods = candidates();
    for (const bool in_place : {true, false}) {
      for (const kube::PodPtr& pod : in_place && !resizes ? std::vector<kube::PodPtr>() : pods) {
        std::optional<Cut> cut = step_for(*pod, in_place);
        if (!cut) continue;
        if (std::optional<Cut> begun = begun_by_another(*pod, *cut)) return begun;
        if (!input_.pods.empty() && mode != UpdateMode::Initial) cut->pod = pod->meta.key.name;
        return cut;
      }
    }
    return std::nullopt;
  }

 private:
  // Such as a canary whose request was raised during its trial. A second pod must not join it at that size.
  std::optional<Cut> begun_by_another(const kube::Pod& chosen, const Cut& step) const {
    for (const kube::PodPtr& pod : input_.pods) {
      if (pod.get() == &chosen || !pod->serving() || was_killed_lately(*pod, input_.now) ||
          stuck_resize(*pod, input_))
        continue;
      if (std::optional<Cut> part = part_made_by(*pod, step)) return part;
    }
    return std::nullopt;
  }

  // Each resource goes down by the largest step that no HPA would answer with more replicas.
  template <class Size>
  PodShape stepped(const PodShape& present, const Size& size) const {
    Floors floors{safeguards_.floors};
    for (const Resource resource : kResources) {
      for (const double share : kSteps) {
        Floors lower = floors;
        for (auto& [container, its] : lower.requests) {
          const double from = std::min(its[resource], amount_for(largest_, container, resource));
          if (from > 0) its[resource] = round_up(resource, share * from);
        }
        const PodShape sized = size(lower);
        const auto objects = [&](const HpaTarget& hpa_target) {
          return hpa_target.resource == resource &&
                 hpa_target.with_less_tolerance().conflict_with(present, sized);
        };
        if (std::ranges::any_of(input_.hpa_targets, objects)) continue;
        floors = std::move(lower);
        break;
      }
    }
    return size(floors);
  }

  std::optional<Cut> step_for(const kube::Pod& pod, bool in_place) const {
    const AdmissionRules rules = input_.rules_for(pod);
    const auto size = [&](const Floors& floors) {
      return in_place ? size_in_place(pod, floors, input_) : size_pod(*pod.shape, guidance_, floors, rules);
    };
    const PodShape present = size({safeguards_.floors});
    const PodShape lowered = stepped(present, size);
    if (!need_of(pod, present, lowered, guidance_, input_.now)) return std::nullopt;
    Cut cut;
    for (const Change& change : changes_between(present, lowered)) {
      const double from = std::min(change.from.request, change.of(safeguards_.floors));
      if (change.to.request >= from) continue;
      cut.from[change.container->name][change.resource] = from;
      cut.to[change.container->name][change.resource] = change.to.request;
    }
    return cut.to.empty() ? std::nullopt : std::optional(std::move(cut));
  }

  bool is_above_goal() const {
    return std::ranges::any_of(safeguards_.floors, [&](const Amounts::value_type& entry) {
      return std::ranges::any_of(kResources, [&](Resource resource) {
        return std::min(entry.second[resource], amount_for(largest_, entry.first, resource)) >
               goal_of_cuts(guidance_.recommendation, safeguards_, entry.first, resource);
      });
    });
  }

  bool cannot_reach_minimum(const kube::Pod& pod) const {
    Amounts least;
    for (const kube::Container* container : kube::lasting_containers(*pod.shape))
      least[container->name] = kube::resources_of(guidance_.spec.policy_for(container->name).min);
    return guidance_.spec.mode == UpdateMode::Recreate && requests_below(*pod.shape, least) &&
           input_.why_no_node(pod,
                              size_pod(*pod.shape, guidance_, {safeguards_.floors}, input_.rules_for(pod)));
  }

  // Last by name, since a StatefulSet's first pod is often its primary. Pods that are alike are tried once.
  std::vector<kube::PodPtr> candidates() const {
    if (input_.pods.empty()) return {newest_};
    std::vector<kube::PodPtr> pods = input_.pods;
    std::erase_if(pods, [&](const kube::PodPtr& pod) {
      return (!pod->serving() && !pod->node_name.empty()) || was_killed_lately(*pod, input_.now) ||
             is_resizing(*pod);
    });
    std::ranges::sort(pods, std::greater(),
                      [](const kube::PodPtr& pod) { return std::tie(pod->meta.key.name); });
    // One that got an offer just as that was withdrawn is a canary already. One that cannot grow
    // to minAllowed is not, and would hold up the cut for good.
    std::ranges::stable_partition(pods, [&](const kube::PodPtr& pod) {
      return requests_below(*pod->shape, safeguards_.floors) && !cannot_reach_minimum(*pod);
    });
    std::set<std::pair<const PodShape*, bool>> seen;
    std::erase_if(pods, [&](const kube::PodPtr& pod) {
      return !seen.emplace(&*pod->shape, is_settled(*pod, input_.now)).second;
    });
    return pods;
  }

  const UpdateInput& input_;
  const Guidance& guidance_;
  const Safeguards& safeguards_;
  const kube::PodPtr& newest_;
  Amounts largest_ = largest_among(input_.pods, *newest_->shape, &kube::Container::requests);
};

}  // namespace

double goal_of_cuts(const kube::Recommendation& recommendation, const Safeguards& safeguards,
                    const std::string& container, Resource resource) {
  const double target = target_in(recommendation, container, resource);
  if (target <= 0) return 0;
  return std::max({target, amount_for(safeguards.usage.needs, container, resource),
                   amount_for(safeguards.undone.restored, container, resource)});
}

std::optional<Cut> next_step(const UpdateInput& input, const Safeguards& safeguards,
                             const kube::PodPtr& newest) {
  return StepChooser(input, safeguards, newest).choose();
}

}  // namespace headroom::vpa
