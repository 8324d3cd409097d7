#pragma once

// scheduler/ is the scheduler's loop: its configuration, queue, binding and preemption. Where a pod fits is
// decided in placement/.

#include <map>
#include <optional>
#include <set>
#include <string>

#include "kube/pause_watch.h"
#include "scheduler/config.h"
#include "scheduler/placement/evaluation/preemption.h"
#include "scheduler/placement/fit.h"
#include "scheduler/queue.h"
#include "scheduler/volume_binder.h"

namespace headroom::scheduler {

// Binds the pods that name one of its profiles. A pod takes its room from the moment of the decision, so the
// next decision does not wait for the bind. The cluster's caches must have synced.
class Scheduler {
 public:
  Scheduler(World world, const Config& config);
  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  // Also for when this replica becomes the leader.
  void run_soon();

  // Plans these replicas and holds their room, if they are this scheduler's to place. It replaces any
  // earlier reservation for that workload.
  void expect(const placement::NewReplicas& replicas);

 private:
  // Room that is kept for a short while for replicas that an autoscaler has just asked for.
  struct ExpectedReplicas {
    kube::Selector selector;
    Handle expiry;
  };

  // A pod that fits nowhere, until its victims are known. No other is tried meanwhile, so none takes its
  // room.
  struct Unplaced {
    kube::PodPtr pod;
    std::string owner;  // Of the reservations that are no obstacle to it.
    placement::PreemptionSearch search;
  };

  void stop_expecting(const kube::ObjectKey& key);
  std::string batch_of(const kube::Pod& pod) const;
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  void on_change(placement::Changes changes, const kube::Pod* placed);
  void count_queues() const;
  void export_victims();
  void back_off_node(const std::string& name);
  void run();
  void attempt(const kube::PodPtr& pod);
  void place(const kube::PodPtr& pod, const std::string& node);
  void on_bound(const kube::Pod& pod, const std::string& node, const Result<>& outcome);
  void give_back_room(const kube::Pod& pod);
  void resume_search();
  void search_for_victims(placement::Evaluation& evaluation);
  void on_no_node(const kube::PodPtr& pod, const placement::Diagnosis& diagnosis, placement::Preemption plan);
  void preempt(const placement::Preemption& plan, const kube::PodPtr& preemptor);
  void nominate(const kube::PodPtr& pod, placement::NodeId node);
  void withdraw_nomination(const kube::Pod& pod);
  void report_unschedulable(const kube::PodPtr& pod, const std::string& message);

  World world_;
  placement::Snapshot& snapshot_;
  Queue queue_;
  std::map<kube::ObjectKey, ExpectedReplicas> expected_;  // By namespace and owner.
  VolumeBinder volumes_{world_};
  kube::PauseWatch pause_watch_{world_.loop, world_.cluster, [this] { queue_.wake(placement::kAnyChange); }};
  std::optional<Unplaced> unplaced_;
  int binds_in_flight_ = 0;
  std::set<std::string> being_marked_;  // UIDs of the pods whose condition is being written.
  std::map<std::string, Handle> backed_off_nodes_;
  std::map<std::string, std::map<int32_t, double>> victims_;  // How many, by node and priority.
  Handle next_run_;

  Telemetry::Counter attempts_ =
      world_.telemetry.counter("headroom_scheduler_attempts_total", "Attempts to place a pod, by result.");
  Telemetry::Gauge pending_ =
      world_.telemetry.gauge("headroom_scheduler_pending_pods", "Pods that wait for a node, by queue.");
  Telemetry::Histogram attempt_time_ = world_.telemetry.latency_histogram(
      "headroom_scheduler_attempt_duration_seconds", "Time to choose a node for a pod, without the bind.");
  Telemetry::LabelledHistogram latency_ =
      world_.telemetry.histogram("headroom_scheduler_scheduling_latency_seconds",
                                 "Time from a pod's arrival in the queue until it was bound.",
                                 {0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 30, 120, 600, 3600});
};

}  // namespace headroom::scheduler
