#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/placement/evaluation/evaluation.h"

namespace headroom::placement {

constexpr const char* kPreemptedReason = "PreemptionByScheduler";

// For each budget, the disruptions that have begun and that it does not show yet.
using BudgetCharges = std::map<kube::ObjectKey, int>;

struct Preemption {
  std::optional<NodeId> node;
  // The most important first. None if pods that are leaving make the room.
  std::vector<kube::PodPtr> victims;
  int budget_violations = 0;

  std::string why_not;        // In stock's words, if there is no node.
  bool keep_waiting = false;  // It keeps its nomination: its victims are leaving, or a node is only busy.
};

// For a pod that fits nowhere: the node where the fewest and least important pods must go for it to fit.
// Every node is tried, and nothing is changed.
Preemption plan_preemption(Evaluation& evaluation, std::optional<NodeId> nominated,
                           const BudgetCharges& charges);

}  // namespace headroom::placement
