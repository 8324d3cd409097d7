#pragma once

// simulator/ runs the real controllers on a virtual clock, for `simulate`, `tune` and `report`. scenario/ is
// what it replays, and cluster/ the in-memory cluster that the tests use too.

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "forecast/predictor.h"
#include "simulator/cluster/job_runner.h"
#include "simulator/scenario/scenario.h"

namespace headroom::simulator {

// One workload at the end of one sync period.
struct Row {
  Time time;
  double demand = 0;
  int32_t replicas = 0;
  int32_t ready = 0;
  int32_t pending = 0;                     // With no node.
  std::optional<forecast::Peak> forecast;  // Of the demand, within the lead time.
  double request = 0;  // Under a VPA, the mean of its pods', of the resource that the demand is in.
  double growth = 1;   // A ready pod's limit, or else its request, over the template's.
};

struct Rescale {
  Time time;
  int32_t from = 0;
  int32_t to = 0;
  std::string reason;
};

struct WorkloadRun {
  kube::ObjectKey workload;
  std::string metric;
  std::optional<double> pod_capacity;  // Nothing where the metric is no load that pods share.
  std::vector<Row> rows;
  std::vector<Rescale> rescales;

  bool has_vpa = false;
  int64_t resizes = 0;
  int64_t evictions = 0;

  double capacity(const Row& row) const { return row.ready * pod_capacity.value_or(0) * row.growth; }
  double unserved(const Row& row) const {
    return pod_capacity ? std::max(row.demand - capacity(row), 0.0) : 0;
  }
};

// How the nodes were shared between the services and the Jobs.
struct ColocationResult {
  LendingMode lending = LendingMode::Off;
  double cpu_utilisation = 0;
  double hot_node_minutes = 0;  // Past an eviction threshold.
  JobRunner::Tally jobs;
  int64_t online_pods = 0;  // Those that were created during the run,
  Duration online_wait{};   // and how long they had no node, in all
  Duration longest_online_wait{};

  // Shares of the cluster's CPU.
  Series services;
  Series all;

  Duration mean_online_wait() const { return online_wait / std::max<int64_t>(online_pods, 1); }
};

struct Run {
  Mode mode = Mode::AsWritten;
  std::vector<WorkloadRun> workloads;  // Those that have a load.
  std::vector<std::string> remarks;
  std::optional<ColocationResult> colocation_result;  // With offline Jobs, or colocation's ConfigMap.
};

// Runs the real HPA, VPA, scheduler and colocation on a virtual clock. The same scenario always gives the
// same run.
Run simulate(const Scenario& scenario, const std::function<void(double fraction)>& progress = {});

struct Summary {
  std::optional<double> unserved;  // As a share of the demand.
  double pod_hours = 0;
  int scale_events = 0;
  Duration short_of_pods{};
  Duration pending{};        // With any pod that had no node.
  double request_hours = 0;  // Under a VPA.
};

// Sums up the rows from `from` until before `to`.
Summary summarize(const WorkloadRun& run, Duration period, Time from = Time::min(), Time to = Time::max());

}  // namespace headroom::simulator
