#pragma once

#include "colocation/classes.h"
#include "kube/objects/limit_range.h"
#include "kube/objects/resource_quota.h"
#include "scheduler/placement/planner.h"

namespace headroom::colocation {

// What the API server holds a new pod against.
struct AdmissionRules {
  kube::Store<kube::PriorityClass> classes;
  kube::Store<kube::LimitRange> limit_ranges;
  kube::Store<kube::ResourceQuota> quotas;
};

// What its class makes of a new pod, or why it must stay as it is. An unmarked pod comes back unchanged.
Result<kube::PodShape> admit(const kube::Pod& pod, const Config& config, const AdmissionRules& rules,
                             placement::Planner& planner);

}  // namespace headroom::colocation
