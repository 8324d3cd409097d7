#include "base/async/slices.h"

#include <utility>

#include "base/async/activity.h"

namespace headroom {
namespace {

// A virtual clock stands still meanwhile, and this makes work interleave there too.
constexpr int kMostSteps = 256;

struct SlicedWork : std::enable_shared_from_this<SlicedWork> {
  SlicedWork(Loop& owner, std::function<bool()> next, Task last)
      : loop(owner), step(std::move(next)), done(std::move(last)) {}

  void run_soon() {
    timer = loop.after(0s, [this] { run_slice(); });
  }

  void run_slice() {
    const auto self = shared_from_this();
    const Activity activity(done);
    const Duration end = loop.uptime() + Loop::kSlice;
    bool has_more = true;
    const auto is_wanted = [&] { return self.use_count() > 1; };
    for (int i = 0; has_more && is_wanted() && i < kMostSteps && (i == 0 || loop.uptime() < end); ++i)
      has_more = step();
    if (!is_wanted()) return;
    if (has_more) return run_soon();
    const auto finished = std::move(step);  // What it holds goes now, though the handle may stay.
    std::exchange(done, {})();
  }

  Loop& loop;
  std::function<bool()> step;
  Task done;
  Handle timer;
};

}  // namespace

Handle run_in_slices(Loop& loop, std::function<bool()> step, Task done) {
  auto work = std::make_shared<SlicedWork>(loop, std::move(step), std::move(done));
  work->run_soon();
  return work;
}

}  // namespace headroom
