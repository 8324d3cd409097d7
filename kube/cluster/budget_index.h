#pragma once

#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "kube/objects/policy.h"
#include "kube/store.h"

namespace headroom::kube {

// Finds a pod's disruption budgets without trying all of its namespace's. Each budget is filed under a label
// that it requires.
class BudgetIndex {
 public:
  using Ptr = std::shared_ptr<const DisruptionBudget>;

  explicit BudgetIndex(Store<DisruptionBudget>& budgets);
  BudgetIndex(const BudgetIndex&) = delete;
  BudgetIndex& operator=(const BudgetIndex&) = delete;

  // In order of name.
  std::vector<Ptr> covering(const ObjectMeta& pod) const;

 private:
  using Tags = std::vector<size_t>;

  Tags rarest_tags(const DisruptionBudget& budget) const;
  void add(const Ptr& budget);
  void remove(const Ptr& budget);

  std::unordered_map<size_t, std::vector<Ptr>> by_tag_;
  std::map<Ptr, Tags> tags_;
};

}  // namespace headroom::kube
