#pragma once

#include <deque>

#include "base/async/ticker.h"
#include "metrics-adapter/source.h"
#include "simulator/simulated_cluster.h"
#include "simulator/simulation.h"

namespace headroom::simulator {

// What every pod and node really uses, for the usage poller. On a node whose CPU is full, the
// Jobs' pods get what the others leave.
class SimulatedUsage final : public metrics::UsageSource {
 public:
  static constexpr Duration kPeriod = 15s;

  struct OnNode {
    Resources services;
    Resources jobs;
    double job_speed = 1;
  };

  struct Reading {
    Time time;
    std::map<std::string, std::vector<std::pair<kube::PodPtr, Resources>>> pods;  // By namespace.
    std::map<std::string, OnNode> nodes;
  };

  // `on_reading` runs once a period.
  SimulatedUsage(SimulatedCluster& cluster, const Scenario& scenario,
                 std::function<void(const Reading&)> on_reading);

  // The usage is of a whole namespace, and as old as the scenario's metrics are.
  void pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) override;
  void node_usage(Callback<metrics::NodeUsages> done) override;

 private:
  void read();
  void read_services(Reading& reading) const;
  void read_jobs(Reading& reading) const;
  const Reading* published() const;

  SimulatedCluster& cluster_;
  const Scenario& scenario_;
  LoadIndex loads_{scenario_};
  std::function<void(const Reading&)> on_reading_;
  std::deque<Reading> readings_;  // The oldest first.
  Ticker ticker_{cluster_.loop, kPeriod, [this] { read(); }};
};

// Adds up a run's ColocationResult. It must live for as long as the cluster's pods change.
class ColocationTally {
 public:
  ColocationTally(const Scenario& scenario, SimulatedCluster& cluster);

  void add(const SimulatedUsage::Reading& reading);
  ColocationResult finish();

 private:
  void count_wait(const kube::Pod& pod);

  const Scenario& scenario_;
  const SimulatedCluster& cluster_;
  colocation::Config config_ = colocation_of(scenario_);
  ColocationResult result_;
};

}  // namespace headroom::simulator
