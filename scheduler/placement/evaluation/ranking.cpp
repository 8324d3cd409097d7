#include "scheduler/placement/evaluation/ranking.h"

#include <algorithm>

namespace headroom::placement {

uint32_t Ranking::look_up(uint64_t print) {
  const auto [found, is_new] = by_print_.try_emplace(print, static_cast<uint32_t>(groups_.size()));
  if (is_new) groups_.push_back({print});
  return recent_[print % recent_.size()] = found->second;
}

inline uint32_t Ranking::group_for(uint64_t print) {
  const uint32_t guess = recent_[print % recent_.size()];
  return guess < groups_.size() && groups_[guess].print == print ? guess : look_up(print);
}

void Ranking::put(Nodes nodes, std::span<const uint64_t> prints, std::span<const Rank> ranks) {
  std::vector<uint32_t> indexes(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) indexes[i] = group_for(prints[i]);
  for (size_t i = 0; i < nodes.size(); ++i) {
    Group& group = groups_[indexes[i]];
    group_of_[nodes[i]] = indexes[i];
    ranks_[nodes[i]] = ranks[i];
    ++group.size;
    if (ranks[i] > group.best) group.best = ranks[i];
    if (!has_heaps_) continue;
    group.heap.push_back(ranks[i]);
    std::ranges::push_heap(group.heap);
  }
}

void Ranking::make_heaps() {
  for (NodeId node = 0; node < ranks_.size(); ++node) {
    if (group_of_[node] != kNoGroup) groups_[group_of_[node]].heap.push_back(ranks_[node]);
  }
  for (Group& group : groups_) std::ranges::make_heap(group.heap);
}

void Ranking::remove(NodeId node) {
  const uint32_t index = std::exchange(group_of_[node], kNoGroup);
  if (index == kNoGroup) return;
  if (!std::exchange(has_heaps_, true)) make_heaps();
  if (--groups_[index].size == 0) groups_[index].heap.clear();
}

Rank Ranking::best_of(uint32_t index) {
  if (!has_heaps_) return groups_[index].best;
  std::vector<Rank>& heap = groups_[index].heap;
  const auto is_stale = [&](Rank rank) {
    return group_of_[node_of(rank)] != index || ranks_[node_of(rank)] != rank;
  };
  if (std::ssize(heap) > (2 * groups_[index].size) + 8) {
    std::erase_if(heap, is_stale);
    std::ranges::sort(heap, std::greater());
    heap.erase(std::unique(heap.begin(), heap.end()), heap.end());
  }
  while (is_stale(heap.front())) {
    std::ranges::pop_heap(heap);
    heap.pop_back();
  }
  return heap.front();
}

void Ranking::leaders(std::vector<NodeId>& nodes) {
  nodes.clear();
  for (uint32_t index = 0; index < groups_.size(); ++index) {
    if (groups_[index].size > 0) nodes.push_back(node_of(best_of(index)));
  }
}

}  // namespace headroom::placement
