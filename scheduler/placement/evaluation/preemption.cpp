#include "scheduler/placement/evaluation/preemption.h"

#include <algorithm>
#include <tuple>
#include <utility>

namespace headroom::placement {
namespace {

using Budgets = std::vector<kube::BudgetIndex::Ptr>;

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

bool is_preempted(const kube::Cluster& cluster, const kube::Pod& pod) {
  return (pod.meta.deleting && pod.trouble().disruption_reason == kPreemptedReason) ||
         cluster.disruption_tracker.is_being_preempted(pod);
}

// As in stock, a budget with an empty selector is passed over.
Budgets budgets_of(const kube::Cluster& cluster, const kube::Pod& pod) {
  Budgets budgets = cluster.disruption_tracker.budgets().covering(pod.meta);
  std::erase_if(budgets, [](const auto& budget) { return budget->selector->empty(); });
  return budgets;
}

// Takes every pod of lower priority off a node, for as long as it lasts. Unlike a Trial it leaves the
// snapshot's journal and indexes alone, since a search tries each of thousands of nodes.
class NodeTrial {
 public:
  NodeTrial(Evaluation& evaluation, NodeId node) : evaluation_(evaluation), node_(node) {
    const int32_t priority = evaluation.candidate().pod->shape->priority;
    if (!evaluation.candidate().snapshot.pod_classes().has_priority_below(priority)) return;
    for (size_t i = present().size(); i-- > 0;) {
      if (present()[i].priority() < priority) lifted.push_back(evaluation.take_off(node, i));
    }
  }
  NodeTrial(const NodeTrial&) = delete;
  NodeTrial& operator=(const NodeTrial&) = delete;

  ~NodeTrial() {
    for (PodInfo& pod_info : lifted) {
      if (pod_info.pod) evaluation_.put_back(node_, std::move(pod_info));
    }
  }

  // Puts one of `lifted` back, and leaves it empty there, if the candidate still fits then.
  bool reprieve(PodInfo& pod_info) {
    evaluation_.put_back(node_, std::exchange(pod_info, {}));
    if (evaluation_.first_to_refuse(node_, nullptr, kShortly) == nullptr) return true;
    pod_info = evaluation_.take_off(node_, present().size() - 1);
    return false;
  }

  std::vector<PodInfo> lifted;

 private:
  const std::vector<PodInfo>& present() const { return evaluation_.candidate().snapshot.pod_infos(node_); }

  Evaluation& evaluation_;
  NodeId node_;
};

class VictimChooser {
 public:
  VictimChooser(Evaluation& evaluation, const BudgetCharges& charges,
                PreemptionSearch::BudgetsByClass& budgets)
      : evaluation_(evaluation),
        cluster_(evaluation.candidate().snapshot.cluster()),
        charges_(charges),
        budgets_(budgets) {}

  std::optional<Preemption> try_node(NodeId node, Reasons& reasons) {
    NodeTrial trial(evaluation_, node);
    if (trial.lifted.empty()) {
      count_reason(reasons, "No preemption victims found for incoming pod");
      return std::nullopt;
    }
    if (evaluation_.first_to_refuse(node, &refusal_, kShortly) == nullptr) return choose_victims(node, trial);
    for (const std::string_view reason : refusal_.reasons) count_reason(reasons, reason);
    return std::nullopt;
  }

 private:
  // Puts back all that it can: first those whose going would break a budget, and the most important first.
  Preemption choose_victims(NodeId node, NodeTrial& trial) {
    std::ranges::sort(trial.lifted, is_more_important);
    Preemption plan{node};
    std::vector<PodInfo*> unguarded;
    std::map<const kube::DisruptionBudget*, int> spent;
    for (PodInfo& pod_info : trial.lifted) {
      if (is_preempted(cluster_, *pod_info.pod)) continue;
      if (!breaks_a_budget(pod_info, spent)) {
        unguarded.push_back(&pod_info);
      } else if (!trial.reprieve(pod_info)) {
        ++plan.budget_violations;
      }
    }
    for (PodInfo* pod_info : unguarded) trial.reprieve(*pod_info);
    for (const auto& [pod, pod_class] : trial.lifted) {
      if (pod && !is_preempted(cluster_, *pod)) plan.victims.push_back(pod);
    }
    return plan;
  }

  bool breaks_a_budget(const PodInfo& pod_info, std::map<const kube::DisruptionBudget*, int>& spent) {
    if (pod_info.pod_class->deleting || cluster_.disruption_budgets.all().empty()) return false;
    const auto [known, is_new] = budgets_.try_emplace(pod_info.pod_class);
    if (is_new) known->second = budgets_of(cluster_, *pod_info.pod);
    bool breaks = false;
    for (const auto& budget : known->second) {
      if (budget->disrupted_pods.contains(pod_info.pod->meta.key.name)) continue;
      const auto ours = charges_.find(budget->meta.key);
      breaks |=
          ++spent[budget.get()] + (ours == charges_.end() ? 0 : ours->second) > budget->disruptions_allowed;
    }
    return breaks;
  }

