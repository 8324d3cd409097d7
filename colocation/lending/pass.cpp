#include "colocation/lending/pass.h"

#include "base/async/slices.h"

namespace headroom::colocation {

Handle Pass::run(Loop& loop) {
  constexpr int kMostStepsAtOnce = 1024;  // For a virtual clock, which stands still.
  auto step = [stages = std::move(stages_)]() mutable {
    if (!stages.empty() && !stages.front()()) stages.pop_front();
    return !stages.empty();
  };
  const Duration end = loop.uptime() + Loop::kSlice;
  for (int i = 0; i < kMostStepsAtOnce && loop.uptime() < end; ++i) {
    if (!step()) return nullptr;
  }
  return run_in_slices(loop, std::move(step), [] {});
}

}  // namespace headroom::colocation
