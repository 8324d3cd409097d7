#pragma once

#include <random>
#include <string>
#include <vector>

#include "kube/objects/meta.h"
#include "tests/support/recorded_past.h"
#include "vpa/recommender/usage.h"

namespace headroom::test {

// A random workload of one container, "app", whose true usage is known.
class GeneratedWorkload {
 public:
  // It is a Deployment, Rollout, StatefulSet, DaemonSet or CronJob.
  GeneratedWorkload(std::string ns, kube::Reference workload, Time from, Time to, uint64_t seed);

  // Then kube-state-metrics knows nothing of it.
  void hide_owners() { has_owners_ = false; }

  // Writes it as cAdvisor and kube-state-metrics would, with their jitter, gaps and duplicates.
  void record(RecordedPast& past);

  // From exact samples, one a minute.
  vpa::ContainerPast truth() const;

  const std::string& ns() const { return ns_; }
  const kube::Reference& workload() const { return workload_; }
  std::string description() const;

 private:
  // One run of the container.
  struct Life {
    std::string pod;
    kube::Reference owner;
    Time from;
    Time to;
    std::vector<double> cores;    // In each tick.
    std::vector<double> counter;  // At the start of each tick, and at the end.
    double bytes = 0;

    double counter_at(Time time) const;
  };

  double between(double low, double high);
  bool chance(double share) { return between(0, 1) < share; }
  Duration ticks_between(Duration low, Duration high);
  std::string generated(size_t length, std::string_view characters);

  void add_runs();
  void add_generations();
  void add_pod(const std::string& pod, const kube::Reference& owner, Time from, Time to);
  void add_life(const std::string& pod, const kube::Reference& owner, Time from, Time to);
  double cores_at(Time time, Duration age) const;
  double bytes_at(const Life& life, Time time) const;

  void scrape(const Life& life, const std::string& job, RecordedPast& past);
  void record_state(const Life& life, RecordedPast& past);

  std::string ns_;
  kube::Reference workload_;
  Time from_;
  Time to_;
  std::mt19937_64 random_;

  double cores_;
  double bytes_;
  double daily_swing_;
  Duration burst_period_;  // 0 is none.
  Duration burst_phase_;
  double start_factor_;

  Duration interval_;
  bool has_twins_;
  bool has_ids_;
  bool has_start_times_;
  bool has_owners_ = true;
  std::vector<std::pair<Time, Time>> gaps_;

  std::vector<Life> lives_;
};

}  // namespace headroom::test
