#include "vpa/decision/propose.h"

#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "vpa/decision/need.h"
#include "vpa/decision/sizing.h"

namespace headroom::vpa {
namespace {

// One container's advice, which each step narrows with a floor or a cap that has a name.
struct Draft {
  const kube::Container* container = nullptr;
  kube::ContainerPolicy allowed;
  const UsageStats* usage = nullptr;
  Policy policy;
  Advice assessed;
  Advice unbounded;
  bool changed = true;

  const std::string& name() const { return container->name; }

  bool advises(Resource resource) const { return unbounded[resource].has_value(); }

  void raise(Resource resource, double least, std::string by) {
    if (least > 0) policy.resources[resource].floors.push_back({least, std::move(by)});
    changed |= least > 0;
  }

  void cap(Resource resource, double most, std::string by) {
    if (most > 0) policy.resources[resource].caps.push_back({most, std::move(by)});
    changed |= most > 0;
  }

  double highest_floor(Resource resource) const {
    double highest = 0;
    for (const Bound& floor : policy.resources[resource].floors) highest = std::max(highest, floor.amount);
    return highest;
  }

  Advice advice() const { return with_bounds(assessed, *usage, policy); }
};

// Where only the image is known, the heap is taken to be as large as the limit.
std::string heap_clause(const kube::Heap& heap) {
  if (heap.follows_limit)
    return "its runtime's heap may follow it or be set by a flag, which only the pod's spec shows";
  return fmt::format("a flag lets its heap grow to {}",
                     amount_text(Resource::Memory, static_cast<double>(heap.fixed_bytes)));
}

class Proposer {
 public:
  explicit Proposer(const ProposalInput& input) : input_(input), vpa_(input.vpa) {}

  Proposal propose() && {
    const std::vector<const kube::Container*> containers = kube::lasting_containers(input_.pod);
    for (const kube::Container* container : containers)
      draft(*container, static_cast<int>(containers.size()));
    for (const HpaTarget& hpa_target : input_.hpa_targets) pair_with(hpa_target);
    refresh();
    for (Draft& draft : drafts_) hold_until_trusted(draft);
    refresh();
    fit_quota();
    fit_nodes();
    for (const Draft& draft : drafts_) tell_of_heap(draft);
    if (!proposal_.limit) proposal_.limit = shortfall_of(input_, proposal_, sized());
    return std::move(proposal_);
  }

 private:
  bool is_shared_out(const Draft& draft, Resource resource) const {
    return std::ranges::any_of(input_.hpa_targets, [&](const HpaTarget& hpa_target) {
      return hpa_target.resource == resource && hpa_target.covers(draft.name()) && hpa_target.is_shared_out();
    });
  }

  // The margin over a peak holds a limit up. It does not raise one that the peak would then follow, as under
  // an HPA or with a heap, or that would have a start's burst of CPU requested for good.
  double least_limit(const Draft& draft, Resource resource, bool is_equal) const {
    const ResourceAdvice& advice = *draft.unbounded[resource];
    const bool only_holds = resource == Resource::Cpu ? is_equal
                                                      : draft.container->heap.follows_limit ||
                                                            (is_equal && is_shared_out(draft, resource));
    if (!only_holds) return advice.safe_limit;
    return std::clamp(amount_for(largest_limits_, draft.name(), resource), advice.least_limit,
                      advice.safe_limit);
  }

  void bound_limit(Draft& draft, Resource resource) {
    const bool is_equal = keeps_limit_equal(input_.pod, *draft.container, resource);
    double& peak = proposal_.bounds.peaks[draft.name()][resource] = draft.unbounded[resource]->least_limit;
    double& least = proposal_.bounds.least_limits[draft.name()][resource] =
        least_limit(draft, resource, is_equal);
    if (input_.history_was_lost) {
      peak = std::max(peak, amount_for(input_.safeguards.usage.peaks, draft.name(), resource));
      least = std::max(least, amount_for(input_.safeguards.usage.least_limits, draft.name(), resource));
    }
    if (!is_equal || draft.allowed.requests_only) return;
    if (resource == Resource::Memory) {
      draft.raise(resource, limit_kept_for_heap(*draft.container),
                  "because the limit equals the request and " + heap_clause(draft.container->heap));
    }
    draft.raise(resource, least,
                fmt::format("because the limit equals the request and must stay above the peak of {}",
                            amount_text(resource, peak)));
  }

