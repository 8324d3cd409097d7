#include "scheduler/placement/explanation.h"

#include <algorithm>

#include "scheduler/placement/preemption.h"

namespace headroom::placement {
namespace {

NodeVerdict verdict_on(Evaluation& evaluation, NodeId node) {
  NodeVerdict verdict{evaluation.candidate().nodes().name(node)};
  Refusal refusal;
  const Evaluation::NamedFilter* refuser = evaluation.first_to_refuse(node, &refusal);
  if (refuser == nullptr) return verdict;
  verdict.refused_by = refuser->plugin->name;
  verdict.reasons.assign(refusal.reasons.begin(), refusal.reasons.end());
  for (Remedy& remedy : evaluation.remedies(node)) {
    verdict.changes.push_back(std::move(remedy.text));
    verdict.size_of_changes += remedy.size;
  }
  return verdict;
}

// The first of the explanation's nodes are those of `feasible`.
void add_scores(const Evaluation& evaluation, Nodes feasible, Explanation& explanation) {
  for (const auto& [plugin, scores] : evaluation.scores(feasible)) {
    if (std::ranges::count(scores, 0) == std::ssize(scores)) continue;
    explanation.score_names.emplace_back(plugin->name);
    for (size_t i = 0; i < feasible.size(); ++i)
      explanation.nodes[i].total += explanation.nodes[i].scores.emplace_back(scores[i] * plugin->weight);
  }
}

void add_preemption(Evaluation& evaluation, Explanation& explanation) {
  const Candidate& candidate = evaluation.candidate();
  Preemption plan =
      plan_preemption(evaluation, candidate.snapshot.first_reserved_by(candidate.pod->meta.uid), {});
  if (plan.node) explanation.preempts_on = candidate.nodes().name(*plan.node);
  explanation.victims = std::move(plan.victims);
  explanation.budget_violations = plan.budget_violations;
  explanation.why_no_preemption = std::move(plan.why_not);
}

}  // namespace

Explanation explain(Planner& planner, const kube::PodPtr& pod) {
  Evaluation& evaluation = planner.evaluate(pod, pod->meta.uid);
  const NodeTable& table = evaluation.candidate().nodes();
  Explanation explanation;
  if (const std::optional<NodeId> best = evaluation.best()) {
    explanation.chosen = table.name(*best);
  } else {
    const Diagnosis& diagnosis = evaluation.diagnosis();
    explanation.why_not = diagnosis.message + (diagnosis.hint.empty() ? "" : " " + diagnosis.hint);
    if (!evaluation.rejection().empty() || table.all().empty()) return explanation;
    if (planner.profile_for(*pod).preempts) add_preemption(evaluation, explanation);
  }
  std::vector<NodeId> nodes = table.all();
  const auto refused =
      std::ranges::stable_partition(nodes, [&](NodeId node) { return evaluation.fits(node); });
  for (const NodeId node : nodes) explanation.nodes.push_back(verdict_on(evaluation, node));
  add_scores(evaluation, {nodes.begin(), refused.begin()}, explanation);
  std::ranges::stable_sort(explanation.nodes, {}, [&](const NodeVerdict& verdict) {
    return std::tuple(verdict.node != explanation.chosen, !verdict.fits(), -verdict.total,
                      verdict.size_of_changes);
  });
  return explanation;
}

}  // namespace headroom::placement
