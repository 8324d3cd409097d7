#include "scheduler/placement/explanation.h"

#include <algorithm>

#include "base/text/text.h"
#include "kube/objects/storage.h"
#include "scheduler/placement/evaluation/preemption.h"

namespace headroom::placement {
namespace {

std::string change_for(const Remedy& remedy, const kube::Pod& pod, Visibility visibility) {
  if (!remedy.obstacle) return remedy.text;
  const kube::ObjectKey& other = remedy.obstacle->meta.key;
  const bool is_hidden = visibility == Visibility::Namespace && other.ns != pod.meta.key.ns;
  return fmt::format("{} ({})", remedy.text, is_hidden ? "in another namespace" : other.text());
}

// Empty if the claim keeps the pod from no node.
std::string claim_remedy(const kube::StorageStores& storage, const kube::Pod& pod,
                         const kube::ClaimUse& use) {
  const std::string name = use.claim_name(pod.meta.key.name);
  const std::string title = "the PersistentVolumeClaim " + name;
  const auto claim = storage.claims.find({pod.meta.key.ns, name});
  if (!claim) return use.ephemeral ? fmt::format("wait for {} to be created", title) : "create " + title;
  if (claim->meta.deleting) return fmt::format("create {} again, once it has been deleted", title);
  if (use.ephemeral && claim->owner_uid != pod.meta.uid)
    return fmt::format("rename the pod or its volume, since {} is not its own", title);
  if (claim->lost || (claim->bound() && !storage.volumes.find({"", claim->volume_name})))
    return fmt::format("restore the PersistentVolume {}, or replace {}", claim->volume_name, title);
  const auto its_class = storage.classes.find({"", claim->terms.storage_class});
  if (claim->bound() || (its_class && its_class->waits_for_consumer && claim->volume_name.empty())) return "";
  if (!its_class && !claim->terms.storage_class.empty())
    return fmt::format("create the StorageClass {}, or a volume for {}", claim->terms.storage_class, title);
  return fmt::format("get {} bound; its events tell why it has no volume", title);
}

std::string remedy_for_rejection(const kube::Cluster& cluster, const kube::Pod& pod) {
  for (const kube::ClaimUse& use : pod.volumes->claims) {
    if (std::string remedy = claim_remedy(cluster.storage, pod, use); !remedy.empty()) return remedy;
  }
  return pod.shape->constraints.has_resource_claims
             ? "leave it to the stock scheduler, and check its ResourceClaims, which Headroom does not judge"
             : "";
}

NodeVerdict verdict_on(Evaluation& evaluation, NodeId node, Visibility visibility) {
  NodeVerdict verdict{evaluation.candidate().nodes().name(node)};
  Refusal refusal;
  const Evaluation::NamedFilter* refuser = evaluation.first_to_refuse(node, &refusal);
  if (refuser == nullptr) return verdict;
  verdict.refused_by = refuser->plugin->name;
  verdict.reasons.assign(refusal.reasons.begin(), refusal.reasons.end());
  for (const Remedy& remedy : evaluation.remedies(node)) {
    verdict.changes.push_back(change_for(remedy, *evaluation.candidate().pod, visibility));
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

Explanation explain(Planner& planner, const kube::PodPtr& pod, Visibility visibility) {
  Evaluation& evaluation = planner.evaluate(pod, pod->meta.uid);
  const NodeTable& table = evaluation.candidate().nodes();
  Explanation explanation;
  if (const std::optional<NodeId> best = evaluation.best()) {
    explanation.chosen = table.name(*best);
  } else {
    const Diagnosis& diagnosis = evaluation.diagnosis();
    explanation.why_not = diagnosis.message + (diagnosis.hint.empty() ? "" : " " + diagnosis.hint);
    if (!evaluation.rejection().empty() || table.all().empty()) {
      explanation.remedy =
          evaluation.rejection().empty() ? "add a node" : remedy_for_rejection(planner.cluster(), *pod);
      return explanation;
    }
    if (planner.profile_for(*pod).preempts) add_preemption(evaluation, explanation);
  }
  std::vector<NodeId> nodes = table.all();
  const auto refused =
      std::ranges::stable_partition(nodes, [&](NodeId node) { return evaluation.fits(node); });
  for (const NodeId node : nodes) explanation.nodes.push_back(verdict_on(evaluation, node, visibility));
  add_scores(evaluation, {nodes.begin(), refused.begin()}, explanation);
  std::ranges::stable_sort(explanation.nodes, {}, [&](const NodeVerdict& verdict) {
    return std::tuple(verdict.node != explanation.chosen, !verdict.fits(), -verdict.total,
                      verdict.size_of_changes);
  });
  return explanation;
}

}  // namespace headroom::placement
