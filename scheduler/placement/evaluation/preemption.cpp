#include "scheduler/placement/evaluation/preemption.h"

#include <algorithm>
#include <tuple>

namespace headroom::placement {
namespace {

using Budgets = std::vector<const kube::DisruptionBudget*>;

// A node that is only busy may still have the least important victims.
constexpr Evaluation::When kShortly = Evaluation::When::Shortly;

// One that has not started counts as the youngest.
Time start_of(const kube::Pod& pod) {
  return pod.started.value_or(Time::max());
}

bool is_more_important(const PodInfo& a, const PodInfo& b) {
  if (a.priority() != b.priority()) return a.priority() > b.priority();
  if (a.pod_class->deleting != b.pod_class->deleting) return b.pod_class->deleting;
  const Time a_start = start_of(*a.pod);
  const Time b_start = start_of(*b.pod);
  return a_start != b_start ? a_start < b_start : a.pod->meta.key < b.pod->meta.key;
}

// The less, the better, in stock's order: budget violations, the top priority, the sum of priorities, the
// number of victims, and how long the top one has run.
using Cost = std::tuple<int, int64_t, int64_t, size_t, int64_t>;

Cost cost_of(const Preemption& plan) {
  if (plan.victims.empty()) return {0, INT64_MIN, 0, 0, 0};
  int64_t sum = 0;
  for (const kube::PodPtr& victim : plan.victims) sum += int64_t{victim->shape->priority} - INT32_MIN;
  const kube::Pod& top = *plan.victims.front();
  return {plan.budget_violations, top.shape->priority, sum, plan.victims.size(),
          -start_of(top).time_since_epoch().count()};
}

class Search {
 public:
  Search(Evaluation& evaluation, const PendingVictims& pending)
      : evaluation_(evaluation), snapshot_(evaluation.candidate().snapshot), pending_(pending) {}

  // Takes off every pod of lower priority, and then puts back all that it can, the most important first.
  std::optional<Preemption> try_node(NodeId node) {
    std::vector<PodInfo> lifted = lift_lower_priorities(node);
    if (lifted.empty()) {
      count_reason(reasons, "No preemption victims found for incoming pod");
      return std::nullopt;
    }
    std::optional<Preemption> plan;
    if (evaluation_.first_to_refuse(node, &refusal_, kShortly) == nullptr) {
      plan = reprieve(node, lifted);
    } else {
      for (const std::string_view reason : refusal_.reasons) count_reason(reasons, reason);
    }
    for (PodInfo& pod_info : lifted) evaluation_.put_back(node, std::move(pod_info));
    return plan;
  }

  Reasons reasons;

 private:
  std::vector<PodInfo> lift_lower_priorities(NodeId node) {
    std::vector<PodInfo> lifted;
    if (!snapshot_.pod_classes().has_priority_below(evaluation_.candidate().pod->shape->priority))
      return lifted;
    for (size_t i = snapshot_.pod_infos(node).size(); i-- > 0;) {
      if (snapshot_.pod_infos(node)[i].priority() < evaluation_.candidate().pod->shape->priority)
        lifted.push_back(evaluation_.take_off(node, i));
    }
    return lifted;
  }

  // Leaves in `lifted` those that stay off the node.
  Preemption reprieve(NodeId node, std::vector<PodInfo>& lifted) {
    std::ranges::sort(lifted, is_more_important);
    std::vector<PodInfo> guarded;
    std::vector<PodInfo> unguarded;
    std::vector<PodInfo> leaving;
    std::map<const kube::DisruptionBudget*, int> spent;
    for (PodInfo& pod_info : lifted) {
      if (pending_.is_leaving(*pod_info.pod)) {
        leaving.push_back(std::move(pod_info));
      } else {
        (breaks_a_budget(pod_info, spent) ? guarded : unguarded).push_back(std::move(pod_info));
      }
    }
    lifted.clear();
    Preemption plan{node};
    put_back_what_fits(node, guarded, lifted);
    plan.budget_violations = static_cast<int>(lifted.size());
    put_back_what_fits(node, unguarded, lifted);
    std::ranges::sort(lifted, is_more_important);
    for (const PodInfo& victim : lifted) plan.victims.push_back(victim.pod);
    std::ranges::move(leaving, std::back_inserter(lifted));
    return plan;
  }

