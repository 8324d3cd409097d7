#include "vpa/decision/propose.h"

#include <algorithm>
#include <cmath>

namespace headroom::vpa {
namespace {

// One container's advice, which each step narrows with a floor or a cap that has a name.
struct Draft {
  const kube::Container* container = nullptr;
  const kube::ContainerPolicy* allowed = nullptr;
  const Usage* usage = nullptr;
  Policy policy;
  Advice unbounded;
  Advice advice;

  bool advises(Resource resource) const {
    return unbounded[resource] && allowed->resources.contains(name_of(resource));
  }

  void raise(Resource resource, double least, std::string name) {
    if (least > 0) policy.resources[resource].floors.push_back({least, std::move(name)});
  }

  void cap(Resource resource, double most, std::string name) {
    if (most > 0) policy.resources[resource].caps.push_back({most, std::move(name)});
  }

  double highest_floor(Resource resource) const {
    double highest = 0;
    for (const Bound& floor : policy.resources[resource].floors) highest = std::max(highest, floor.amount);
    return highest;
  }

  void refresh() {
    const auto is_free = [&](Resource r) {
      return policy.resources[r].floors.empty() && policy.resources[r].caps.empty();
    };
    advice = std::ranges::all_of(kResources, is_free) ? unbounded : advise(*usage, policy);
  }
};

class Proposer {
 public:
  explicit Proposer(const Evidence& evidence) : evidence_(evidence), vpa_(evidence.vpa) {}

  Proposal propose() && {
    const std::vector<const kube::Container*> containers = kube::lasting_containers(evidence_.pod);
    for (const kube::Container* container : containers)
      draft(*container, static_cast<int>(containers.size()));
    for (const Coupling& coupling : evidence_.couplings) pair_with(coupling);
    refresh();
    fit_quota();
    fit_nodes();
    if (!proposal_.limit) proposal_.limit = limit_on_sizing();
    return std::move(proposal_);
  }

 private:
  double published(const std::string& container, Resource resource) const {
    const auto found = vpa_.status.recommendation.find(container);
    return found == vpa_.status.recommendation.end() ? 0 : amount_in(found->second.target, resource);
  }

  // Of the memory request to the limit, among all pods. It is 0 if none has a limit.
  double tightest_ratio(const std::string& name) const {
    std::set<const kube::PodShape*> shapes{&evidence_.pod};
    for (const kube::PodPtr& pod : evidence_.all_pods) shapes.insert(&*pod->shape);
    double ratio = 0;
    for (const kube::PodShape* shape : shapes) {
      for (const kube::Container* container : kube::lasting_containers(*shape)) {
        const double limit = amount_in(container->limits, Resource::Memory);
        if (container->name == name && limit > 0)
          ratio = std::max(ratio, amount_in(container->requests, Resource::Memory) / limit);
      }
    }
    return ratio;
  }

  void draft(const kube::Container& container, int containers_in_pod) {
    const auto usage = evidence_.usage.find(container.name);
    if (usage == evidence_.usage.end()) return;
    Draft draft{&container,
                &vpa_.spec.policy_for(container.name),
                &usage->second,
                {.settings = evidence_.settings, .containers_in_pod = containers_in_pod}};
    draft.unbounded = advise(usage->second, draft.policy);
    if (!draft.advises(Resource::Cpu) && !draft.advises(Resource::Memory)) return;
    for (const Resource resource : kResources) {
      draft.raise(resource, amount_in(draft.allowed->min, resource), "minAllowed");
      draft.cap(resource, amount_in(draft.allowed->max, resource), "maxAllowed");
      if (evidence_.history_was_lost) {
        draft.raise(resource, published(container.name, resource),
                    "the earlier recommendation, until a day of usage is known");
      }
    }
    // The limit follows the request, so the request must bring it to where it is safe.
    if (draft.advises(Resource::Memory) && !draft.allowed->requests_only) {
      const double ratio = tightest_ratio(container.name);
      const ResourceAdvice& memory = *draft.unbounded.memory;
      const double safe =
          evidence_.settings.strategy == Strategy::Adaptive ? memory.limit : memory.least_limit;
      draft.raise(
          Resource::Memory, round_up(Resource::Memory, safe * ratio),
          fmt::format("its ratio to the limit, which must reach {}", amount_text(Resource::Memory, safe)));
    }
    drafts_.push_back(std::move(draft));
  }

