#include "scheduler/placement/place.h"

#include <algorithm>

#include "base/text.h"
#include "scheduler/placement/unsupported.h"

namespace headroom::placement {
namespace {

using Nodes = std::vector<const NodeState*>;

Nodes feasible_nodes(const Candidate& candidate, const Profile& profile, Placement& placement) {
  std::vector<NodeCheck> checks;
  for (const Filter& filter : profile.filters) {
    if (NodeCheck check = filter.prepare(candidate)) checks.push_back(std::move(check));
  }
  Nodes feasible;
  Reasons reasons;
  std::map<std::string_view, int> refusals;
  for (const NodeState* node : candidate.snapshot.nodes()) {
    reasons.clear();
    for (auto check = checks.begin(); check != checks.end() && reasons.empty(); ++check)
      (*check)(*node, reasons);
    for (const std::string_view reason : reasons) ++refusals[reason];
    if (reasons.empty()) feasible.push_back(node);
  }
  for (const auto& [reason, count] : refusals) placement.refusals.emplace(reason, count);
  return feasible;
}

int64_t scaled(Score::Scaling scaling, int64_t rating, int64_t highest) {
  if (scaling == Score::Scaling::AsRated) return rating;
  const int64_t share = highest == 0 ? 0 : kBestScore * rating / highest;
  return scaling == Score::Scaling::HighestIsBest ? share : kBestScore - share;
}

const NodeState& best_of(const Nodes& nodes, const Candidate& candidate, const Profile& profile) {
  std::vector<int64_t> totals(nodes.size());
  std::vector<int64_t> ratings(nodes.size());
  for (const Score& score : profile.scores) {
    const NodeRating rate = score.prepare(candidate);
    if (!rate) continue;
    std::ranges::transform(nodes, ratings.begin(), [&](const NodeState* node) { return rate(*node); });
    const int64_t highest = std::ranges::max(ratings);
    for (size_t i = 0; i < nodes.size(); ++i)
      totals[i] += score.weight * scaled(score.scaling, ratings[i], highest);
  }
  const auto rank = [&](size_t i) { return std::pair(totals[i], -nodes[i]->used.requests[kPodSlots]); };
  size_t best = 0;
  for (size_t i = 1; i < nodes.size(); ++i) {
    if (rank(i) > rank(best)) best = i;
  }
  return *nodes[best];
}

}  // namespace

std::string Placement::why_not() const {
  if (!unsupported.empty()) {
    return fmt::format(
        "Headroom's scheduler does not support {} yet. Remove schedulerName to use the default scheduler.",
        join(unsupported, ", "));
  }
  if (nodes_considered == 0) return "no nodes available to schedule pods";
  std::vector<std::string> entries;
  for (const auto& [reason, count] : refusals) entries.push_back(fmt::format("{} {}", count, reason));
  std::ranges::sort(entries);
  return fmt::format("0/{} nodes are available: {}.", nodes_considered, join(entries, ", "));
}

Placement place(const Candidate& candidate, const Profile& profile) {
  Placement placement{.unsupported = unsupported_constraints(candidate.constraints())};
  if (!placement.unsupported.empty()) return placement;
  placement.nodes_considered = candidate.snapshot.nodes().size();
  const Nodes feasible = feasible_nodes(candidate, profile, placement);
  if (!feasible.empty()) placement.node = best_of(feasible, candidate, profile).node->meta.key.name;
  return placement;
}

}  // namespace headroom::placement
