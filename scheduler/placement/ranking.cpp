#include "scheduler/placement/ranking.h"

#include <algorithm>

namespace headroom::placement {

uint32_t Ranking::group_for(uint64_t print) {
  uint32_t& guess = recent_[print % recent_.size()];
  if (guess < groups_.size() && groups_[guess].print == print) return guess;
  const auto [found, is_new] = by_print_.try_emplace(print, static_cast<uint32_t>(groups_.size()));
  if (is_new) groups_.push_back({print});
  return guess = found->second;
}

void Ranking::put(Nodes nodes, std::span<const uint64_t> prints, std::span<const Rank> ranks) {
  for (size_t i = 0; i < nodes.size(); ++i) {
    const uint32_t index = group_for(prints[i]);
    Group& group = groups_[index];
    group_of_[nodes[i]] = index;
    ranks_[nodes[i]] = ranks[i];
    ++group.size;
    group.entries.push_back(ranks[i]);
    if (group.is_heap) {
      std::ranges::push_heap(group.entries);
    } else if (ranks[i] > group.entries.front()) {
      std::swap(group.entries.front(), group.entries.back());
    }
  }
}

void Ranking::remove(NodeId node) {
  const uint32_t index = std::exchange(group_of_[node], kNoGroup);
  if (index != kNoGroup && --groups_[index].size == 0) groups_[index].entries.clear();
}

void Ranking::tidy(uint32_t index) {
  Group& group = groups_[index];
  std::vector<Rank>& entries = group.entries;
  const auto is_stale = [&](Rank rank) {
    return group_of_[node_of(rank)] != index || ranks_[node_of(rank)] != rank;
  };
  if (std::ssize(entries) > (2 * group.size) + 64) {
    std::erase_if(entries, is_stale);
    std::ranges::sort(entries, std::greater());
    entries.erase(std::unique(entries.begin(), entries.end()), entries.end());
    group.is_heap = true;
  }
  while (is_stale(entries.front())) {
    if (!std::exchange(group.is_heap, true)) std::ranges::make_heap(entries);
    std::ranges::pop_heap(entries);
    entries.pop_back();
  }
}

void Ranking::leaders(std::vector<NodeId>& nodes) {
  nodes.clear();
  for (uint32_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index].size == 0) continue;
    tidy(index);
    nodes.push_back(node_of(groups_[index].entries.front()));
  }
}

}  // namespace headroom::placement
