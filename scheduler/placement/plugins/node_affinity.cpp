#include <algorithm>

#include "scheduler/placement/plugins/plugins.h"

namespace headroom::placement {

NodeCheck check_node_affinity(const Candidate& candidate) {
  const kube::Selector& selector = candidate.constraints().node_selector;
  const std::vector<kube::NodeSelectorTerm>& terms = candidate.constraints().node_affinity.required;
  if (selector.empty() && terms.empty()) return nullptr;
  return [&selector, &terms](const NodeState& state, Reasons& reasons) {
    const auto matches = [&](const kube::NodeSelectorTerm& term) { return term.matches(*state.node); };
    if (!selector.matches(*state.node->meta.labels) ||
        (!terms.empty() && std::ranges::none_of(terms, matches))) {
      reasons.emplace_back("node(s) didn't match Pod's node affinity/selector");
    }
  };
}

NodeRating rate_node_affinity(const Candidate& candidate) {
  const std::vector<kube::NodeSelectorTerm>& terms = candidate.constraints().node_affinity.preferred;
  if (terms.empty()) return nullptr;
  return [&terms](const NodeState& state) {
    int64_t weight = 0;
    for (const kube::NodeSelectorTerm& term : terms) weight += term.matches(*state.node) ? term.weight : 0;
    return weight;
  };
}

}  // namespace headroom::placement