  void draft(const kube::Container& container, int containers_in_pod) {
    const auto usage = input_.usage.find(container.name);
    if (usage == input_.usage.end()) return;
    Draft draft{
        &container,
        policy_of(vpa_.spec, container),
        &usage->second,
        {.settings = input_.settings, .containers_in_pod = containers_in_pod, .is_job = input_.is_job}};
    for (const Resource resource : kResources)
      draft.policy.resources[resource].controlled = draft.allowed.resources.contains(name_of(resource));
    draft.assessed = assess(usage->second, draft.policy);
    draft.unbounded = draft.advice();
    if (!draft.advises(Resource::Cpu) && !draft.advises(Resource::Memory)) return;
    const UndoneCut& undone = input_.safeguards.undone;
    for (const Resource resource : kResources) {
      if (!draft.advises(resource)) continue;
      draft.raise(resource, amount_in(draft.allowed.min, resource), "minAllowed");
      draft.cap(resource, amount_in(draft.allowed.max, resource), "maxAllowed");
      draft.raise(resource, amount_for(undone.restored, container.name, resource),
                  fmt::format("because a cut was undone after {}", undone.why));
      if (input_.history_was_lost) {
        draft.raise(resource, target_in(vpa_.status.recommendation, container.name, resource),
                    "the earlier recommendation, until a day of usage is known");
      }
      bound_limit(draft, resource);
    }
    drafts_.push_back(std::move(draft));
  }

  // What pods are being given. With the mode Off, that is what they have.
  double present(const Draft& draft, Resource resource) const {
    const double target = vpa_.spec.mode == kube::UpdateMode::Off
                              ? 0
                              : target_in(vpa_.status.recommendation, draft.name(), resource);
    return target > 0 ? target : amount_in(draft.container->requests, resource);
  }

  // The HPA sets the sum, and the containers share it as their own needs do.
  void pair_with(const HpaTarget& hpa_target) {
    const Resource resource = hpa_target.resource;
    std::vector<Draft*> covered;
    double others = hpa_target.requested_by(input_.pod);
    double needed = 0;
    double given = 0;
    for (Draft& draft : drafts_) {
      if (!hpa_target.covers(draft.name()) || !draft.advises(resource)) continue;
      covered.push_back(&draft);
      others -= amount_in(draft.container->requests, resource);
      needed += draft.unbounded[resource]->request;
      given += present(draft, resource);
    }
    const PairedRequest paired = hpa_target.is_shared_out() ? paired_request(hpa_target, given + others)
                                                            : unobtrusive_request(hpa_target);
    const std::string name = fmt::format("the HPA {}, {}", hpa_target.autoscaler, paired.why);
    const auto has_request = [&](const Draft* draft) { return present(*draft, resource) > 0; };
    const bool stays = paired.amount == given + others && std::ranges::all_of(covered, has_request);
    for (Draft* draft : covered) {
      const double share = (paired.amount - others) * draft->unbounded[resource]->request / needed;
      const double amount = stays ? present(*draft, resource) : round_up(resource, share);
      if (!(amount > 0)) continue;
      draft->raise(resource, amount, name);
      if (hpa_target.is_shared_out())
        draft->cap(resource, whole(*draft, resource, draft->highest_floor(resource)), name);
    }
  }

  double whole(const Draft& draft, Resource resource, double amount) const {
    return resource == Resource::Cpu && vpa_.spec.whole_cores.contains(draft.name()) ? std::ceil(amount)
                                                                                     : amount;
  }

  // In the target too, since the stock updater or a script may be what applies it.
  void hold_until_trusted(Draft& draft) {
    const Advice& advice = proposal_.advice.at(draft.name());
    if (advice.caution.empty()) proposal_.bounds.trusted.insert(draft.name());
    for (const Resource resource : kResources) {
      if (!draft.advises(resource)) continue;
      const double request = advice[resource]->request;
      if (whole(draft, resource, request) > request)
        draft.raise(resource, std::ceil(request), "the integerCPU annotation");
      proposal_.bounds.needs[draft.name()][resource] = whole(draft, resource, request);
      const double has = amount_in(draft.container->requests, resource);
      if (!advice.caution.empty() && has > request)
        draft.raise(resource, has, "because the present request stays until there is enough history");
    }
  }

  void refresh() {
    for (Draft& draft : drafts_) {
      if (!std::exchange(draft.changed, false)) continue;
      const Advice& all = proposal_.advice[draft.name()] = draft.advice();
      kube::ContainerRecommendation& advised = proposal_.recommendation[draft.name()];
      kube::ContainerRationale& rationale = proposal_.rationale[draft.name()];
      rationale = {.confidence = 1, .caution = all.caution};
      for (const Resource resource : kResources) {
        if (!draft.advises(resource)) continue;
        const ResourceAdvice& advice = *all[resource];
        set_amount(advised.target, resource, advice.request);
        set_amount(advised.lower_bound, resource, advice.lower);
        set_amount(advised.upper_bound, resource, advice.upper);
        set_amount(advised.uncapped_target, resource, whole(draft, resource, advice.uncapped));
        set_amount(rationale.limits, resource, advice.limit);
        rationale.reasons[std::string(name_of(resource))] = advice.reason;
        rationale.confidence = std::min(rationale.confidence, std::round(advice.confidence * 100) / 100);
      }
    }
  }