  void put_back_what_fits(NodeId node, std::vector<PodInfo>& pod_infos, std::vector<PodInfo>& victims) {
    for (PodInfo& pod_info : pod_infos) {
      evaluation_.put_back(node, std::move(pod_info));
      if (evaluation_.first_to_refuse(node, nullptr, kShortly) != nullptr)
        victims.push_back(evaluation_.take_off(node, snapshot_.pod_infos(node).size() - 1));
    }
  }

  bool breaks_a_budget(const PodInfo& pod_info, std::map<const kube::DisruptionBudget*, int>& spent) {
    if (pod_info.pod_class->deleting || snapshot_.cluster().disruption_budgets.all().empty()) return false;
    const auto [known, is_new] = budgets_.try_emplace(pod_info.pod_class.get());
    if (is_new) known->second = budgets_of(snapshot_.cluster(), *pod_info.pod);
    bool breaks = false;
    for (const kube::DisruptionBudget* budget : known->second) {
      if (budget->disrupted_pods.contains(pod_info.pod->meta.key.name)) continue;
      const auto ours = pending_.by_budget.find(budget->meta.key);
      breaks |= ++spent[budget] + (ours == pending_.by_budget.end() ? 0 : ours->second) >
                budget->disruptions_allowed;
    }
    return breaks;
  }

  Evaluation& evaluation_;
  const Snapshot& snapshot_;
  const PendingVictims& pending_;
  std::unordered_map<const PodClass*, Budgets> budgets_;
  Refusal refusal_;
};

bool awaits_victims(Evaluation& evaluation, NodeId nominated, const PendingVictims& pending) {
  const Candidate& candidate = evaluation.candidate();
  return std::ranges::binary_search(evaluation.diagnosis().curable, nominated) &&
         std::ranges::any_of(candidate.snapshot.pod_infos(nominated), [&](const PodInfo& pod_info) {
           return pod_info.priority() < candidate.pod->shape->priority && pending.is_leaving(*pod_info.pod);
         });
}

}  // namespace

bool PendingVictims::is_leaving(const kube::Pod& pod) const {
  return (pod.meta.deleting && pod.trouble().disruption_reason == kPreemptedReason) ||
         uids.contains(pod.meta.uid);
}

// As in stock, a budget with an empty selector is passed over.
Budgets budgets_of(const kube::Cluster& cluster, const kube::Pod& pod) {
  Budgets budgets;
  const auto& all = cluster.disruption_budgets.all();
  for (auto it = all.lower_bound({pod.meta.key.ns, ""}); it != all.end() && it->first.ns == pod.meta.key.ns;
       ++it) {
    if (it->second->covers(pod.meta) && !it->second->selector->empty()) budgets.push_back(it->second.get());
  }
  return budgets;
}

Preemption plan_preemption(Evaluation& evaluation, std::optional<NodeId> nominated,
                           const PendingVictims& pending) {
  if (!evaluation.candidate().pod->shape->may_preempt)
    return {.why_not = "not eligible due to preemptionPolicy=Never."};
  if (nominated && awaits_victims(evaluation, *nominated, pending))
    return {.why_not = "not eligible due to a terminating pod on the nominated node.", .keep_waiting = true};
  Diagnosis& diagnosis = evaluation.diagnosis();
  if (diagnosis.delayed)
    return {.why_not = "not needed, since a node that is only busy has room.", .keep_waiting = true};
  if (!diagnosis.futile_preemption.empty()) return {.why_not = diagnosis.futile_preemption};

  Search search(evaluation, pending);
  std::optional<Preemption> best;
  for (const NodeId node : diagnosis.curable) {
    std::optional<Preemption> plan = search.try_node(node);
    if (plan && (!best || cost_of(*plan) < cost_of(*best))) best = std::move(plan);
    if (best && best->victims.empty()) break;
  }
  if (best) return std::move(*best);
  const size_t nodes = evaluation.candidate().nodes().all().size();
  count_reason(search.reasons, "Preemption is not helpful for scheduling",
               static_cast<int>(nodes - diagnosis.curable.size()));
  diagnosis.futile_preemption = unavailable_message(nodes, search.reasons);
  return {.why_not = diagnosis.futile_preemption};
}

}  // namespace headroom::placement