  // What pods are being given. With the mode Off, that is what they have.
  double present(const Draft& draft, Resource resource) const {
    const double target =
        vpa_.spec.mode == kube::UpdateMode::Off ? 0 : published(draft.container->name, resource);
    return target > 0 ? target : amount_in(draft.container->requests, resource);
  }

  // The HPA sets the sum, and the containers share it as their own needs do.
  void pair_with(const Coupling& coupling) {
    const Resource resource = coupling.resource;
    std::vector<Draft*> covered;
    double others = coupling.requested_by(evidence_.pod);
    double needed = 0;
    double given = 0;
    for (Draft& draft : drafts_) {
      if (!coupling.covers(draft.container->name) || !draft.advises(resource)) continue;
      covered.push_back(&draft);
      others -= amount_in(draft.container->requests, resource);
      needed += draft.unbounded[resource]->request;
      given += present(draft, resource);
    }
    const PairedRequest paired = coupling.is_shared_out()
                                     ? paired_request(coupling, given + others, evidence_.pace)
                                     : unobtrusive_request(coupling);
    const std::string name = fmt::format("the HPA {}, {}", coupling.autoscaler, paired.why);
    const auto has_request = [&](const Draft* draft) { return present(*draft, resource) > 0; };
    const bool stays = paired.amount == given + others && std::ranges::all_of(covered, has_request);
    for (Draft* draft : covered) {
      const double share = (paired.amount - others) * draft->unbounded[resource]->request / needed;
      const double amount = stays ? present(*draft, resource) : round_up(resource, share);
      if (!(amount > 0)) continue;
      draft->raise(resource, amount, name);
      if (coupling.is_shared_out()) draft->cap(resource, draft->highest_floor(resource), name);
    }
  }

  void refresh() {
    for (Draft& draft : drafts_) {
      draft.refresh();
      kube::ContainerRecommendation& advised = proposal_.recommendation[draft.container->name];
      kube::ContainerRationale& rationale = proposal_.rationale[draft.container->name];
      rationale = {.confidence = 1, .caution = draft.advice.caution};
      for (const Resource resource : kResources) {
        if (!draft.advises(resource)) continue;
        const ResourceAdvice& advice = *draft.advice[resource];
        set_amount(advised.target, resource, advice.request);
        set_amount(advised.lower_bound, resource, advice.lower);
        set_amount(advised.upper_bound, resource, advice.upper);
        set_amount(advised.uncapped_target, resource, advice.uncapped);
        set_amount(rationale.limits, resource, advice.limit);
        rationale.reasons[std::string(name_of(resource))] = advice.reason;
        rationale.confidence = std::min(rationale.confidence, std::round(advice.confidence * 100) / 100);
      }
    }
  }

  kube::PodShape sized(const kube::Recommendation& recommendation, const Rules& rules = {}) const {
    return size_pod(evidence_.pod, vpa_.spec, recommendation, rules);
  }

  // Caps each request that is smaller in `within` than it would otherwise be.
  void cap_at(const kube::PodShape& within, const kube::PodShape& wanted, const std::string& name) {
    const auto smaller = kube::lasting_containers(within);
    const auto larger = kube::lasting_containers(wanted);
    for (size_t i = 0; i < smaller.size(); ++i) {
      const auto is_it = [&](const Draft& draft) { return draft.container->name == smaller[i]->name; };
      const auto draft = std::ranges::find_if(drafts_, is_it);
      for (const Resource resource : kResources) {
        const double most = amount_in(smaller[i]->requests, resource);
        if (draft != drafts_.end() && most < amount_in(larger[i]->requests, resource))
          draft->cap(resource, most, name);
      }
    }
    refresh();
  }

