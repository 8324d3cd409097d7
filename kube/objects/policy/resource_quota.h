#pragma once

// kube/objects/policy/ has the kinds by which a cluster bounds its pods: quotas, limit ranges, disruption
// budgets and priority classes.

#include "kube/objects/api_resource.h"
#include "kube/objects/requirements.h"

namespace headroom::kube {

inline const ApiResource kResourceQuotas{"", "v1", "resourcequotas", "ResourceQuota"};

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

ResourceQuota decode_resource_quota(JsonView object);

}  // namespace headroom::kube
