#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <utility>
#include <vector>

#include "base/async/loop.h"

namespace headroom {

// Long work in short steps, as `run_in_slices` takes it. Each call is a step, and the last returns false.
// Making one does no work, and what it refers to must outlive it.
using Walk = std::function<bool()>;

Walk single_step(Task task);
Walk in_sequence(std::vector<Walk> walks);

// The walk is made at the first step, from what is known by then.
Walk deferred(std::function<Walk()> make);

// For a command, which has no other work to give way to.
void run_to_end(const Walk& walk);

// `use` gets a range of entries, and at least one call. The map may change between steps, but not in `use`.
template <class Map, class Use>
Walk walk_in_batches(const Map& map, Use use) {
  return [&map, each = std::move(use), next = std::optional<typename Map::key_type>()]() mutable {
    constexpr int kBatch = 64;
    const auto first = next ? map.lower_bound(*next) : map.begin();
    const auto last = std::ranges::next(first, kBatch, map.end());
    each(std::ranges::subrange(first, last));
    if (last == map.end()) return false;
    next = last->first;
    return true;
  };
}

// The same, with a call for each key and its value.
template <class Map, class Use>
Walk walk_over(const Map& map, Use use) {
  return walk_in_batches(map, [each = std::move(use)](const auto& batch) mutable {
    for (const auto& entry : batch) each(entry.first, entry.second);
  });
}

// Each step takes the first node out of a map or a set, so that freeing them is spread out too.
template <class Tree, class Use>
Walk walk_emptying(std::shared_ptr<Tree> tree, Use use) {
  return [left = std::move(tree), each = std::move(use)]() mutable {
    if (!left->empty()) each(left->extract(left->begin()));
    return !left->empty();
  };
}

// Runs walks in slices, one after another, so that many callers at once take no more of the loop and of
// memory than one does.
class WalkQueue {
 public:
  static constexpr size_t kMostOfOneFlow = 32;
  static constexpr size_t kMostInAll = 256;

  explicit WalkQueue(Loop& loop) : loop_(loop) {}
  WalkQueue(const WalkQueue&) = delete;
  WalkQueue& operator=(const WalkQueue&) = delete;

  // False if too many wait already. `flow` tells whose it is, so that one caller cannot fill the queue.
  [[nodiscard]] bool add(std::string flow, Walk walk);

 private:
  struct Job {
    std::string flow;
    Walk walk;
  };

  void start_first();

  Loop& loop_;
  std::deque<Job> jobs_;  // The first is running.
  Handle running_;
};

// What a caller is told when `add` is false.
constexpr const char* kQueueIsFull = "too many requests are waiting; try again in a moment";

}  // namespace headroom
