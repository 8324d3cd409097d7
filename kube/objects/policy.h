#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "kube/objects/api_resource.h"
#include "kube/objects/requirements.h"

// The kinds by which a cluster bounds its pods.
namespace headroom::kube {

inline const ApiResource kResourceQuotas{"", "v1", "resourcequotas", "ResourceQuota"};
inline const ApiResource kLimitRanges{"", "v1", "limitranges", "LimitRange"};
inline const ApiResource kDisruptionBudgets{"policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget"};
inline const ApiResource kPriorityClasses{"scheduling.k8s.io", "v1", "priorityclasses", "PriorityClass"};

struct ResourceQuota {
  ObjectMeta meta;
  Requirements left;  // Of CPU and memory, lent or not, and of pods. Never negative.
  Selector scopes;
  ResourceList hard;  // These two by the quota's own names, such as requests.nvidia.com/gpu.
  ResourceList used;

  bool covers(const PodShape& pod) const;
  // A BestEffort pod stops being so when it gets requests.
  bool covers_once_sized(const PodShape& pod) const;
};

// How many more pods of one shape a quota admits, and which of its bounds is reached first.
struct Allowance {
  int64_t pods = 0;
  std::string bound;  // Such as requests.cpu.
};

// Nothing if the quota sets such pods no bound.
std::optional<Allowance> allowance_of(const ResourceQuota& quota, const PodShape& pod);

// Adds a new pod to `used`, as the API server would.
void charge(ResourceQuota& quota, const PodShape& pod);

// Why the API server would refuse a pod, or nothing. `total` is its total_requirements, and `left` is what
// quotas leave it.
std::optional<std::string> over_quota(const Requirements& total, const Requirements& left);

struct LimitRange {
  struct Rule {
    ResourceList min;
    ResourceList max;
    ResourceList max_ratio;  // Of limit to request.
    Requirements defaults;

    // Why the requirements break this rule, or nothing if they keep it.
    std::optional<std::string> objection_to(const Requirements& asked) const;
  };

  ObjectMeta meta;
  Rule container;
  Rule pod;
};

// Why the API server would refuse a pod for its size, or nothing. `total` is its total_requirements.
std::optional<std::string> objection_of(const LimitRange& range,
                                        const std::vector<const Container*>& containers,
                                        const Requirements& total);

struct DisruptionBudget {
  ObjectMeta meta;
  std::optional<Selector> selector;  // With none, it covers no pod.
  int32_t disruptions_allowed = 0;
  std::set<std::string> disrupted_pods;  // Evicted, and already taken off that number.

  bool covers(const ObjectMeta& pod) const {
    return pod.key.ns == meta.key.ns && selector && selector->matches(*pod.labels);
  }
};

struct PriorityClass {
  ObjectMeta meta;
  int32_t value = 0;
  bool may_preempt = true;
  bool is_default = false;
};

ResourceQuota decode_resource_quota(JsonView object);
LimitRange::Rule decode_limit_rule(JsonView json);  // One item of spec.limits, as it is written.
LimitRange decode_limit_range(JsonView object);     // With the API server's defaults.
DisruptionBudget decode_disruption_budget(JsonView object);
PriorityClass decode_priority_class(JsonView object);

}  // namespace headroom::kube
