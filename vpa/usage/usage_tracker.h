#pragma once

// vpa/usage/ collects what a workload's containers use: from metrics as they come, and from stored history
// and Prometheus at a start.

#include <map>
#include <vector>

#include "kube/objects/autoscaling/histories.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/store.h"
#include "vpa/decision/hpa_target.h"
#include "vpa/usage/gather.h"
#include "vpa/usage/replica_states.h"

namespace headroom::vpa {

// What is known of one workload's usage.
class UsageTracker {
 public:
  explicit UsageTracker(const kube::Store<kube::Node>& nodes) : nodes_(nodes) {}

  void observe(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
               const std::vector<HpaTarget>& hpa_targets);
  void on_pod(const kube::Pod& before, const kube::Pod& after);
  // `pod` is as it was before the kill, if that is known.
  void add_oom_kill(const kube::Pod& pod, const kube::OomKill& kill);
  bool knows_of(const kube::OomKill& kill) const;  // Or of a later one.

  void add_past(const std::string& container, const UsageStats& past);
  void add_past(const HpaTarget& hpa_target, const PastUsage& past);

  // Whether something urgent has happened since the last call: an OOM kill, or a day's new peak.
  bool take_urgent_change() { return std::exchange(urgent_change_, false); }

  // Likewise for a day's new peak of CPU, which is worth advice but no save.
  bool take_cpu_peak() { return std::exchange(cpu_peaked_, false); }

  // These three are of the last reading.
  bool is_measured(const kube::Pod& pod) const;
  bool is_at_cpu_limit(const kube::Pod& pod, const std::string& container) const;
  double cores() const { return cores_; }

  // Whether it was OOM-killed at a limit that may not have been in force.
  bool was_killed_again(const kube::Pod& pod) const;

  const std::map<std::string, UsageStats>& usage() const { return usage_; }

  // The results point into this object, until the next observe().
  std::vector<HpaTarget> with_demand(std::vector<HpaTarget> hpa_targets);

  void save_into(kube::UsageHistory& history) const;

  // Adds it to what it has. It gives what could not be read.
  std::vector<std::string> restore(const kube::UsageHistory& history, Time now);

 private:
  struct PodState {
    size_t uid = 0;      // Its hash.
    Time sampled;        // By the source's clock.
    uint32_t first = 0;  // These two are its part of `replicas_`.
    uint32_t containers = 0;
    uint32_t at_cpu_limit = 0;  // A bit for each container.
    bool measured = false;
    bool killed_again = false;
    bool limit_in_force = false;  // Whether its cgroup surely has the memory limit in its status.
  };

  struct DailyPeak {
    Time day;
    double amount = 0;
  };

  void follow_clock(Time now);
  void forget_unused(Time now, const std::vector<kube::PodPtr>& pods,
                     const std::vector<HpaTarget>& hpa_targets);
  PodState& follow(const kube::Pod& pod);
  const PodState* find(const kube::Pod& pod) const;
  void observe_pods(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings);
  void observe_pod(Time now, const kube::Pod& pod, const Readings& readings, PodState& followed,
                   std::vector<ReplicaState>& replicas);
  bool add(const std::string& container, const UsageSample& sample, ReplicaState& replica);
  void observe_demand(Time now, const std::vector<kube::PodPtr>& pods, const Readings& readings,
                      const HpaTarget& hpa_target);

  const kube::Store<kube::Node>& nodes_;
  std::map<std::string, UsageStats> usage_;  // These two are by container.
  std::map<std::string, PerResource<DailyPeak>> peaks_;
  std::vector<PodState> pods_;  // In the order of `uid`.
  ReplicaStates replicas_;
  std::map<std::string, HourlyDemand> demand_;  // By series.
  Time observed_;
  double cores_ = 0;
  bool urgent_change_ = false;
  bool cpu_peaked_ = false;
};

}  // namespace headroom::vpa
