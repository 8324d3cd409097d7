#include "operations/drain/drain.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text/text.h"
#include "scheduler/placement/evaluation/preemption.h"

namespace headroom::operations {
namespace {

class Drain {
 public:
  explicit Drain(inputs::ClusterCopy& copy) : copy_(copy) {
    for (const auto& [key, budget] : copy.cluster.disruption_budgets.all()) {
      for (const kube::PodPtr& pod : copy.pods_under(*budget)) budgets_by_pod_.emplace(pod->meta.key, key);
    }
  }

  void evict(const kube::PodPtr& pod) {
    PodOutcome& outcome = outcomes.emplace_back(PodOutcome{pod->meta.key, pod->node_name});
    const std::string& owner = pod->meta.controller->kind;
    if (owner == "DaemonSet" || owner == "Node") {
      outcome.kind = PodOutcome::Kind::Stays;
      outcome.remarks.emplace_back(owner == "Node" ? "a static pod" : "a DaemonSet's pod");
    } else if (const std::string objection = objection_to(*pod); !objection.empty()) {
      outcome.kind = PodOutcome::Kind::Blocked;
      outcome.remarks.push_back(objection);
    } else {
      remove(*pod);
      replace(*pod);
    }
  }

  std::vector<PodOutcome> outcomes;

 private:
  std::vector<kube::DisruptionBudget> budgets_of(const kube::Pod& pod) const {
    std::vector<kube::DisruptionBudget> budgets;
    for (auto [entry, end] = budgets_by_pod_.equal_range(pod.meta.key); entry != end; ++entry)
      budgets.push_back(*copy_.cluster.disruption_budgets.find(entry->second));
    return budgets;
  }

  // The Eviction API lets a pod go that has not started.
  std::string objection_to(const kube::Pod& pod) const {
    const std::vector<kube::DisruptionBudget> budgets = budgets_of(pod);
    if (budgets.empty() || pod.phase == kube::PodPhase::Pending) return "";
    const std::string& name = budgets[0].meta.key.name;
    if (budgets.size() > 1)
      return fmt::format("the budgets {} and {} both cover it, which the Eviction API refuses", name,
                         budgets[1].meta.key.name);
    if (!pod.serving() && copy_.budgets_that_let_unready_pods_go.contains(budgets[0].meta.key)) return "";
    return budgets[0].disruptions_allowed > 0 ? "" : fmt::format("the budget {} allows no disruption", name);
  }

  void adjust_budgets(const kube::Pod& pod, int change) {
    if (!pod.serving()) return;
    for (kube::DisruptionBudget& budget : budgets_of(pod)) {
      budget.disruptions_allowed += change;
      copy_.cluster.disruption_budgets.put(std::move(budget));
    }
  }

  void remove(const kube::Pod& pod) {
    adjust_budgets(pod, -1);
    copy_.cluster.pods.erase(pod.meta.key);
  }

  // The replacement keeps the pod's claims, as a StatefulSet's does, but gets new ephemeral ones.
  static kube::PodPtr successor_of(const kube::Pod& pod) {
    kube::PodVolumes volumes = *pod.volumes;
    std::erase_if(volumes.claims, [](const kube::ClaimUse& claim) { return claim.ephemeral; });
    return std::make_shared<kube::Pod>(
        kube::Pod{.meta = pod.meta, .shape = pod.shape, .volumes = std::move(volumes)});
  }

  // Fills in the last outcome, which is the pod's, and adds one for each pod that it preempts.
  void replace(const kube::Pod& pod) {
    PodOutcome& outcome = outcomes.back();
    if (pod.volumes->has_empty_dir) outcome.remarks.emplace_back("its emptyDir is lost");
    if (pod.meta.controller->kind.empty()) {
      outcome.kind = PodOutcome::Kind::Lost;
      outcome.remarks.emplace_back("no controller would replace it");
      return;
    }
    const kube::PodPtr successor = successor_of(pod);
    placement::Evaluation& evaluation = copy_.planner.evaluate(successor, "");
    placement::Preemption plan{evaluation.best()};
    if (!plan.node && copy_.planner.profile_for(pod).preempts)
      plan = plan_preemption(evaluation, std::nullopt, {});
    if (!plan.node) {
      outcome.kind = PodOutcome::Kind::Pending;
      const placement::Diagnosis& diagnosis = evaluation.diagnosis();
      outcome.remarks.push_back(diagnosis.message + (diagnosis.hint.empty() ? "" : " " + diagnosis.hint));
      return;
    }
    outcome.to = copy_.planner.snapshot().nodes().name(*plan.node);
    if (plan.budget_violations > 0) outcome.remarks.emplace_back("its preemption breaks a budget");
    for (const kube::PodPtr& victim : plan.victims) remove(*victim);
    copy_.start_pod(*successor, outcome.to);
    adjust_budgets(pod, 1);
    for (const kube::PodPtr& victim : plan.victims) {
      outcomes.push_back(
          {.pod = victim->meta.key, .from = victim->node_name, .preempted_by = pod.meta.key.text()});
      replace(*victim);
    }
  }

  inputs::ClusterCopy& copy_;
  std::multimap<kube::ObjectKey, kube::ObjectKey> budgets_by_pod_;  // A successor keeps the name and labels.
};

}  // namespace

Result<std::vector<PodOutcome>> drain(inputs::ClusterCopy& copy, const std::vector<std::string>& nodes) {
  for (const std::string& name : nodes) {
    const auto node = copy.cluster.nodes.find({"", name});
    if (!node) return fail("there is no node {}", quote(name));
    copy.cordon(*node);
  }
  const std::set<std::string> drained(nodes.begin(), nodes.end());
  std::vector<kube::PodPtr> pods;
  for (const auto& [key, pod] : copy.cluster.pods.all()) {
    if (!pod->finished() && drained.contains(pod->node_name)) pods.push_back(pod);
  }
  std::ranges::stable_sort(pods, std::greater(),
                           [](const kube::PodPtr& pod) { return pod->shape->priority; });
  Drain run(copy);
  for (const kube::PodPtr& pod : pods) {
    if (!pod->meta.deleting && copy.cluster.pods.find(pod->meta.key) == pod) run.evict(pod);
  }
  return std::move(run.outcomes);
}

}  // namespace headroom::operations
