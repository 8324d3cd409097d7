#include "insight/opportunities/sizing.h"

#include <algorithm>

#include "base/wording.h"
#include "vpa/decision/amounts.h"

namespace headroom::insight {
namespace {

using Kind = Opportunity::Kind;
using vpa::amount_in;
using vpa::Resource;

// One sample hints at waste only if the busiest pod needs less than this share of its request.
constexpr double kSuspectShare = 0.5;
constexpr double kMarginOverSample = 1.25;
constexpr vpa::PerResource<double> kLeastRequest{0.01, 32 * vpa::kMebibyte};

// A request from `lower` to `upper` is close enough.
struct Target {
  double request = 0;
  double lower = 0;
  double upper = 0;
  bool proven = false;
  bool by_vpa = false;
  std::string why;
};

// No container runs in no memory, so that is a figure which the source lacks.
std::optional<double> sampled_use(const Subject& subject, const std::string& container, Resource resource) {
  const auto use = subject.use.find(container);
  if (use == subject.use.end()) return std::nullopt;
  const Load& highest = use->second.highest;
  if (resource == Resource::Cpu) return highest.cores;
  return highest.bytes > 0 ? std::optional(highest.bytes) : std::nullopt;
}

std::optional<Target> from_vpa(const Subject& subject, const std::string& container, Resource resource,
                               Time now) {
  if (!subject.vpa || !subject.vpa->status.recommendation.contains(container)) return std::nullopt;
  const kube::VerticalAutoscaler& autoscaler = *subject.vpa;
  const kube::ContainerRecommendation& advice = autoscaler.status.recommendation.at(container);
  Target target{amount_in(advice.target, resource),
                amount_in(advice.lower_bound, resource),
                amount_in(advice.upper_bound, resource),
                true,
                true,
                fmt::format("vpa/{} advises it", autoscaler.meta.key.name)};
  if (target.request <= 0) return std::nullopt;
  target.upper = std::max(target.upper, target.request);

  if (const auto rationale = autoscaler.rationale.find(container); rationale != autoscaler.rationale.end()) {
    const auto reason = rationale->second.reasons.find(std::string(name_of(resource)));
    if (reason != rationale->second.reasons.end())
      target.why = fmt::format("{}, as {}", target.why, reason->second);
    return rationale->second.caution.empty() ? std::optional(target) : std::nullopt;
  }
  // The stock recommender knows nothing of HPAs, and its floors are far above what small containers use.
  const kube::Condition* doubt = autoscaler.status.condition("LowConfidence");
  if (now - autoscaler.meta.created < 24h || (doubt != nullptr && doubt->status == "True"))
    return std::nullopt;
  if (const double share = subject.utilization_target(container, resource); share < 1) {
    target.request = vpa::round_up(resource, target.request / share);
    target.upper /= share;
    target.why = fmt::format("vpa/{} advises {} of that", autoscaler.meta.key.name, percent(share));
  }
  target.lower = std::min(target.lower, sampled_use(subject, container, resource).value_or(0));
  return target;
}

std::optional<Target> from_history(const Subject& subject, const std::string& container, Resource resource) {
  const auto advice = subject.advice.find(container);
  if (advice == subject.advice.end() || !advice->second.caution.empty()) return std::nullopt;
  const std::optional<vpa::ResourceAdvice>& part = advice->second[resource];
  if (!part) return std::nullopt;
  return Target{part->request, part->lower, part->upper, true, false, part->reason};
}

std::optional<Target> from_sample(const Subject& subject, const std::string& container, Resource resource) {
  const std::optional<double> used = sampled_use(subject, container, resource);
  if (!used) return std::nullopt;
  const double needed =
      std::max(*used / subject.utilization_target(container, resource), kLeastRequest[resource]);
  return Target{.request = vpa::round_up(resource, needed * kMarginOverSample),
                .upper = needed / kSuspectShare,
                .why = fmt::format("the busiest pod uses {} just now", amount_text(resource, *used))};
}

std::optional<Missize> judge(const Subject& subject, const kube::Container& container, Resource resource,
                             Time now) {
  std::optional<Target> target = from_vpa(subject, container.name, resource, now);
  if (!target) target = from_history(subject, container.name, resource);
  if (!target) target = from_sample(subject, container.name, resource);

  Missize missize{Kind::MissingRequests, container.name, resource, amount_in(container.requests, resource)};
  if (missize.present > 0) {
    if (!target || (missize.present >= target->lower && missize.present <= target->upper))
      return std::nullopt;
    missize.kind = missize.present > target->upper ? Kind::OversizedRequests : Kind::UndersizedRequests;
  }
  if (!target) return missize;
  missize.advised = target->request;
  missize.proven = target->proven;
  missize.by_vpa = target->by_vpa;
  missize.why = target->why;
  if (const double limit = amount_in(container.limits, resource); limit > 0 && limit < target->request)
    missize.limit = vpa::round_up(
        resource, missize.present > 0 ? target->request * limit / missize.present : target->request);
  return missize;
}

}  // namespace

std::vector<Missize> missizes_of(const Subject& subject, Time now) {
  std::vector<Missize> missizes;
  const kube::PodShape shape = kube::running_shape(*subject.pod);
  for (const kube::Container* container : kube::lasting_containers(shape)) {
    for (const Resource resource : vpa::kResources) {
      // Where the pod has a request of its own, its containers' take no room.
      if (shape.pod_requests.contains(name_of(resource))) continue;
      if (auto missize = judge(subject, *container, resource, now)) missizes.push_back(std::move(*missize));
    }
  }
  return missizes;
}

}  // namespace headroom::insight
