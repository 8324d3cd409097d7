#pragma once

#include <vector>

#include "vpa/context.h"
#include "vpa/decision/plan.h"
#include "vpa/updater/pod_timers.h"
#include "vpa/usage/usage_tracker.h"

namespace headroom::vpa {

// Watches one workload's pods for the harm that undoes a cut, and takes the cut from stage to stage.
class CutMonitor {
 public:
  CutMonitor(const Context& context, UsageTracker& usage_tracker)
      : context_(context), usage_tracker_(usage_tracker) {}

  // Returns whether the change was a setback, which should be judged soon.
  bool on_pod(const kube::PodPtr& before, const kube::PodPtr& after);

  // The next state of the input's safeguards.
  Safeguards advance(const VpaPtr& vpa, const UpdateInput& input, const kube::PodPtr& newest);

  // Whether a pod that is being created is to be the first with the cut that is on offer.
  bool takes_offer(const kube::VerticalAutoscaler& vpa, const Safeguards& safeguards, bool dry_run);

  // Whether a new pod has taken it so lately that the cache may not show that pod.
  bool awaits_new_canary() const;

  // Call it once a period.
  void forget_old_starts();

 private:
  bool has_just_given_offer() const;
  bool can_judge(const kube::Pod& canary) const;

  const Context& context_;
  UsageTracker& usage_tracker_;
  PodTimers lately_started_{context_.loop};  // A resize counts as a start.
  PodTimers lately_unready_{context_.loop};
  bool cutting_ = false;
  std::vector<kube::PodPtr> ended_;  // These two are kept while a cut is under way.
  std::vector<kube::PodPtr> turned_unready_;
  Time last_offer_;     // To a new pod, which the cache shows only a little later.
  Time offered_since_;  // Which offer that was.
  bool offer_was_retaken_ = false;
};

}  // namespace headroom::vpa
