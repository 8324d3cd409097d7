#include "kube/cluster/disruption_tracker.h"

#include <algorithm>

#include "base/http/message.h"

namespace headroom::kube {
namespace {

// A budget's number may never drop for a pod, as when another becomes ready at the same time.
constexpr Duration kLongestCharge = 1min;

}  // namespace

DisruptionTracker::DisruptionTracker(Store<Pod>& pods, Store<DisruptionBudget>& budgets) : budgets_(budgets) {
  pods.observe([this](const auto& before, const auto& after) {
    if (!after) leaving_.erase(before->meta.uid);
  });
  budgets.observe([this](const auto& before, const auto& after) {
    if (before) settle(*before, after.get());
  });
}

// A budget does not say for which pod its number dropped, so the oldest charges go.
void DisruptionTracker::settle(const DisruptionBudget& before, const DisruptionBudget* after) {
  int shown = after == nullptr ? INT32_MAX : before.disruptions_allowed - after->disruptions_allowed;
  std::erase_if(charges_, [&](const Charge& one) { return one.budget == before.meta.key && shown-- > 0; });
}

Callback<> DisruptionTracker::charge(const Pod& pod, Duration uptime, Callback<> done) {
  std::erase_if(charges_,
                [&](const Charge& one) { return one.until <= uptime || one.pod_uid == pod.meta.uid; });
  // No budget counts such a pod as healthy, so its going takes nothing from one.
  const bool is_healthy = !pod.meta.deleting && pod.ready != Readiness::False;
  for (const auto& budget : budgets_.covering(pod.meta)) {
    if (is_healthy && !budget->disrupted_pods.contains(pod.meta.key.name))
      charges_.push_back({budget->meta.key, pod.meta.uid, uptime + kLongestCharge});
  }
  return lifetime_.guard([this, uid = pod.meta.uid, then = std::move(done)](const Result<>& outcome) {
    if (!outcome && outcome.error().is_refusal())
      std::erase_if(charges_, [&](const Charge& one) { return one.pod_uid == uid; });
    if (then) then(outcome);
  });
}

Callback<> DisruptionTracker::charge_removal(const Pod& pod, Removal removal, Duration uptime,
                                             Callback<> done) {
  leaving_[pod.meta.uid] = {removal};
  return charge(pod, uptime, [=, this, uid = pod.meta.uid, then = std::move(done)](const Result<>& outcome) {
    if (const auto found = leaving_.find(uid); found != leaving_.end() && found->second.removal == removal) {
      if (removal == Removal::Eviction) found->second.until = uptime + kLongestCharge;
      if (!outcome && outcome.error().http_status != http::kNotFound) leaving_.erase(found);
    }
    then(outcome);
  });
}

bool DisruptionTracker::is_leaving(const Pod& pod, Duration uptime) const {
  const auto found = leaving_.find(pod.meta.uid);
  return pod.meta.deleting || (found != leaving_.end() && uptime < found->second.until);
}

bool DisruptionTracker::is_being_preempted(const Pod& pod) const {
  const auto found = leaving_.find(pod.meta.uid);
  return found != leaving_.end() && found->second.removal == Removal::Preemption;
}

std::map<ObjectKey, int> DisruptionTracker::outstanding(Duration uptime) const {
  std::map<ObjectKey, int> counts;
  for (const Charge& one : charges_) {
    if (uptime < one.until) ++counts[one.budget];
  }
  return counts;
}

std::optional<std::string> DisruptionTracker::objection(const Pod& pod, Duration uptime) const {
  if (charges_.empty() || pod.ready == Readiness::False) return std::nullopt;
  for (const auto& budget : budgets_.covering(pod.meta)) {
    const auto charged = std::ranges::count_if(charges_, [&](const Charge& one) {
      return one.budget == budget->meta.key && one.pod_uid != pod.meta.uid && uptime < one.until;
    });
    if (charged > 0 && charged >= budget->disruptions_allowed)
      return fmt::format("a pod under the PodDisruptionBudget {} has just been disrupted",
                         budget->meta.key.name);
  }
  return std::nullopt;
}

}  // namespace headroom::kube
