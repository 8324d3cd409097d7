#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {
namespace {

// The smallest request with which a pod has served for the time of a trial.
double smallest_tried(const Facts& facts, const App& app, Resource resource) {
  constexpr Duration kTrial = 10min - 5s;  // Stored times are in whole seconds.
  const Duration trial = std::max(kTrial - facts.clock_doubt(facts.now() - (3 * kTrial)), Duration::zero());
  double tried = -(app.template_size().requests[resource]);
  for (const auto& [pod, requests] : facts.of(app).served_with)
    tried = requests.highest_lasting(trial, facts.now(), tried,
                                     [&](Resources load) { return -(load[resource]); });
  return -tried;
}

}  // namespace

// Until a pod has served with a lower request for 10 minutes, no second pod is cut to that. In a burst of new
// pods, each of the two webhooks may pick a canary. What maxAllowed once forced on all pods needs no trial.
Breach canary_first(const Facts& facts, const SizeChange& change) {
  for (const Resource resource : kResources) {
    const double request = change.to.requests[resource];
    if (!change.lowers(resource) || change.is_capped(resource) ||
        request >= facts.lowest_cap(change.app, kNow)[resource] ||
        request >= smallest_tried(facts, change.app, resource))
      continue;
    const auto is_another_canary = [&](const kube::PodPtr& pod) {
      return pod->meta.key != change.pod.meta.key && change.view.pods.contains(pod->meta.key) &&
             larger(claimed_by(*pod), change.view.most_claimed_by(*pod))[resource] <= request;
    };
    if (std::ranges::any_of(change.app.pods(), is_another_canary))
      return fmt::format("another pod is still trying that {} request", name_of(resource));
  }
  return {};
}

}  // namespace headroom::test::faults
