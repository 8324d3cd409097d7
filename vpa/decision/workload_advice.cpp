#include "vpa/decision/workload_advice.h"

#include <algorithm>
#include <deque>

#include "vpa/decision/propose.h"
#include "vpa/decision/sizing.h"

namespace headroom::vpa {
namespace {

std::vector<HpaTarget> hpa_targets_in(const WorkloadFacts& facts) {
  return facts.autoscaler ? hpa_targets_of(*facts.autoscaler) : std::vector<HpaTarget>();
}

kube::VerticalSpec spec_for(const WorkloadFacts& facts, kube::VerticalSpec spec) {
  if (!facts.requests_only) return spec;
  spec.policies.try_emplace("*");
  for (auto& [container, policy] : spec.policies) policy.requests_only = true;
  return spec;
}

// A patch takes the whole cut at once: its rollout is the user's own, and asking again must change nothing.
void complete(WorkloadAdvice& advice, const WorkloadFacts& facts, const Guidance& guidance,
              const Floors& floors) {
  advice.size = [spec = guidance.spec, recommendation = guidance.recommendation,
                 safeguards = guidance.safeguards, floors,
                 rules = AdmissionRules{facts.limit_ranges}](const kube::PodShape& pod) {
    return size_pod(pod, {spec, recommendation, safeguards}, floors, rules);
  };
  const kube::PodShape sized = advice.size(facts.pod);
  for (const kube::Container* container : kube::lasting_containers(sized)) {
    const auto found = advice.containers.find(container->name);
    for (const Resource resource : kResources) {
      if (found == advice.containers.end() || !found->second[resource]) continue;
      ResourceAdvice& part = *found->second[resource];
      const Size size = size_of(*container, resource);
      if (size.request > 0) part.request = size.request;
      if (size.limit > 0) part.limit = size.limit;
      if (part.limit > 0) part.limit = std::max(part.limit, part.request);
      part.lower = std::min(part.lower, part.request);
      part.upper = std::max(part.upper, part.request);
    }
  }
}

Advice advice_of(const kube::ContainerRecommendation& recommendation,
                 const kube::ContainerRationale& rationale) {
  Advice advice;
  advice.confidence = rationale.confidence;
  advice.caution = rationale.caution;
  for (const Resource resource : kResources) {
    const std::string name(name_of(resource));
    if (!recommendation.target.contains(name)) continue;
    advice[resource] = {.request = amount_in(recommendation.target, resource),
                        .limit = amount_in(rationale.limits, resource),
                        .lower = amount_in(recommendation.lower_bound, resource),
                        .upper = amount_in(recommendation.upper_bound, resource),
                        .confidence = rationale.confidence,
                        .reason = rationale.reasons.contains(name) ? rationale.reasons.at(name) : ""};
  }
  return advice;
}

// Another recommender tells no peaks, and knows nothing of HPAs. So it lowers no limit, and moves no request
// that an HPA divides by.
Floors floors_without_peaks(const WorkloadFacts& facts, const kube::VerticalAutoscaler& vpa, Time now,
                            WorkloadAdvice& advice) {
  const kube::Condition* doubt = vpa.status.condition("LowConfidence");
  const bool trusted = now - vpa.meta.created >= 24h && (doubt == nullptr || doubt->status != "True");
  Floors floors;
  for (auto& [container, its] : advice.containers) {
    floors.limits[container] = kMostAmount;
    if (trusted) floors.requests[container] = kLeastAmount;
    if (!trusted && its.caution.empty())
      its.caution = "too little history: its VerticalPodAutoscaler has not seen a day, so nothing is lowered";
    for (const HpaTarget& hpa_target : hpa_targets_in(facts)) {
      if (!hpa_target.covers(container) || !its[hpa_target.resource]) continue;
      floors.requests[container][hpa_target.resource] = 0;
      its[hpa_target.resource]->reason =
          fmt::format("it is not lowered, since the HPA {} divides by it", hpa_target.autoscaler);
    }
  }
  return floors;
}

struct History {
  std::map<std::string, UsageStats> usage;
  std::deque<HourlyDemand> demands;
  std::vector<HpaTarget> hpa_targets;  // They point into `demands`.
};

WorkloadAdvice advise_pod(const WorkloadFacts& facts, const History& history, const Settings& settings) {
  kube::VerticalAutoscaler vpa;
  vpa.spec = spec_for(facts, {.mode = kube::UpdateMode::Off});
  Proposal proposal = propose({.vpa = vpa,
                               .safeguards = {},
                               .pod = facts.pod,
                               .all_pods = {},
                               .usage = history.usage,
                               .settings = settings,
                               .hpa_targets = history.hpa_targets,
                               .is_job = facts.is_job,
                               .rules = {facts.limit_ranges},
                               .outgrown_room = [](const kube::PodShape&) { return std::nullopt; }});
  WorkloadAdvice advice{std::move(proposal.advice), std::move(proposal.limit)};
  for (const kube::Container* container : kube::lasting_containers(facts.pod)) {
    if (!advice.containers.contains(container->name))
      advice.containers[container->name] = advise(UsageStats());
  }
  const Safeguards safeguards{.usage = std::move(proposal.bounds)};
  complete(advice, facts, {vpa.spec, proposal.recommendation, safeguards}, floors_at_target(safeguards));
  return advice;
}

}  // namespace

WorkloadAdvice advise_workload(const WorkloadFacts& facts, const PastUsage& past, const Settings& settings) {
  const auto history = std::make_shared<History>();
  for (const auto& [container, its] : past) history->usage.emplace(container, its.usage);
  history->hpa_targets = hpa_targets_in(facts);
  for (HpaTarget& hpa_target : history->hpa_targets)
    hpa_target.demand = &history->demands.emplace_back(past_demand(hpa_target, past));
  WorkloadAdvice advice = advise_pod(facts, *history, settings);
  // A template may be of another class than the pod that runs.
  advice.size = [facts, history, settings](const kube::PodShape& pod) {
    WorkloadFacts written = facts;
    written.pod = with_what_is_missing(pod, facts.pod);
    return advise_pod(written, *history, settings).size(pod);
  };
  return advice;
}

WorkloadAdvice published_advice(const WorkloadFacts& facts, const kube::VerticalAutoscaler& vpa, Time now) {
  WorkloadAdvice advice;
  const kube::Rationale rationale = vpa.rationale.unpack();
  for (const auto& [container, recommendation] : vpa.status.recommendation) {
    const auto why = rationale.find(container);
    advice.containers[container] =
        advice_of(recommendation, why == rationale.end() ? kube::ContainerRationale() : why->second);
  }
  const kube::Condition* limited = vpa.status.condition("RecommendationLimited");
  if (limited != nullptr && limited->status == "True") advice.limit = {limited->reason, limited->message};
  const Safeguards safeguards = decode_safeguards(vpa.safeguards);
  const Floors floors = safeguards.usage.needs.empty() ? floors_without_peaks(facts, vpa, now, advice)
                                                       : floors_at_target(safeguards);
  complete(advice, facts, {spec_for(facts, vpa.spec), vpa.status.recommendation, safeguards}, floors);
  return advice;
}

kube::PodShape with_what_is_missing(kube::PodShape pod, const kube::PodShape& running) {
  for (const kube::Container* runs : kube::lasting_containers(running)) {
    const std::vector<kube::Container*> written = kube::lasting_containers(pod);
    const auto found = std::ranges::find(written, runs->name, &kube::Container::name);
    if (found == written.end()) {
      (runs->sidecar ? pod.init_containers : pod.containers).push_back(*runs);
    } else {
      (*found)->requests.merge(runs->requests);
    }
  }
  return pod;
}

}  // namespace headroom::vpa
