#pragma once

// vpa/decision/cuts/ brings requests down in steps. One pod takes each step first, and harm to any pod undoes
// it.

#include "vpa/decision/plan.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

constexpr double kDeepestCut = 0.5;  // The share of a request that a step leaves, at the least.
constexpr int kSoaksToGetReady = 3;

// What tells whether a cut does harm.
struct CutHealth {
  kube::PodPtr newest;                     // Even if it has gone, as a CronJob's pods do.
  const std::vector<kube::PodPtr>& ended;  // Those that have finished or gone during the cut, as last seen.
  const std::vector<kube::PodPtr>& turned_unready;  // Likewise, as they were at that moment.
  const std::map<std::string, UsageStats>& usage;
  std::function<bool(const kube::Pod&)> is_measured;  // These three are of the last reading.
  std::function<bool(const kube::Pod&, const std::string& container)> is_at_cpu_limit;
  double cores = 0;  // That all the pods use.
  // For how long this process has known a pod to be unready, by a clock that never jumps.
  std::function<Duration(const kube::Pod&)> seen_unready_for;
  bool has_autoscaler = false;
  Duration soak{};  // For how long the canary must stay healthy, and then all the pods.
};

// The input's safeguards, with the cut taken to the next stage, or undone, or with the next one offered.
Safeguards advance_cuts(const UpdateInput& input, const CutHealth& health);

// The floors of a pod that is being created beside `newest`, which may be null.
Floors floors_of_new_pod(const kube::PodShape& pod, const kube::PodPtr& newest, const Safeguards& safeguards,
                         bool is_canary);

// Whether its spec asks for no more than the cut leaves.
bool has_cut(const kube::PodShape& pod, const Cut& cut);

// Why a pod is not yet lowered from `present` to `target`.
Diagnostic why_cut_waits(const UpdateInput& input, const kube::PodShape& present,
                         const kube::PodShape& target);

// The request at which the steps end, or 0 if there is no target.
double goal_of_cuts(const kube::Recommendation& recommendation, const Safeguards& safeguards,
                    const std::string& container, Resource resource);

// The step down from the floors of `safeguards` that is worth making now, and the pod to try it on. `newest`
// stands for the pods while there is none.
std::optional<Cut> next_step(const UpdateInput& input, const Safeguards& safeguards,
                             const kube::PodPtr& newest);

}  // namespace headroom::vpa
