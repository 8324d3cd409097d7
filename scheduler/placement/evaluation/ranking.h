#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "scheduler/placement/snapshot/node_table.h"

namespace headroom::placement {

// Orders nodes by score, then by fewest pods, then by row.
using Rank = int64_t;

constexpr Rank kRankPerPoint = Rank{1} << 35U;

// Before any points are added.
inline Rank rank_of(int64_t pods, NodeId node) {
  return ((0xFFF - std::min<int64_t>(pods, 0xFFF)) << 23U) + (0x7FFFFF - node);
}

inline NodeId node_of(Rank rank) {
  return static_cast<NodeId>(0x7FFFFF - (rank & 0x7FFFFF));
}

// Nodes grouped by fingerprint, with the best of each group at hand.
class Ranking {
 public:
  explicit Ranking(size_t rows) : ranks_(rows), group_of_(rows, kNoGroup) {}

  void put(Nodes nodes, std::span<const uint64_t> prints, std::span<const Rank> ranks);
  void remove(NodeId node);

  // The best node of each group.
  void leaders(std::vector<NodeId>& nodes);

  Rank rank(NodeId node) const { return ranks_[node]; }
  int32_t peers(NodeId node) const { return groups_[group_of_[node]].size; }
  size_t groups() const { return groups_.size(); }

 private:
  static constexpr uint32_t kNoGroup = UINT32_MAX;

  struct Group {
    uint64_t print = 0;
    int32_t size = 0;
    Rank best = 0;           // Until there are heaps.
    std::vector<Rank> heap;  // Its entries go stale rather than being removed.
  };

  uint32_t group_for(uint64_t print);
  uint32_t look_up(uint64_t print);
  void make_heaps();
  Rank best_of(uint32_t index);

  bool has_heaps_ = false;  // Many a ranking is used just once, so they are made when a node first leaves.
  std::vector<Rank> ranks_;
  std::vector<uint32_t> group_of_;
  std::vector<Group> groups_;
  std::unordered_map<uint64_t, uint32_t> by_print_;
  std::array<uint32_t, 256> recent_{};  // A guess at by_print_, from the print's low bits.
};

}  // namespace headroom::placement
