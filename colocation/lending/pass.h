#pragma once

#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "base/async/loop.h"

namespace headroom::colocation {

// Work on the whole cluster, in stages of small steps. No stage begins before the one before it has ended.
// Anything may change between two steps.
class Pass {
 public:
  // Until it returns false.
  void repeat(std::function<bool()> step) { stages_.push_back(std::move(step)); }

  void once(Task task) {
    repeat([step = std::move(task)] {
      step();
      return false;
    });
  }

  template <class Item, class Use>
  void for_each(std::vector<Item> items, Use use) {
    repeat([all = std::move(items), each = std::move(use), next = size_t{0}]() mutable {
      if (next < all.size()) each(all[next++]);
      return next < all.size();
    });
  }

  // The first slice runs at once, and is all that a small cluster takes. Dropping the handle stops the rest.
  [[nodiscard]] Handle run(Loop& loop);

 private:
  std::deque<std::function<bool()>> stages_;
};

}  // namespace headroom::colocation
