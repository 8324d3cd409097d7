#pragma once

#include "kube/objects/api_resource.h"
#include "kube/objects/requirements.h"

namespace headroom::kube {

inline const ApiResource kResourceQuotas{"", "v1", "resourcequotas", "ResourceQuota"};

// Only its CPU and memory, lent or not, and its count of pods.
struct ResourceQuota {
  ObjectMeta meta;
  Requirements left;  // Never negative.
  Selector scopes;

  // For a pod that has requests and no deadline.
  bool covers(const PodShape& pod) const;
};

ResourceQuota decode_resource_quota(JsonView object);

}  // namespace headroom::kube
