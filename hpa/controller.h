#pragma once

// hpa/ is the horizontal autoscaler. `Controller` has a `Reconciler` for each object, which gathers
// readings, checks ownership/, adds a prediction/, makes the decision/, and writes the scale and the
// status/.

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "hpa/context.h"
#include "hpa/sync_schedule.h"

namespace headroom::hpa {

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
    return context_.predictor(autoscaler, series);
  }

  // The online replicas that have no node yet, and that forecasts and schedules will ask for within each
  // autoscaler's lead time and `further`.
  std::vector<placement::NewReplicas> coming_replicas(placement::Planner& planner, Duration further) const;

 private:
  using Object = std::shared_ptr<const kube::Autoscaler>;

  void on_autoscaler(const Object& before, const Object& after);
  void tell_those_on(const kube::WorkloadId& workload, void (Reconciler::*tell)());
  void count_objects() const;
  void publish_forecasts() const;

  Context context_;
  SyncSchedule schedule_;
  std::map<Key, std::shared_ptr<Reconciler>> reconcilers_;
  Telemetry::Gauge objects_;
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
