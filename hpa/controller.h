#pragma once

// hpa/ is the horizontal autoscaler. `Controller` has a `Reconciler` for each object, which gathers
// readings, checks ownership/, adds a prediction/, makes the decision/, and writes the scale and the
// status/.

#include <list>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/async/loop.h"
#include "hpa/context.h"
#include "hpa/key.h"

namespace headroom::hpa {

// Visits every key once a period. Keys of one namespace go together, in batches, so that their pod metrics
// can be fetched in one request; the batches are spread over the period.
class SyncSchedule {
 public:
  // Two ticks of a key are never less than a period apart, so a policy of that length has always run out.
  using Visit = std::function<void(const Key&, Time tick)>;

  SyncSchedule(Loop& loop, Duration period, Visit visit)
      : loop_(loop), period_(period), visit_(std::move(visit)) {}

  void add(const Key& key);
  void remove(const Key& key);

  Time next_visit(const Key& key) const;

 private:
  struct Batch {
    std::set<Key> members;
    Handle timer;
    Time due;
  };

  void arm(Batch& batch, Duration delay);

  Loop& loop_;
  Duration period_;
  Visit visit_;
  std::map<std::string, std::list<Batch>> by_namespace_;
  int batches_made_ = 0;
};

class Reconciler;

// What the controller knows of one autoscaler between its syncs. Valid until the loop runs again.
struct AutoscalerState {
  std::optional<std::string> objection;  // Why Headroom only observes. Nothing if it manages.
  const Tuning& tuning;
  const ScaleHistory& history;
  Time next_sync;
};

// Scales workloads for every HPA and Autoscaler in the cluster's caches, which must have synced.
class Controller {
 public:
  Controller(World world, Options options);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;

  // For when this replica becomes the leader.
  void sync_all();

  void add_final_saves(history::FinalSaves& saves) const { context_.history_store.add_final_saves(saves); }

  // The controller has at most one observer. Null removes it.
  void set_decision_observer(DecisionObserver* decision_observer) {
    context_.decision_observer = decision_observer;
  }

  const Settings& settings() const { return context_.settings; }
  bool leading() const { return context_.leading(); }

  std::vector<const Reconciler*> reconcilers_in(const std::string& ns) const;

  // These two are for an autoscaler that is in the caches. The predictor is null unless that series is being
  // learned.
  AutoscalerState state_of(const kube::Autoscaler& autoscaler) const;
  const forecast::Predictor* predictor(const kube::Autoscaler& autoscaler, const std::string& series) const {
    return context_.history_store.predictor(autoscaler, series);
  }

  // The online replicas that have no node yet, and that forecasts and schedules will ask for within each
  // autoscaler's lead time and `further`.
  std::vector<placement::NewReplicas> coming_replicas(placement::Planner& planner, Duration further) const;

 private:
  void on_autoscaler(const kube::AutoscalerPtr& before, const kube::AutoscalerPtr& after);
  void tell_those_on(const kube::WorkloadId& workload, void (Reconciler::*tell)());
  void count_objects() const;
  void publish_forecasts() const;

  Context context_;
  SyncSchedule schedule_;
  std::map<Key, std::shared_ptr<Reconciler>> reconcilers_;
  Telemetry::Gauge objects_ =
      context_.telemetry.gauge("headroom_hpa_objects", "HPAs and Autoscalers, managed or observed.");
  Telemetry::Gauge predicted_replicas_ =
      context_.telemetry.gauge("headroom_hpa_predicted_replicas",
                               "Replicas that a workload's reliable forecasts need within the lead time.");
  Telemetry::Gauge predicted_demand_ = context_.telemetry.gauge(
      "headroom_hpa_predicted_demand",
      "The highest total demand expected within the lead time, in the metric's own unit.");
  Telemetry::Gauge forecast_error_ = context_.telemetry.gauge(
      "headroom_hpa_forecast_error_ratio", "A forecast's recent absolute error, as a share of the demand.");
};

}  // namespace headroom::hpa
