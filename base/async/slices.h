#pragma once

#include <vector>

#include "base/async/loop.h"

namespace headroom {

// For long work on the loop's own state. Calls `step` until it returns false, and then `done`; the first call
// comes later. Every few milliseconds the loop does other work, so a step must expect that anything has
// changed since the last one. Dropping the handle stops it.
[[nodiscard]] Handle run_in_slices(Loop& loop, std::function<bool()> step, Task done);

// The same, with a step for each item.
template <class Item, class Use>
[[nodiscard]] Handle for_each_in_slices(Loop& loop, std::vector<Item> items, Use use, Task done) {
  auto step = [all = std::move(items), each = std::move(use), next = size_t{0}]() mutable {
    if (next < all.size()) each(all[next++]);
    return next < all.size();
  };
  return run_in_slices(loop, std::move(step), std::move(done));
}

}  // namespace headroom
