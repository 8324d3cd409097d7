#include <algorithm>

#include "vpa/decision/cuts/cuts.h"
#include "vpa/decision/partial_growth.h"
#include "vpa/decision/plan.h"

namespace headroom::vpa {

kube::PodShape without_pending_growth(const kube::Pod& pod) {
  kube::PodShape shape = *pod.shape;
  keep_where(shape, kube::running_shape(pod),
             [](Resource, Size runs, Size asks) { return asks.request > runs.request; });
  return shape;
}

kube::PodShape size_in_place(const kube::Pod& pod, Floors floors, const UpdateInput& input) {
  const bool is_alone = std::ssize(input.pods) < input.min_replicas();
  const kube::PodShape present = without_pending_growth(pod);
  for (const kube::Container* container : kube::lasting_containers(present)) {
    Resources& least = floors.requests[container->name];
    for (const Resource resource : kResources) {
      const double half = round_up(resource, kDeepestCut * amount_in(container->requests, resource));
      if (least[resource] > 0) least[resource] = std::max(least[resource], half);
    }
    if ((container->heap != kube::Heap() || is_alone) && !container->restarts_to_resize.contains("memory"))
      floors.limits[container->name].memory = amount_in(container->limits, Resource::Memory);
  }
  return size_pod(present, input.guidance, floors, input.rules_for(pod));
}

std::optional<Diagnostic> stuck_resize(const kube::Pod& pod, const UpdateInput& input) {
  constexpr Duration kLongestResize = 1h;
  const Duration waited = std::min(input.now - pod.trouble().resize_since, input.seen_resizing_for(pod));
  const auto diagnostic = [&](const char* reason, std::string_view what) {
    return Diagnostic{reason,
                      fmt::format("node {} {} the resize of {}", pod.node_name, what, pod.meta.key.name)};
  };
  const bool overdue = waited >= input.settings.longest_deferral;
  const kube::Resize stage = pod.allocation->resize;
  if (stage == kube::Resize::Infeasible) return diagnostic("ResizeInfeasible", "can never grant");
  if (stage == kube::Resize::Deferred && overdue)
    return diagnostic("ResizeDeferred", "still has no room for");
  if (stage == kube::Resize::Failed && overdue) return diagnostic("ResizeFailed", "fails to make");
  if (stage == kube::Resize::InProgress && waited >= kLongestResize)
    return diagnostic("ResizeFailed", "does not finish");
  return std::nullopt;
}

}  // namespace headroom::vpa
