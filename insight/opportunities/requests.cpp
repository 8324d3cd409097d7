#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "insight/opportunities/opportunity.h"
#include "insight/opportunities/subject.h"
#include "insight/workloads/commands.h"
#include "kube/objects/requirements.h"
#include "vpa/decision/amounts.h"

namespace headroom::insight {
namespace {

using Kind = Opportunity::Kind;

// One sample hints at waste only if the busiest pod needs less than this share of its request.
constexpr double kSuspectShare = 0.5;
constexpr double kMarginOverSample = 1.25;
constexpr Resources kLeastRequest{0.01, 32 * kMebibyte};

// Less, over all pods, is not worth a rollout.
constexpr double kLeastWeight = 0.1;

// Those whose template `kubectl set resources` can change.
constexpr std::string_view kEditableKinds[] = {"Deployment", "StatefulSet", "DaemonSet",
                                               "ReplicaSet", "CronJob",     "ReplicationController"};

struct Target {
  vpa::ResourceAdvice advice;  // Its reason is a clause.
  bool proven = false;
  kube::VpaPtr vpa;  // Null unless the advice is a VPA's.
};

// One request of one container that is not what it should be.
struct RequestMismatch {
  Kind kind = Kind::OversizedRequests;
  std::string container;
  Resource resource = Resource::Cpu;
  double present = 0;
  double advised = 0;  // 0 if nothing is known of its use.
  double limit = 0;    // To set with it, if that changes.
  Target target;
};

using RequestMismatches = std::vector<RequestMismatch>;

// No container runs in no memory, so that is a figure which the source lacks.
std::optional<double> sampled_use(const ReviewSubject& subject, const std::string& container,
                                  Resource resource) {
  const auto use = subject.use.find(container);
  if (use == subject.use.end()) return std::nullopt;
  return resource == Resource::Cpu || use->second.memory > 0 ? std::optional(use->second[resource])
                                                             : std::nullopt;
}

std::optional<Target> from_advice(const std::map<std::string, vpa::Advice>& all, const std::string& container,
                                  Resource resource) {
  const auto advice = all.find(container);
  if (advice == all.end() || !advice->second.caution.empty() || !advice->second[resource])
    return std::nullopt;
  return Target{*advice->second[resource], /*proven=*/true};
}

std::optional<Target> from_vpa(const ReviewSubject& subject, const kube::VpaPtr& vpa,
                               const std::string& container, Resource resource, Time now) {
  std::optional<Target> target =
      from_advice(vpa::published_advice(subject.facts, *vpa, now).containers, container, resource);
  if (!target) return std::nullopt;
  target->vpa = vpa;
  vpa::ResourceAdvice& advice = target->advice;
  advice.reason = fmt::format("vpa/{} advises it{}{}", vpa->meta.key.name,
                              advice.reason.empty() ? "" : ", as ", advice.reason);
  // The stock recommender's floors are far above what small containers use.
  if (!vpa->rationale.unpack().contains(container))
    advice.lower = std::min(advice.lower, sampled_use(subject, container, resource).value_or(0));
  return target;
}

std::optional<Target> from_sample(const ReviewSubject& subject, const std::string& container,
                                  Resource resource) {
  const std::optional<double> used = sampled_use(subject, container, resource);
  if (!used) return std::nullopt;
  const double needed =
      std::max(*used / subject.utilization_target(container, resource), kLeastRequest[resource]);
  return Target{{.request = round_up(resource, needed * kMarginOverSample),
                 .upper = needed / kSuspectShare,
                 .reason = fmt::format("the busiest pod uses {} just now", amount_text(resource, *used))}};
}

// A VPA's advice, or else the recommender's, or else the last sample.
std::optional<Target> target_for(const ReviewSubject& subject, const std::string& container,
                                 Resource resource, Time now) {
  std::optional<Target> target = from_advice(subject.advice, container, resource);
  const auto vpa = std::ranges::find_if(
      subject.vpas, [&](const kube::VpaPtr& one) { return one->status.recommendation.contains(container); });
  // Another recommender's advice gives way to Headroom's own, unless it is being applied.
  if (vpa != subject.vpas.end() &&
      (!target || !(*vpa)->rationale.empty() || (*vpa)->spec.mode != kube::UpdateMode::Off)) {
    if (auto published = from_vpa(subject, *vpa, container, resource, now)) return published;
  }
  return target ? target : from_sample(subject, container, resource);
}

std::optional<RequestMismatch> judge(const ReviewSubject& subject, const kube::Container& container,
                                     Resource resource, Time now) {
  const std::optional<Target> target = target_for(subject, container.name, resource, now);
  RequestMismatch mismatch{Kind::MissingRequests, container.name, resource,
                           vpa::amount_in(container.requests, resource)};
  if (!target) return mismatch.present > 0 ? std::nullopt : std::optional(mismatch);
  const vpa::ResourceAdvice& advice = target->advice;
  if (mismatch.present > 0) {
    if (mismatch.present >= advice.lower && mismatch.present <= advice.upper) return std::nullopt;
    mismatch.kind = mismatch.present > advice.upper ? Kind::OversizedRequests : Kind::UndersizedRequests;
  }
  mismatch.advised = advice.request;
  mismatch.target = *target;
  const double limit = vpa::amount_in(container.limits, resource);
  const double advised_limit = std::max(advice.limit > 0 ? advice.limit : limit, advice.request);
  if (limit > 0 && advised_limit != limit) mismatch.limit = advised_limit;
  return mismatch;
}

Resources amount_of(const ReviewSubject& subject, const RequestMismatch& mismatch) {
  const double amount = std::abs(mismatch.present - mismatch.advised) * subject.totals.pods;
  return mismatch.resource == Resource::Cpu ? Resources{amount, 0} : Resources{0, amount};
}

std::string evidence_of(const ReviewSubject& subject, const RequestMismatch& mismatch) {
  const std::string_view resource = mismatch.resource == Resource::Cpu ? "CPU" : "memory";
  const std::string requests =
      mismatch.present > 0
          ? fmt::format("{} of {}", amount_text(mismatch.resource, mismatch.present), resource)
          : fmt::format("no {}", resource);
  const std::string& why = mismatch.target.advice.reason;
  const bool is_advice = mismatch.target.proven && mismatch.present > 0;
  std::string text =
      fmt::format("{} requests {}{}{}{}.", mismatch.container, requests,
                  is_advice ? " and needs " + amount_text(mismatch.resource, mismatch.advised) : "",
                  why.empty() ? "" : ": ", why);
  const double share = subject.utilization_target(mismatch.container, mismatch.resource);
  if (share == 1) return text;
  return text +
         (mismatch.present > 0
              ? fmt::format(" Its autoscaler divides by that request, so its {} target is allowed for.",
                            percent(share))
              : " Its autoscaler cannot work without one.");
}

// By container: cpu=250m,memory=1Gi.
std::map<std::string, std::string> assignments(const RequestMismatches& mismatches,
                                               double RequestMismatch::* amount) {
  std::map<std::string, std::string> lists;
  for (const RequestMismatch& mismatch : mismatches) {
    if (mismatch.*amount <= 0) continue;
    std::string& list = lists[mismatch.container];
    list += fmt::format("{}{}={}", list.empty() ? "" : ",", name_of(mismatch.resource),
                        quantity_text(mismatch.resource, mismatch.*amount));
  }
  return lists;
}

void advise_edit(const ReviewSubject& subject, const RequestMismatches& mismatches,
                 Opportunity& opportunity) {
  const auto limits = assignments(mismatches, &RequestMismatch::limit);
  std::vector<std::string> changes;
  std::vector<std::string> commands;
  for (const auto& [container, requests] : assignments(mismatches, &RequestMismatch::advised)) {
    const bool with_limits = limits.contains(container);
    changes.push_back(
        fmt::format("Set the requests of {} to {}{}{}.", container, requests,
                    with_limits ? ", and its limits to " + limits.at(container) : "",
                    subject.injected.contains(container) ? ", in the webhook that injects it" : ""));
    if (subject.injected.contains(container) || !kube::is_valid_name(container)) continue;
    commands.push_back(kubectl("set resources", subject.id,
                               fmt::format("-c {} --requests={}{}", container, requests,
                                           with_limits ? " --limits=" + limits.at(container) : "")));
  }
  std::erase(commands, "");
  opportunity.change =
      changes.empty() ? "Set resources.requests.cpu and resources.requests.memory." : join(changes, " ");
  if (std::ranges::count(kEditableKinds, subject.id.kind) > 0) opportunity.command = join(commands, "\n");
}

void advise(const ReviewSubject& subject, const RequestMismatches& mismatches, Opportunity& opportunity) {
  const bool is_managed = std::ranges::all_of(mismatches, [](const RequestMismatch& one) {
    return one.target.vpa && one.target.vpa->spec.mode != kube::UpdateMode::Off;
  });
  if (is_managed && mismatches.front().target.vpa->spec.mode == kube::UpdateMode::Initial) {
    opportunity.change =
        "Restart it, since its VPA sizes only new pods. A cut takes two restarts for each halving: one for "
        "the canary, and one for the rest.";
    if (subject.id.kind == "Deployment" || subject.id.kind == "StatefulSet" || subject.id.kind == "DaemonSet")
      opportunity.command = kubectl("rollout restart", subject.id, "");
  } else if (is_managed) {
    opportunity.change =
        fmt::format("Its VPA is to apply this; `headroom explain vpa/{} -n {}` tells what it waits for.",
                    mismatches.front().target.vpa->meta.key.name, subject.id.ns);
  } else if (!opportunity.proven && opportunity.frees()) {
    opportunity.change = !subject.vpas.empty()
                             ? "Do not cut yet: its VPA has not seen a whole day."
                             : "Do not cut on one sample. Give --prometheus a day of its usage, or watch it "
                               "with a VerticalPodAutoscaler that has updateMode: \"Off\".";
  } else {
    advise_edit(subject, mismatches, opportunity);
    if (!opportunity.proven) opportunity.change += " That is only a start: check it against a day of usage.";
  }
}

}  // namespace

void review_requests(const ReviewSubject& subject, Time now, std::vector<Opportunity>& found) {
  // An offline pod's own requests are zero on purpose.
  if (subject.totals.pods == 0 || subject.totals.borrowed != Resources() || subject.opted_out) return;
  std::map<std::pair<Kind, bool>, RequestMismatches> groups;
  const kube::PodShape& shape = subject.facts.pod;
  for (const kube::Container* container : kube::lasting_containers(shape)) {
    for (const Resource resource : kResources) {
      // Where the pod has a request of its own, its containers' take no room.
      if (shape.pod_requests.contains(name_of(resource))) continue;
      std::optional<RequestMismatch> mismatch = judge(subject, *container, resource, now);
      if (mismatch && (mismatch->kind == Kind::MissingRequests ||
                       weight_of(amount_of(subject, *mismatch)) >= kLeastWeight))
        groups[{mismatch->kind, mismatch->target.proven}].push_back(std::move(*mismatch));
    }
  }
  for (const auto& [group, mismatches] : groups) {
    Opportunity opportunity{.kind = group.first, .subject = subject.id, .proven = group.second};
    std::vector<std::string> evidence{fmt::format("It has {}.", counted(subject.totals.pods, "pod"))};
    for (const RequestMismatch& mismatch : mismatches) {
      opportunity.amount += amount_of(subject, mismatch);
      evidence.push_back("Container " + evidence_of(subject, mismatch));
    }
    opportunity.evidence = join(evidence, " ");
    advise(subject, mismatches, opportunity);
    found.push_back(std::move(opportunity));
  }
}

}  // namespace headroom::insight
