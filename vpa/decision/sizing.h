#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/limit_range.h"
#include "kube/objects/vertical_autoscaler.h"

namespace headroom::vpa {

// What the API server holds a pod to.
struct Rules {
  std::vector<std::shared_ptr<const kube::LimitRange>> limit_ranges;
  kube::Requirements quota;  // The most that the whole pod may grow to.
};

// Why the API server would refuse the pod, if it would.
std::optional<std::string> objection_to(const kube::PodShape& pod, const Rules& rules);

// The pod with each request as near to its target as its policy and the rules allow, and each limit in its
// old ratio to the request. Sizing the result again changes nothing, so the updater never replaces a pod that
// the webhook sized. A pod with pod-level resources is left alone.
kube::PodShape size_pod(const kube::PodShape& pod, const kube::VerticalSpec& spec,
                        const kube::Recommendation& recommendation, const Rules& rules = {});

// "app: cpu 1 to 250m, memory 1Gi to 300Mi"
std::string describe_change(const kube::PodShape& from, const kube::PodShape& to);

}  // namespace headroom::vpa
