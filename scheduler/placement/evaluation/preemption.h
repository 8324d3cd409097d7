#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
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

// The same, for a caller that must not wait for all nodes at once. The cluster may change between its parts,
// so the victims are chosen anew on the best node, and it starts again, twice at most, if that node has
// become worse.
class PreemptionSearch {
 public:
  using BudgetsByClass = std::unordered_map<PodClassPtr, std::vector<kube::BudgetIndex::Ptr>>;

  // Nothing if there is more to do. `must_pause` is asked after each node.
  std::optional<Preemption> advance(Evaluation& evaluation, std::optional<NodeId> nominated,
                                    const BudgetCharges& charges, const std::function<bool()>& must_pause);

 private:
  std::optional<Preemption> confirm_best(Evaluation& evaluation, const BudgetCharges& charges);
  Preemption give_up(Evaluation& evaluation);

  std::optional<uint64_t> first_version_;  // Of the snapshot.
  NodeId next_ = 0;
  size_t tried_ = 0;
  int restarts_ = 0;
  std::optional<Preemption> best_;
  Reasons reasons_;
  BudgetsByClass budgets_;
};

}  // namespace headroom::placement