  Evaluation& evaluation_;
  const kube::Cluster& cluster_;
  const BudgetCharges& charges_;
  PreemptionSearch::BudgetsByClass& budgets_;
  Refusal refusal_;
};

bool awaits_victims(Evaluation& evaluation, NodeId nominated) {
  const Candidate& candidate = evaluation.candidate();
  return std::ranges::binary_search(evaluation.diagnosis().curable, nominated) &&
         std::ranges::any_of(candidate.snapshot.pod_infos(nominated), [&](const PodInfo& pod_info) {
           return pod_info.priority() < candidate.pod->shape->priority &&
                  is_preempted(candidate.snapshot.cluster(), *pod_info.pod);
         });
}

// The answer, if it takes no search.
std::optional<Preemption> plain_answer(Evaluation& evaluation, std::optional<NodeId> nominated) {
  if (!evaluation.candidate().pod->shape->may_preempt)
    return Preemption{.why_not = "not eligible due to preemptionPolicy=Never."};
  if (nominated && awaits_victims(evaluation, *nominated))
    return Preemption{.why_not = "not eligible due to a terminating pod on the nominated node.",
                      .keep_waiting = true};
  const Diagnosis& diagnosis = evaluation.diagnosis();
  if (diagnosis.delayed)
    return Preemption{.why_not = "not needed, since a node that is only busy has room.",
                      .keep_waiting = true};
  if (!diagnosis.futile_preemption.empty()) return Preemption{.why_not = diagnosis.futile_preemption};
  return std::nullopt;
}

}  // namespace

Preemption plan_preemption(Evaluation& evaluation, std::optional<NodeId> nominated,
                           const BudgetCharges& charges) {
  return PreemptionSearch().advance(evaluation, nominated, charges, [] { return false; }).value();
}

std::optional<Preemption> PreemptionSearch::advance(Evaluation& evaluation, std::optional<NodeId> nominated,
                                                    const BudgetCharges& charges,
                                                    const std::function<bool()>& must_pause) {
  if (std::optional<Preemption> answer = plain_answer(evaluation, nominated)) return answer;
  const bool resumed = first_version_.has_value();
  if (!resumed) first_version_ = evaluation.candidate().snapshot.version();
  const std::vector<NodeId>& curable = evaluation.diagnosis().curable;
  VictimChooser chooser(evaluation, charges, budgets_);
  for (auto node = std::ranges::lower_bound(curable, next_); node != curable.end(); ++node) {
    next_ = *node + 1;
    ++tried_;
    std::optional<Preemption> plan = chooser.try_node(*node, reasons_);
    if (plan && (!best_ || cost_of(*plan) < cost_of(*best_))) best_ = std::move(plan);
    if (best_ && best_->victims.empty()) break;
    if (*node != curable.back() && must_pause()) return std::nullopt;
  }
  if (!best_) return give_up(evaluation);
  return resumed ? confirm_best(evaluation, charges) : best_;
}

std::optional<Preemption> PreemptionSearch::confirm_best(Evaluation& evaluation,
                                                         const BudgetCharges& charges) {
  constexpr int kMostRestarts = 2;  // The other pods wait meanwhile.
  const bool is_last = restarts_ == kMostRestarts;
  budgets_.clear();
  if (std::ranges::binary_search(evaluation.diagnosis().curable, *best_->node)) {
    std::optional<Preemption> plan =
        VictimChooser(evaluation, charges, budgets_).try_node(*best_->node, reasons_);
    if (plan && cost_of(*plan) <= cost_of(*best_)) return plan;
    if (plan && is_last && plan->budget_violations <= best_->budget_violations) return plan;
  }
  if (is_last)
    return Preemption{.why_not = "put off, since the best node kept changing.", .keep_waiting = true};
  const int restarts = restarts_;
  *this = PreemptionSearch();
  restarts_ = restarts + 1;
  return std::nullopt;
}

Preemption PreemptionSearch::give_up(Evaluation& evaluation) {
  const size_t nodes = std::max(evaluation.candidate().nodes().all().size(), tried_);
  count_reason(reasons_, "Preemption is not helpful for scheduling", static_cast<int>(nodes - tried_));
  Preemption none{.why_not = unavailable_message(nodes, reasons_)};
  if (first_version_ == evaluation.candidate().snapshot.version())
    evaluation.diagnosis().futile_preemption = none.why_not;
  return none;
}

}  // namespace headroom::placement
