#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {
namespace {

// A limit that equals its CPU request, or that sets a heap, is raised only to the peak. So a new pod may get
// less than the margin, as its siblings have.
bool follows_smaller_pods(const Facts& facts, const SizeChange& change, Resource resource) {
  const double limit = change.to.limits[resource];
  const Facts::AppFacts& known = facts.of(change.app);
  if (!change.is_new || limit != change.to.requests[resource] || limit < known.smallest[resource])
    return false;
  if (resource == Resource::Cpu) return true;
  const auto has_more = [&](const kube::PodPtr& pod) { return size_of(*pod->shape).limits.memory > limit; };
  return change.pod.shape->containers[0].heap.follows_limit &&
         (known.came_unsized || std::ranges::none_of(change.app.pods(), has_more));
}

}  // namespace

// No limit is lowered below 1.3 times a peak. A peak is published again once it has risen by a tenth for CPU,
// or by 2% for memory.
Breach limit_above_peak(const Facts& facts, const SizeChange& change) {
  constexpr Resources kMargin{1.3 / 1.1, 1.3 / 1.02};
  for (const Resource resource : kResources) {
    if (!change.lowers_limit(resource) || change.is_capped(resource)) continue;
    const Resources peak = facts.known_peak(change.app);
    const bool is_raised = follows_smaller_pods(facts, change, resource);
    if (change.to.limits[resource] < kMargin[resource] * peak[resource] / (is_raised ? 1.3 : 1))
      return fmt::format("a pod has used {}", text_of(peak, resource));
  }
  return {};
}

}  // namespace headroom::test::faults
