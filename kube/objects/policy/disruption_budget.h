#pragma once

#include <optional>
#include <set>
#include <string>

#include "kube/objects/api_resource.h"

namespace headroom::kube {

struct DisruptionBudget {
  ObjectMeta meta;
  std::optional<Selector> selector;  // With none, it covers no pod.
  int32_t disruptions_allowed = 0;
  std::set<std::string> disrupted_pods;  // Evicted, and already taken off that number.

  bool covers(const ObjectMeta& pod) const {
    return pod.key.ns == meta.key.ns && selector && selector->matches(*pod.labels);
  }
};

inline const ApiResource kDisruptionBudgets{"policy", "v1", "poddisruptionbudgets", "PodDisruptionBudget"};

inline DisruptionBudget decode_disruption_budget(JsonView object) {
  DisruptionBudget budget{.meta = decode_meta(object),
                          .disruptions_allowed = object["status"]["disruptionsAllowed"].int32()};
  if (const JsonView selector = object["spec"]["selector"]) budget.selector = decode_label_selector(selector);
  for (const auto& [pod, since] : object["status"]["disruptedPods"].fields())
    budget.disrupted_pods.emplace(pod);
  return budget;
}

}  // namespace headroom::kube
