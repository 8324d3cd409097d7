#include <algorithm>

#include "scheduler/placement/plugins/plugins.h"

namespace headroom::placement {
namespace {

bool tolerates(const Candidate& candidate, const kube::Taint& taint) {
  return std::ranges::any_of(candidate.constraints().tolerations,
                             [&](const kube::Toleration& toleration) { return toleration.tolerates(taint); });
}

bool only_discourages(const kube::Taint& taint) {
  return taint.effect == "PreferNoSchedule";
}

}  // namespace

NodeCheck check_cordon(const Candidate& candidate) {
  if (tolerates(candidate, {.key = "node.kubernetes.io/unschedulable", .effect = "NoSchedule"}))
    return nullptr;
  return [](const NodeState& state, Reasons& reasons) {
    if (state.node->cordoned) reasons.emplace_back("node(s) were unschedulable");
  };
}

NodeCheck check_taints(const Candidate& candidate) {
  return [&candidate](const NodeState& state, Reasons& reasons) {
    const auto bars = [&](const kube::Taint& taint) {
      return !only_discourages(taint) && !tolerates(candidate, taint);
    };
    if (std::ranges::any_of(state.node->taints, bars))
      reasons.emplace_back("node(s) had untolerated taint(s)");
  };
}

NodeRating count_unwelcome_taints(const Candidate& candidate) {
  return [&candidate](const NodeState& state) {
    return std::ranges::count_if(state.node->taints, [&](const kube::Taint& taint) {
      return only_discourages(taint) && !tolerates(candidate, taint);
    });
  };
}

}  // namespace headroom::placement
