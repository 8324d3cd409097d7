#include "kube/objects/policy/resource_quota.h"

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

}  // namespace headroom::kube