  kube::PodShape sized(const AdmissionRules& rules = {}) const {
    const Safeguards safeguards{.usage = proposal_.bounds, .undone = input_.safeguards.undone};
    return size_pod(input_.pod, {vpa_.spec, proposal_.recommendation, safeguards},
                    floors_at_target(safeguards), rules);
  }

  // Caps each request that is smaller in `within` than it would otherwise be, but below no pod's present one.
  void stop_growth_at(const kube::PodShape& within, const kube::PodShape& wanted, const std::string& name) {
    for (const Change& change : changes_between(within, wanted)) {
      const auto draft = std::ranges::find(drafts_, change.container->name, &Draft::name);
      const double most = std::max(change.from.request, change.of(largest_requests_));
      if (draft != drafts_.end() && most < change.to.request) draft->cap(change.resource, most, name);
    }
    refresh();
  }

  // Else the first pods to be sized would leave no quota for the rest.
  void fit_quota() {
    const AdmissionRules quota{.quota = input_.rules.quota};
    if (quota.quota == kube::Requirements()) return;
    const kube::PodShape wanted = sized();
    const kube::PodShape within = sized(quota);
    if (within == wanted) return;
    proposal_.limit = {"ResourceQuota",
                       "at the size that it needs, " + objection_to(wanted, quota).value_or("")};
    stop_growth_at(within, wanted, "a replica's share of the ResourceQuota");
  }

  void fit_nodes() {
    const kube::PodShape wanted = sized();
    const std::optional<kube::ResourceList> room = input_.outgrown_room(wanted);
    if (!room) return;
    const kube::ResourceList total = kube::effective_requests(wanted);
    kube::ResourceList has;  // A pod's node holds that much, even while it is cordoned or not ready.
    for (const kube::PodPtr& pod : input_.all_pods) {
      if (pod->phase == kube::PodPhase::Running)
        kube::raise_to(has, kube::effective_requests(kube::running_shape(*pod)));
    }
    AdmissionRules node;
    std::vector<std::string> excess;
    for (const Resource resource : kResources) {
      const double most = std::max(amount_in(*room, resource), amount_in(has, resource));
      if (amount_in(total, resource) <= most) continue;
      set_amount(node.quota.requests, resource, most - amount_in(wanted.overhead, resource));
      excess.push_back(
          fmt::format("{} of {}", amount_text(resource, amount_in(total, resource)), name_of(resource)));
    }
    if (excess.empty()) return;
    const std::string trouble = "no node could hold a pod that requests " + join(excess, " and ");
    if (input_.larger_nodes_come) {
      proposal_.limit = {"NeedsLargerNode", trouble + "; a node autoscaler is expected to bring one"};
    } else {
      proposal_.limit = {"NodeSize", trouble + ", so pods grow no further than the largest one can hold"};
      stop_growth_at(sized(node), wanted, "the largest node");
    }
  }

  void tell_of_heap(const Draft& draft) {
    const Size has = size_of(*draft.container, Resource::Memory);
    const kube::Heap& heap = draft.container->heap;
    if (heap == kube::Heap() || !draft.advises(Resource::Memory) || has.limit == 0) return;
    ResourceAdvice& advice = *proposal_.advice.at(draft.name()).memory;
    if (advice.request >= has.request || draft.allowed.requests_only) return;
    const bool is_equal = keeps_limit_equal(input_.pod, *draft.container, Resource::Memory);
    if (heap.follows_limit) {
      advice.reason += is_equal ? "; its runtime sizes the heap from the limit, so the heap will follow the "
                                  "lower limit from the next start"
                                : "; the limit is not lowered, since its runtime's heap would follow it";
    } else if (!is_equal) {
      advice.reason += fmt::format("; the limit stays at {} or more, since {}",
                                   amount_text(Resource::Memory, limit_kept_for_heap(*draft.container)),
                                   heap_clause(heap));
    }
    proposal_.rationale.at(draft.name()).reasons["memory"] = advice.reason;
  }

  const ProposalInput& input_;
  const kube::VerticalAutoscaler& vpa_;
  Amounts largest_requests_ = largest_among(input_.all_pods, input_.pod, &kube::Container::requests);
  Amounts largest_limits_ = largest_among(input_.all_pods, input_.pod, &kube::Container::limits);
  std::vector<Draft> drafts_;
  Proposal proposal_;
};

}  // namespace

Proposal propose(const ProposalInput& input) {
  return Proposer(input).propose();
}

}  // namespace headroom::vpa