  // Else the first pods to be sized would leave no quota for the rest.
  void fit_quota() {
    const Rules quota{.quota = evidence_.rules.quota};
    if (quota.quota == kube::Requirements()) return;
    const kube::PodShape wanted = sized(proposal_.recommendation);
    const kube::PodShape within = sized(proposal_.recommendation, quota);
    if (within == wanted) return;
    proposal_.limit = {"ResourceQuota", objection_to(wanted, quota).value_or("")};
    cap_at(within, wanted, "a replica's share of the ResourceQuota");
  }

  kube::PodShape scaled_down(kube::PodShape pod, Resource resource, double part) const {
    for (kube::Container* container : kube::lasting_containers(pod)) {
      const auto advised = proposal_.recommendation.find(container->name);
      if (advised == proposal_.recommendation.end() || amount_in(advised->second.target, resource) == 0)
        continue;
      set_amount(container->requests, resource,
                 round_down(resource, amount_in(container->requests, resource) * part));
    }
    return pod;
  }

  // Its node holds that much, even while it is cordoned or not ready.
  double largest_running(Resource resource) const {
    double largest = 0;
    for (const kube::PodPtr& pod : evidence_.all_pods) {
      if (pod->phase != kube::PodPhase::Running) continue;
      largest = std::max(largest, amount_in(kube::effective_requests(kube::running_shape(*pod)), resource));
    }
    return largest;
  }

  void fit_nodes() {
    const kube::PodShape wanted = sized(proposal_.recommendation);
    const std::optional<kube::ResourceList> room = evidence_.outgrown_room(wanted);
    if (!room) return;
    kube::PodShape within = wanted;
    std::vector<std::string> excess;
    for (const Resource resource : kResources) {
      const auto total = [&](double part) {
        return amount_in(kube::effective_requests(scaled_down(wanted, resource, part)), resource);
      };
      const double most = std::max(amount_in(*room, resource), largest_running(resource));
      if (total(1) <= most || total(0) >= most) continue;
      within = scaled_down(within, resource, largest_part([&](double part) { return total(part) <= most; }));
      excess.push_back(fmt::format("{} of {}", amount_text(resource, total(1)), name_of(resource)));
    }
    if (excess.empty()) return;
    const std::string trouble = "no node could hold a pod that requests " + join(excess, " and ");
    if (evidence_.larger_nodes_come) {
      proposal_.limit = {"NeedsLargerNode", trouble + "; a node autoscaler is expected to bring one"};
    } else {
      proposal_.limit = {"NodeSize", trouble + ", so the target is what the largest one can"};
      cap_at(within, wanted, "the largest node");
    }
  }

  // As upstream's, the target ignores these, and sizing keeps to them.
  std::optional<Finding> limit_on_sizing() const {
    if (!evidence_.pod.pod_requests.empty())
      return Finding{"PodLevelResources", "pods that set spec.resources are not sized"};
    for (const Draft& draft : drafts_) {
      for (const Resource resource : kResources) {
        const double limit = amount_in(draft.container->limits, resource);
        if (!draft.allowed->requests_only || !draft.advises(resource) || limit == 0 ||
            draft.advice[resource]->request <= limit)
          continue;
        return Finding{
            "ContainerLimit",
            fmt::format("{} needs more than its {} limit of {}, which RequestsOnly leaves as it is",
                        draft.container->name, name_of(resource), amount_text(resource, limit))};
      }
    }
    const auto objection = objection_to(sized(proposal_.recommendation), {evidence_.rules.limit_ranges});
    if (!objection) return std::nullopt;
    return Finding{"LimitRange", "pods do not get the target, because " + *objection};
  }

  const Evidence& evidence_;
  const kube::VerticalAutoscaler& vpa_;
  std::vector<Draft> drafts_;
  Proposal proposal_;
};

}  // namespace

Proposal propose(const Evidence& evidence) {
  return Proposer(evidence).propose();
}

}  // namespace headroom::vpa
