#include "kube/objects/resource_quota.h"

#include <algorithm>

#include "kube/objects/enum_names.h"
#include "kube/objects/lending.h"

namespace headroom::kube {
namespace {

constexpr EnumNames<Requirement::Operator, 4> kOperators{{"In", "NotIn", "Exists", "DoesNotExist"}};

Selector decode_scopes(JsonView spec) {
  std::vector<Requirement> scopes = spec["scopeSelector"]["matchExpressions"].each([](JsonView json) {
    Requirement scope{json["scopeName"].string(), kOperators.decode(json["operator"]),
                      json["values"].strings()};
    std::ranges::sort(scope.values);
    return scope;
  });
  for (const std::string& name : spec["scopes"].strings())
    scopes.push_back({name, Requirement::Operator::Exists});
  return Selector(std::move(scopes));
}

}  // namespace

bool ResourceQuota::covers(const PodShape& pod) const {
  Labels traits{{"NotBestEffort", ""}, {"NotTerminating", ""}};
  if (!pod.priority_class.empty()) traits["PriorityClass"] = pod.priority_class;
  return scopes.matches(traits);
}

ResourceQuota decode_resource_quota(JsonView object) {
  ResourceQuota quota{.meta = decode_meta(object), .scopes = decode_scopes(object["spec"])};
  const ResourceList hard = decode_resources(object["status"]["hard"]);
  const ResourceList used = decode_resources(object["status"]["used"]);
  const auto take = [&](const std::string& name, const std::string& resource, ResourceList& into) {
    const std::optional<Quantity> most = amount_of(hard, name);
    if (!most) return;
    const int64_t spent = amount_of(used, name).value_or(Quantity()).milli();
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
