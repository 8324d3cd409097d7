#include "base/async/walk.h"

#include <algorithm>

#include "base/async/slices.h"

namespace headroom {

Walk single_step(Task task) {
  return [only = std::move(task)] {
    only();
    return false;
  };
}

Walk in_sequence(std::vector<Walk> walks) {
  return [all = std::move(walks), next = size_t{0}]() mutable {
    if (next < all.size() && !all[next]()) all[next++] = nullptr;
    return next < all.size();
  };
}

Walk deferred(std::function<Walk()> make) {
  return [maker = std::move(make), walk = Walk()]() mutable {
    if (!walk) walk = maker();
    return walk();
  };
}

void run_to_end(const Walk& walk) {
  while (walk()) {
  }
}

bool WalkQueue::add(std::string flow, Walk walk) {
  const auto of_flow = static_cast<size_t>(std::ranges::count(jobs_, flow, &Job::flow));
  if (jobs_.size() >= kMostInAll || of_flow >= kMostOfOneFlow) return false;
  jobs_.push_back({std::move(flow), std::move(walk)});
  if (jobs_.size() == 1) start_first();
  return true;
}

void WalkQueue::start_first() {
  running_ = run_in_slices(loop_, std::move(jobs_.front().walk), [this] {
    jobs_.pop_front();
    if (!jobs_.empty()) start_first();
  });
}

}  // namespace headroom
