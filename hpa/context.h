#pragma once

#include "base/async/loop.h"
#include "base/telemetry.h"
#include "hpa/actions.h"
#include "hpa/observing.h"
#include "hpa/ownership/ownership.h"
#include "hpa/ownership/selector_index.h"
#include "hpa/prediction/fit_queue.h"
#include "hpa/prediction/history_store.h"
#include "kube/cluster.h"
#include "kube/events.h"
#include "metrics-adapter/source.h"
#include "scheduler/placement/fit.h"

namespace headroom::hpa {

// All that the controller uses of the outside: a real cluster, or one in memory.
struct World {
  Loop& loop;
  kube::Cluster& cluster;
  metrics::Source& metrics;
  Actions& actions;
  kube::EventRecorder& events;
  Telemetry& telemetry;
  std::function<bool()> leading;

  // For the simulator.
  std::function<void(const kube::Autoscaler&, const Decision&)> on_decision;
  std::function<Foresight(const kube::Autoscaler&)> foresight;

  LoadPast load_past;  // Empty without Prometheus.

  // With a planner, an autoscaler tells whether its new replicas fit, and announces them as it asks for them.
  placement::Planner* planner = nullptr;
  std::function<void(const placement::NewReplicas&)> announce_replicas;
};

struct Options {
  Settings settings;
  StockHpas stock_hpas = StockHpas::Auto;
  bool observe_only = false;  // Headroom may not scale, so it only observes, even Autoscalers.
};

// What the reconcilers of all autoscalers share.
struct Context : World, Options {
  Context(World world, Options options) : World(std::move(world)), Options(options) {}

  DecisionObserver* decision_observer = nullptr;
  SelectorIndex selector_index{cluster};
  FitQueue fit_queue{loop};
  LoadHistoryStore history_store{loop, cluster.load_histories, actions, events, leading};

  Telemetry::Counter rescales =
      telemetry.counter("headroom_hpa_rescales_total", "Changes of scale, by direction.");
  Telemetry::Counter warnings =
      telemetry.counter("headroom_hpa_warnings_total", "Warning events, by reason.");
  Telemetry::Counter guards =
      telemetry.counter("headroom_hpa_guards_total", "Decisions that a guard changed, by guard.");
  Telemetry::Counter differences =
      telemetry.counter("headroom_hpa_differences_total",
                        "Times that Headroom would have chosen otherwise than the controller it observes.");
  Telemetry::Histogram sync_time = telemetry.latency_histogram(
      "headroom_hpa_sync_duration_seconds", "Time from the start of a sync until its last write.");
};

}  // namespace headroom::hpa
