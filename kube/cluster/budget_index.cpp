#include "kube/cluster/budget_index.h"

#include <algorithm>
#include <string_view>

namespace headroom::kube {
namespace {

// With no label, it stands for the budgets that require none.
size_t budget_tag(std::string_view ns, std::string_view key = "", std::string_view value = "") {
  const std::hash<std::string_view> hash;
  return (((hash(ns) * 31) + hash(key)) * 31) + hash(value);
}

}  // namespace

BudgetIndex::BudgetIndex(Store<DisruptionBudget>& budgets) {
  budgets.observe([this](const Ptr& before, const Ptr& after) {
    if (before && before->selector) remove(before);
    if (after && after->selector) add(after);
  });
}

// The budgets of one release often share all labels but one.
BudgetIndex::Tags BudgetIndex::rarest_tags(const DisruptionBudget& budget) const {
  Tags rarest{budget_tag(budget.meta.key.ns)};
  size_t fewest = SIZE_MAX;
  for (const Requirement& requirement : budget.selector->requirements()) {
    if (requirement.op != Requirement::Operator::In) continue;
    Tags tags;
    size_t others = 0;
    for (const std::string& value : requirement.values) {
      tags.push_back(budget_tag(budget.meta.key.ns, requirement.key, value));
      if (const auto filed = by_tag_.find(tags.back()); filed != by_tag_.end())
        others += filed->second.size();
    }
    if (others >= fewest) continue;
    fewest = others;
    rarest = std::move(tags);
  }
  return rarest;
}

void BudgetIndex::add(const Ptr& budget) {
  const Tags& tags = tags_[budget] = rarest_tags(*budget);
  for (const size_t tag : tags) by_tag_[tag].push_back(budget);
}

void BudgetIndex::remove(const Ptr& budget) {
  for (const size_t tag : tags_[budget]) {
    std::erase(by_tag_[tag], budget);
    if (by_tag_[tag].empty()) by_tag_.erase(tag);
  }
  tags_.erase(budget);
}

std::vector<BudgetIndex::Ptr> BudgetIndex::covering(const ObjectMeta& pod) const {
  std::vector<Ptr> found;
  const auto look_under = [&](size_t tag) {
    const auto filed = by_tag_.find(tag);
    if (filed == by_tag_.end()) return;
    for (const Ptr& budget : filed->second) {
      if (budget->covers(pod)) found.push_back(budget);
    }
  };
  look_under(budget_tag(pod.key.ns));
  for (const auto& [key, value] : *pod.labels) look_under(budget_tag(pod.key.ns, key, value));
  std::ranges::sort(found, [](const Ptr& a, const Ptr& b) { return a->meta.key.name < b->meta.key.name; });
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

}  // namespace headroom::kube
