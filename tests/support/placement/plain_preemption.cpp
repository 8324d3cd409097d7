#include <algorithm>

#include "tests/support/placement/plain.h"

namespace headroom::test::plain {
namespace {

Time start_of(const kube::Pod* pod) {
  return pod->started.value_or(Time::max());
}

void sort_by_importance(std::vector<const kube::Pod*>& pods) {
  std::ranges::sort(pods, {}, [](const kube::Pod* pod) {
    return std::tuple(-pod->shape->priority, pod->meta.deleting, start_of(pod), pod->meta.key);
  });
}

int64_t sum_of_priorities(const Eviction& eviction) {
  int64_t sum = 0;
  for (const kube::Pod* victim : eviction.victims) sum += victim->shape->priority + (int64_t{1} << 31U);
  return sum;
}

}  // namespace

std::optional<Eviction> eviction_from(const Scene& scene, const kube::Node& node) {
  if (!verdict(scene, node).curable) return std::nullopt;
  Scene trial = scene;
  std::vector<const kube::Pod*> lower;
  std::erase_if(trial.placed, [&](const Placed& one) {
    const bool goes = one.node == &node && one.pod->shape->priority < scene.pod.shape->priority;
    if (goes) lower.push_back(one.pod);
    return goes;
  });
  if (lower.empty() || !verdict(trial, node).reasons.empty()) return std::nullopt;

  sort_by_importance(lower);
  std::map<kube::ObjectKey, int> spent;
  std::multimap<bool, const kube::Pod*, std::greater<>> by_violation;
  for (const kube::Pod* pod : lower) {
    bool violates = false;
    for (const auto& [key, budget] : scene.cluster.disruption_budgets.all())
      violates |=
          !pod->meta.deleting && budget->covers(pod->meta) && ++spent[key] > budget->disruptions_allowed;
    by_violation.emplace(violates, pod);
  }
  Eviction eviction;
  for (const auto& [violates, pod] : by_violation) {
    trial.placed.push_back({pod, &node});
    if (verdict(trial, node).reasons.empty()) continue;
    trial.placed.pop_back();
    eviction.victims.push_back(pod);
    eviction.violations += violates ? 1 : 0;
  }
  sort_by_importance(eviction.victims);
  return eviction;
}

bool is_better(const Eviction& a, const Eviction& b) {
  if (a.violations != b.violations) return a.violations < b.violations;
  const kube::Pod* a_top = a.victims.at(0);
  const kube::Pod* b_top = b.victims.at(0);
  if (a_top->shape->priority != b_top->shape->priority)
    return a_top->shape->priority < b_top->shape->priority;
  if (sum_of_priorities(a) != sum_of_priorities(b)) return sum_of_priorities(a) < sum_of_priorities(b);
  if (a.victims.size() != b.victims.size()) return a.victims.size() < b.victims.size();
  return start_of(a_top) > start_of(b_top);
}

}  // namespace headroom::test::plain
