#include "colocation/upkeep/fallback.h"

#include "colocation/decision/decide.h"
#include "colocation/webhook/mutation.h"
#include "kube/objects/lending.h"
#include "scheduler/placement/fit.h"
#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::colocation {
namespace {

bool is_borrower(const kube::Pod& pod) {
  return kube::is_offline(pod) && !pod.finished() && is_on_lent_capacity(*pod.shape);
}

kube::PodPtr as_if_native(kube::Pod pod) {
  pod.shape = on_own_capacity(*pod.shape);
  pod.allocation = {};
  return std::make_shared<kube::Pod>(std::move(pod));
}

// Borrowers take no native room, so each is charged for the while as if it did.
void find_nodes(const std::vector<kube::PodPtr>& orphans, const std::vector<kube::PodPtr>& placed,
                placement::Planner& planner, std::vector<Fallback>& fallbacks) {
  placement::Snapshot& snapshot = planner.snapshot();
  placement::Trial trial(snapshot);
  for (const kube::PodPtr& pod : placed) trial.put_pod(as_if_native(*pod), pod->node_name);
  for (const kube::PodPtr& pod : orphans) {
    if (fallbacks.size() == kMostFallbacksAtOnce) break;
    if (snapshot.node_of(pod->meta.key)) continue;  // Its bind is on its way.
    const kube::PodPtr native = as_if_native(*pod);
    const placement::Fit fit = placement::fit_replacement(planner, *native);
    if (!fit || lent_by(*planner.cluster().nodes.find({"", fit.node}))) continue;
    trial.put_pod(native, fit.node);
    fallbacks.push_back({pod, fit.node});
  }
}

}  // namespace

std::vector<Fallback> plan_fallbacks(const Config& config, placement::Planner& planner, Time now) {
  if (config.enabled && !config.falls_back) return {};
  std::vector<Fallback> fallbacks;
  std::vector<kube::PodPtr> orphans;
  std::vector<kube::PodPtr> placed;
  for (const auto& [key, pod] : planner.cluster().pods.all()) {
    if (!is_borrower(*pod)) continue;
    if (!pod->node_name.empty()) {
      placed.push_back(pod);
    } else if (pod->meta.deleting || fallbacks.size() == kMostFallbacksAtOnce) {
      continue;
    } else if (pod->meta.controller->name.empty()) {
      orphans.push_back(pod);
    } else if (!config.enabled || (pod->unscheduled && now - pod->meta.created >= kFallBackAfter &&
                                   !placement::fit_replacement(planner, *pod))) {
      fallbacks.push_back({pod});
    }
  }
  if (!config.enabled && !orphans.empty()) find_nodes(orphans, placed, planner, fallbacks);
  return fallbacks;
}

}  // namespace headroom::colocation
