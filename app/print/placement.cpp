#include "app/print/placement.h"

#include "base/formats/json_writer.h"
#include "inputs/cluster/copy.h"
#include "render/table.h"
#include "scheduler/placement/explanation.h"
#include "scheduler/placement/fit.h"

namespace headroom::app {
namespace {

using placement::Explanation;
using placement::NodeVerdict;

constexpr size_t kMostRows = 20;

std::vector<std::string> names_of(const std::vector<kube::PodPtr>& pods) {
  std::vector<std::string> names;
  std::ranges::transform(pods, std::back_inserter(names),
                         [](const kube::PodPtr& pod) { return pod->meta.key.text(); });
  return names;
}

std::string preemption_text(const Explanation& explanation) {
  if (explanation.preempts_on.empty())
    return explanation.why_no_preemption.empty()
               ? ""
               : fmt::format("Preemption: {}\n", explanation.why_no_preemption);
  if (explanation.victims.empty())
    return fmt::format("Pods that are leaving {} will make room for it.\n", explanation.preempts_on);
  return fmt::format("It can preempt {} on {}{}.\n", join(names_of(explanation.victims), ", "),
                     explanation.preempts_on,
                     explanation.budget_violations > 0 ? ", which breaks a disruption budget" : "");
}

std::string table_of(std::vector<render::Row> rows, bool all_nodes) {
  if (rows.size() == 1) return "";
  const size_t left_out = all_nodes ? 0 : rows.size() - std::min(rows.size(), kMostRows + 1);
  rows.resize(rows.size() - left_out);
  return "\n" + render::to_table(rows) +
         (left_out == 0 ? "" : fmt::format("and {} more; --all-nodes lists them\n", left_out));
}

std::string as_text(const Explanation& explanation, const std::string& title, bool all_nodes) {
  std::vector<render::Row> fitting{{"NODE", "SCORE"}};
  std::vector<render::Row> refused{{"NODE", "REFUSED BY", "REASON", "IT WOULD FIT IF YOU"}};
  std::ranges::copy(explanation.score_names, std::back_inserter(fitting.front()));
  for (const NodeVerdict& verdict : explanation.nodes) {
    if (verdict.fits()) {
      render::Row& row = fitting.emplace_back(render::Row{verdict.node, std::to_string(verdict.total)});
      for (const int64_t score : verdict.scores) row.push_back(std::to_string(score));
    } else {
      refused.push_back(
          {verdict.node, verdict.refused_by, join(verdict.reasons, ", "), join(verdict.changes, "; ")});
    }
  }
  std::string text = explanation.chosen.empty()
                         ? fmt::format("{} fits nowhere: {}\n", title, one_line(explanation.why_not))
                         : fmt::format("{} fits on {} of {} nodes, and best on {}.\n", title,
                                       fitting.size() - 1, explanation.nodes.size(), explanation.chosen);
  if (explanation.chosen.empty() && !explanation.nodes.empty()) {
    const NodeVerdict& closest = explanation.nodes.front();
    text +=
        one_line(fmt::format("The smallest change: for {}, {}.", closest.node, join(closest.changes, "; "))) +
        "\n";
  }
  if (!explanation.remedy.empty())
    text += one_line(fmt::format("The remedy: {}.", explanation.remedy)) + "\n";
  return text + preemption_text(explanation) + table_of(std::move(fitting), all_nodes) +
         table_of(std::move(refused), all_nodes);
}

Json as_json(const Explanation& explanation, const kube::Pod& pod) {
  Json json{{"namespace", pod.meta.key.ns}, {"fits", !explanation.chosen.empty()}, {"nodes", Json::array()}};
  if (!pod.node_name.empty()) json["presentNode"] = pod.node_name;
  if (!pod.shape->constraints.gates.empty()) json["schedulingGates"] = pod.shape->constraints.gates;
  if (!explanation.chosen.empty()) json["bestNode"] = explanation.chosen;
  if (explanation.chosen.empty()) json["message"] = explanation.why_not;
  if (!explanation.remedy.empty()) json["remedy"] = explanation.remedy;
  if (!explanation.preempts_on.empty()) {
    json["preemption"] = {{"node", explanation.preempts_on},
                          {"victims", names_of(explanation.victims)},
                          {"budgetViolations", explanation.budget_violations}};
  }
  for (const NodeVerdict& verdict : explanation.nodes) {
    Json& node = json["nodes"].emplace_back(Json{{"name", verdict.node}, {"fits", verdict.fits()}});
    node.update(verdict.fits() ? Json{{"score", verdict.total}, {"scores", Json::object()}}
                               : Json{{"refusedBy", verdict.refused_by},
                                      {"reasons", verdict.reasons},
                                      {"changes", verdict.changes}});
    for (size_t i = 0; i < verdict.scores.size(); ++i)
      node["scores"][explanation.score_names[i]] = verdict.scores[i];
  }
  return json;
}

Result<> explain_pod(inputs::ClusterCopy& copy, const kube::PodPtr& pod, const PlacementForm& form,
                     std::ostream& out) {
  const kube::ObjectKey& key = pod->meta.key;
  if (!pod->node_name.empty()) copy.cluster.pods.erase(key);
  const auto anew =
      std::make_shared<kube::Pod>(kube::Pod{.meta = pod->meta, .shape = pod->shape, .volumes = pod->volumes});
  const Explanation explanation = placement::explain(copy.planner, anew);
  if (form.json) {
    out << to_text(as_json(explanation, *pod)) << "\n";
    return {};
  }
  if (const auto& gates = pod->shape->constraints.gates; !gates.empty())
    out << fmt::format("No scheduler will try it until its scheduling gates are removed: {}.\n",
                       one_line(join(gates, ", ")));
  out << as_text(explanation,
                 pod->node_name.empty()
                     ? key.text()
                     : fmt::format("{} is on {}. Placed anew, it", key.text(), pod->node_name),
                 form.all_nodes);
  return {};
}

}  // namespace

Result<> explain_placement(const inputs::ClusterSource& source, kube::WorkloadId& subject,
                           const PlacementForm& form, std::ostream& out, std::ostream& errors) {
  const auto copy = inputs::copy_cluster(source, subject, errors);
  if (!copy) return fail(copy.error());

  const Result<kube::PodPtr> example = (*copy)->example_of(subject.kind, subject.key());
  if (!example) return fail(example.error());
  if (subject.kind == kube::kPods.kind) return explain_pod(**copy, *example, form, out);
  const kube::PodPtr replica = placement::next_replica(**example);
  const Explanation explanation = placement::explain((*copy)->planner, replica);
  const std::optional<placement::QuotaRoom> quota = placement::quota_room((*copy)->cluster, *replica);
  const bool over_quota = quota && quota->pods == 0;
  if (form.json) {
    Json json = as_json(explanation, *replica);
    if (over_quota) json["quota"] = quota->quota;
    out << to_text(json) << "\n";
    return {};
  }
  if (over_quota)
    out << one_line(fmt::format("A new replica cannot be created: it would exceed {}.", quota->text)) << "\n";
  out << as_text(explanation, over_quota ? "But for that, it" : "A new replica of " + subject.key().text(),
                 form.all_nodes);
  return {};
}

}  // namespace headroom::app
