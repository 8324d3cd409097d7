#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/placement/evaluation/evaluation.h"

namespace headroom::placement {

constexpr const char* kPreemptedReason = "PreemptionByScheduler";

// Preemptions that have been decided, and that the caches may not show yet.
struct PendingVictims {
  std::set<std::string> uids;
  std::map<kube::ObjectKey, int> by_budget;

  bool is_leaving(const kube::Pod& pod) const;
};

struct Preemption {
  std::optional<NodeId> node;
  // The most important first. None if pods that are leaving make the room.
  std::vector<kube::PodPtr> victims;
  int budget_violations = 0;

  std::string why_not;        // In stock's words, if there is no node.
  bool keep_waiting = false;  // It keeps its nomination: its victims are leaving, or a node is only busy.
};

// The budgets that a pod's going counts against.
std::vector<const kube::DisruptionBudget*> budgets_of(const kube::Cluster& cluster, const kube::Pod& pod);

// For a pod that fits nowhere: the node where the fewest and least important pods must go for it to fit.
// Every node is tried, and nothing is changed.
Preemption plan_preemption(Evaluation& evaluation, std::optional<NodeId> nominated,
                           const PendingVictims& pending);

}  // namespace headroom::placement
