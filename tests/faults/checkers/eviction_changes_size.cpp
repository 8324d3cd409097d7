#include "tests/faults/checkers/checkers.h"

namespace headroom::test::faults {
namespace {

// A pod that has no node goes at once, so its replacement gets the quota that a dry run still lacks.
bool frees_quota_to_grow(const Truth& truth, const PodWrite& evict) {
  const kube::Recommendation& advice = truth.objects.vpas.find(evict.app.key)->status.recommendation;
  if (!evict.node.empty() || !advice.contains("main")) return false;
  const double target = kube::resources_of(advice.at("main").target.list()).cpu;
  const auto helps = [&](double left) {
    return target > claimed_by(evict.pod).cpu && left > 0 && left < target;
  };
  // The quota that the sender saw may not have counted this pod yet.
  const auto seen = evict.view.quotas.find({evict.app.key.ns, "compute"});
  return helps(truth.quota_left(evict.app.key.ns).cpu) ||
         (seen != evict.view.quotas.end() && helps(kube::resources_of(seen->second->left.requests).cpu));
}

}  // namespace

// The VPA evicts a pod only if its replacement gets another size, or the pod is down. Or if it was resized
// while down and then killed again, since no status shows whether its old limit is still in force.
Breach eviction_changes_size(const Facts& facts, const PodWrite& evict) {
  const Size size = running_size(evict.pod);
  if (evict.replacement != size || evict.pod.trouble().container_down) return {};
  if (evict.view.replacement != size) return {};  // That changed while the request was on its way.
  if (facts.of(evict.app).killed_again.contains(evict.pod.meta.key.name)) return {};
  if (frees_quota_to_grow(facts.truth, evict)) return {};
  return "its replacement is of the same size";
}

}  // namespace headroom::test::faults
