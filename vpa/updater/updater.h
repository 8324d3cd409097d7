#pragma once

// vpa/updater/ acts on running pods: it resizes or evicts them as the plan says, and watches for the harm
// that undoes a cut.

#include <memory>
#include <utility>

#include "base/async/lifetime.h"
#include "kube/cluster/stale_versions.h"
#include "vpa/context.h"
#include "vpa/decision/plan.h"
#include "vpa/updater/pod_timers.h"

namespace headroom::vpa {

// How far a workload's pods are from their recommendation.
struct UpdateProgress {
  bool up_to_date = false;
  Diagnostic diagnostic;
};

// Brings one workload's running pods to the size that its VPA's status recommends.
class Updater {
 public:
  // `wake` asks for run() to be called soon.
  Updater(Context& context, const kube::VerticalAutoscaler& vpa, Task wake);

  // Nothing, if it is too soon to tell.
  std::optional<UpdateProgress> run(const VpaPtr& vpa, const UpdateInput& input);

  // The planner's input, with no HPA targets and no kills filled in.
  UpdateInput update_input(const VpaPtr& vpa, const Guidance& guidance, const TargetWorkload& workload);

  // What the last run wants as the ceilings of the safeguards, if that is not what they have.
  std::optional<Amounts> take_new_ceilings() { return std::exchange(new_ceilings_, std::nullopt); }

  void on_pod(const VpaPtr& vpa, const kube::PodPtr& before, const kube::PodPtr& after);

 private:
  struct Eviction {
    VpaPtr vpa;  // As it was then.
    Time time;
    std::optional<kube::Requirements> outdated;      // The size of the pod that went, if it was to change.
    std::optional<kube::Requirements> beyond_quota;  // The new size, if it did not fit beside that pod.
  };

  void ask_for_ceilings(const Amounts& ceilings, const UpdateInput& input);
  std::optional<Diagnostic> bar_to_evictions(const std::string& ns);
  bool must_wait_for_quota(const kube::Pod& pod, const kube::PodShape& size) const;
  std::optional<Diagnostic> carry_out(const VpaPtr& vpa, const Update& update);
  void on_resized(const VpaPtr& vpa, const Update& update, const Result<>& outcome);
  void on_evicted(const VpaPtr& vpa, const Update& update, const Result<>& outcome);
  void judge_new_pod(const VpaPtr& vpa, const kube::Pod& pod);
  void announce(const kube::VerticalAutoscaler& vpa, const std::optional<Diagnostic>& obstacle);

  Context& context_;
  Task wake_;
  Lifetime lifetime_;
  kube::StaleVersions stale_pods_{context_.loop, 1min};
  std::map<std::string, std::string> resizing_;  // By uid: to what, until the kubelet has done it.
  std::set<std::string> not_resizable_;          // Uids.
  kube::Recommendation refused_for_;             // Another size may be accepted.
  Time last_resize_;
  PodTimers resize_seen_{context_.loop};  // From when a pod's status showed the resize.
  std::unique_ptr<Eviction> eviction_;    // Until its replacement is seen.
  std::optional<Time> futile_since_;
  std::optional<Time> kept_small_;     // When a quota last did that to a replacement, as was to be feared.
  std::optional<Diagnostic> refusal_;  // By the API server, which is not asked again before `retry_at_`.
  Time retry_at_;
  std::optional<Amounts> new_ceilings_;
  std::string announced_;
  bool busy_ = false;  // Some pod is outdated, so a change in any may let it go on.
};

}  // namespace headroom::vpa
