#pragma once

#include <set>
#include <string>

#include "base/telemetry.h"
#include "kube/cluster.h"
#include "kube/events.h"
#include "scheduler/actions.h"
#include "scheduler/placement/plugin.h"
#include "scheduler/queue.h"

namespace headroom::scheduler {

struct World {
  Loop& loop;
  kube::Cluster& cluster;
  Actions& actions;
  kube::EventRecorder& events;
  Telemetry& telemetry;
  std::function<bool()> leading;
};

// Binds the pods that name it. A pod takes its room from the moment of the decision, so the next decision
// does not wait for the bind. The cluster's caches must have synced.
class Scheduler {
 public:
  Scheduler(World world, std::string name);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Also for when this replica becomes the leader.
  void run_soon();

 private:
  void on_node(const kube::Node* before, const std::shared_ptr<const kube::Node>& after);
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void run();
  void attempt(const kube::PodPtr& pod);
  void on_bound(const kube::Pod& pod, const std::string& node, const Result<>& outcome);
  void report_unschedulable(const kube::PodPtr& pod, const std::string& message);

  World world_;
  std::string name_;
  placement::Profile profile_;
  placement::Snapshot snapshot_;
  Queue queue_;
  int binds_in_flight_ = 0;
  std::set<std::string> being_marked_;  // UIDs of the pods whose condition is being written.
  Handle next_run_;

  Telemetry::Counter attempts_;
  Telemetry::Gauge pending_;
  Telemetry::Histogram attempt_time_;
};

}  // namespace headroom::scheduler
