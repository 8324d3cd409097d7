#include "kube/objects/policy.h"

#include <algorithm>

#include "kube/objects/enum_names.h"
#include "kube/objects/lending.h"

namespace headroom::kube {
namespace {

constexpr EnumNames<Requirement::Operator, 4> kScopeOperators{{"In", "NotIn", "Exists", "DoesNotExist"}};

Selector decode_scopes(JsonView spec) {
  std::vector<Requirement> scopes = spec["scopeSelector"]["matchExpressions"].each([](JsonView json) {
    return Requirement{json["scopeName"].string(), kScopeOperators.decode(json["operator"]),
                       json["values"].strings()};
  });
  for (const std::string& name : spec["scopes"].strings())
    scopes.push_back({name, Requirement::Operator::Exists});
  return Selector(std::move(scopes));
}

bool reaches_other_namespaces(const Affinity<PodAffinityTerm>& affinity) {
  const auto reaches = [](const PodAffinityTerm& term) {
    return !term.namespaces.empty() || term.namespace_selector;
  };
  return std::ranges::any_of(affinity.required, reaches) || std::ranges::any_of(affinity.preferred, reaches);
}

Labels scopes_of(const PodShape& pod, bool best_effort) {
  Labels scopes{{best_effort ? "BestEffort" : "NotBestEffort", ""},
                {pod.has_deadline ? "Terminating" : "NotTerminating", ""}};
  if (!pod.priority_class.empty()) scopes["PriorityClass"] = pod.priority_class;
  if (reaches_other_namespaces(pod.constraints.pod_affinity) ||
      reaches_other_namespaces(pod.constraints.pod_anti_affinity))
    scopes["CrossNamespacePodAffinity"] = "";
  return scopes;
}

Requirements with_overhead(const PodShape& pod) {
  Requirements asked = total_requirements(pod);
  add_to(asked.requests, pod.overhead);
  for (auto& [resource, limit] : asked.limits) limit += amount_or_zero(pod.overhead, resource);
  return asked;
}

// What one pod adds to the use of a quota's bound. A bare resource name bounds requests.
Quantity charge_to(std::string_view bound, const Requirements& pod) {
  constexpr std::string_view kRequests = "requests.";
  constexpr std::string_view kLimits = "limits.";
  if (bound == "pods" || bound == "count/pods") return Quantity::from_milli(1000);
  if (bound == "limits.cpu" || bound == "limits.memory" || bound == "limits.ephemeral-storage")
    return amount_or_zero(pod.limits, bound.substr(kLimits.size()));
  // The API server accepts nvidia.com/gpu and limits.nvidia.com/gpu as bounds, but charges nothing to them.
  if (!bound.starts_with(kRequests) && bound.find('/') != std::string_view::npos) return {};
  if (bound.starts_with(kRequests)) bound.remove_prefix(kRequests.size());
  return amount_or_zero(pod.requests, bound);
}

std::string crossing(std::string_view resource, std::string_view what, Quantity amount, std::string_view side,
                     Quantity bound) {
  return fmt::format("the {} {} of {} is {} of {}", resource, what, human_amount(resource, amount), side,
                     human_amount(resource, bound));
}

}  // namespace

bool ResourceQuota::covers(const PodShape& pod) const {
  return scopes.matches(scopes_of(pod, pod.pod_requests.empty() && qos_class(pod) == QosClass::BestEffort));
}

bool ResourceQuota::covers_once_sized(const PodShape& pod) const {
  return scopes.matches(scopes_of(pod, /*best_effort=*/false));
}

std::optional<Allowance> allowance_of(const ResourceQuota& quota, const PodShape& pod) {
  if (!quota.covers(pod)) return std::nullopt;
  const Requirements asked = with_overhead(pod);
  std::optional<Allowance> least;
  for (const auto& [bound, most] : quota.hard) {
    const int64_t each = charge_to(bound, asked).milli();
    if (each <= 0) continue;
    const int64_t spent = std::max<int64_t>(amount_or_zero(quota.used, bound).milli(), 0);
    const int64_t pods = (std::max(most.milli(), spent) - spent) / each;
    if (!least || pods < least->pods) least = {pods, bound};
  }
  return least;
}

void charge(ResourceQuota& quota, const PodShape& pod) {
  if (!quota.covers(pod)) return;
  const Requirements asked = with_overhead(pod);
  for (const auto& [bound, most] : quota.hard) quota.used[bound] += charge_to(bound, asked);
}

std::optional<std::string> over_quota(const Requirements& total, const Requirements& left) {
  for (const auto& [what, side] :
       {std::pair("request", &Requirements::requests), std::pair("limit", &Requirements::limits)}) {
    for (const auto& [resource, most] : left.*side) {
      const Quantity asked = amount_of(total.*side, resource).value_or(most);
      if (asked <= most) continue;
      return fmt::format("the pod's {} {} of {} is above the {} that a ResourceQuota leaves it", resource,
                         what, human_amount(resource, asked), human_amount(resource, most));
    }
  }
  return std::nullopt;
}

ResourceQuota decode_resource_quota(JsonView object) {
  // A manifest has no status yet.
  const JsonView enforced = object["status"]["hard"];
  ResourceQuota quota{.meta = decode_meta(object),
                      .scopes = decode_scopes(object["spec"]),
                      .hard = decode_resources(enforced ? enforced : object["spec"]["hard"]),
                      .used = decode_resources(object["status"]["used"])};
  const auto take = [&](const std::string& name, const std::string& resource, ResourceList& into) {
    const std::optional<Quantity> most = amount_of(quota.hard, name);
    if (!most) return;
    const int64_t spent = amount_or_zero(quota.used, name).milli();
    const Quantity left = Quantity::from_milli(std::max<int64_t>(most->milli() - spent, 0));
    into[resource] = std::min(left, amount_of(into, resource).value_or(left));
  };
  for (const std::string resource : {"cpu", "memory"}) {
    take(resource, resource, quota.left.requests);
    take("requests." + resource, resource, quota.left.requests);
    take("limits." + resource, resource, quota.left.limits);
  }
  for (const std::string_view lent : {kLentCpu, kLentMemory})
    take(fmt::format("requests.{}", lent), std::string(lent), quota.left.requests);
  for (const char* name : {"pods", "count/pods"}) take(name, "pods", quota.left.requests);
  return quota;
}

std::optional<std::string> LimitRange::Rule::objection_to(const Requirements& asked) const {
  for (const auto& [resource, least] : min) {
    const auto request = amount_of(asked.requests, resource);
    const Quantity limit = amount_of(asked.limits, resource).value_or(least);
    if (!request) return fmt::format("a {} request is required by the minimum", resource);
    if (*request < least) return crossing(resource, "request", *request, "below the minimum", least);
    if (limit < least) return crossing(resource, "limit", limit, "below the minimum", least);
  }
  for (const auto& [resource, most] : max) {
    const auto limit = amount_of(asked.limits, resource);
    const Quantity request = amount_of(asked.requests, resource).value_or(most);
    if (!limit) return fmt::format("a {} limit is required by the maximum", resource);
    if (*limit > most) return crossing(resource, "limit", *limit, "above the maximum", most);
    if (request > most) return crossing(resource, "request", request, "above the maximum", most);
  }
  for (const auto& [resource, most] : max_ratio) {
    const auto request = static_cast<double>(amount_or_zero(asked.requests, resource).milli());
    const auto limit = static_cast<double>(amount_or_zero(asked.limits, resource).milli());
    if (request == 0 || limit == 0) {
      return fmt::format("a {} request and limit are required by the maxLimitRequestRatio", resource);
    }
    if (limit / request * 1000 > static_cast<double>(most.milli())) {
      return fmt::format("the {} limit is {:.4g} times the request, above the maxLimitRequestRatio of {:g}",
                         resource, limit / request, most.approximate());
    }
  }
  return std::nullopt;
}

LimitRange::Rule decode_limit_rule(JsonView json) {
  return {.min = decode_resources(json["min"]),
          .max = decode_resources(json["max"]),
          .max_ratio = decode_resources(json["maxLimitRequestRatio"]),
          .defaults = {decode_resources(json["defaultRequest"]), decode_resources(json["default"])}};
}

LimitRange decode_limit_range(JsonView object) {
  LimitRange range{.meta = decode_meta(object)};
  for (const JsonView json : object["spec"]["limits"].items()) {
    if (json["type"].view() == "Container") range.container = decode_limit_rule(json);
    if (json["type"].view() == "Pod") range.pod = decode_limit_rule(json);
  }
  // A default that is not given is the maximum, and a default request is the default or else the minimum.
  auto& [requests, limits] = range.container.defaults;
  limits.merge(range.container.max);
  requests.merge(limits);
  requests.merge(range.container.min);
  return range;
}

std::optional<std::string> objection_of(const LimitRange& range,
                                        const std::vector<const Container*>& containers,
                                        const Requirements& total) {
  const std::string& name = range.meta.key.name;
  for (const Container* container : containers) {
    if (const auto objection = range.container.objection_to({container->requests, container->limits}))
      return fmt::format("for {}, {} in LimitRange {}", container->name, *objection, name);
  }
  if (const auto objection = range.pod.objection_to(total))
    return fmt::format("for the whole pod, {} in LimitRange {}", *objection, name);
  return std::nullopt;
}

DisruptionBudget decode_disruption_budget(JsonView object) {
  DisruptionBudget budget{.meta = decode_meta(object),
                          .disruptions_allowed = object["status"]["disruptionsAllowed"].int32()};
  if (const JsonView selector = object["spec"]["selector"]) budget.selector = decode_label_selector(selector);
  for (const auto& [pod, since] : object["status"]["disruptedPods"].fields())
    budget.disrupted_pods.emplace(pod);
  return budget;
}

PriorityClass decode_priority_class(JsonView object) {
  return {decode_meta(object), object["value"].int32(), object["preemptionPolicy"].view() != "Never",
          object["globalDefault"].boolean()};
}

}  // namespace headroom::kube
