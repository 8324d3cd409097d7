#pragma once

// assembly/ is the one place where the controllers are wired to each other, for `headroom run`, the simulator
// and the tests.

#include <functional>
#include <optional>
#include <string>

#include "colocation/controller.h"
#include "colocation/lending/load_feed.h"
#include "history/workload_archive.h"
#include "hpa/controller.h"
#include "scheduler/scheduler.h"
#include "vpa/controller.h"

namespace headroom::assembly {

// What all controllers of a process share.
struct Dependencies {
  Loop& loop;
  kube::Cluster& cluster;
  placement::Planner& planner;
  Telemetry& telemetry;
  metrics::Source& metrics;
  std::function<bool()> leading = [] { return true; };
  std::function<bool()> synced = [] { return true; };  // False while a cache is being listed again.
};

struct HpaSetup {
  hpa::Options options;
  bool checks_room = true;
  hpa::LoadPast load_past;
  decltype(hpa::World::on_decision) on_decision;
  decltype(hpa::World::foresight) foresight;
};

struct VpaSetup {
  vpa::Options options;
  decltype(vpa::World::load_past) load_past;
  std::function<bool()> has_webhook = [] { return true; };
};

using LoadSeries = decltype(history::WorkloadArchive::World::load_past);

// Start those that are wanted once the caches have synced: the HPA before the VPA and colocation, and the
// history before its archive and colocation. The others stay empty.
class Controllers : private Dependencies {
 public:
  explicit Controllers(Dependencies dependencies) : Dependencies(std::move(dependencies)) {}
  Controllers(const Controllers&) = delete;
  Controllers& operator=(const Controllers&) = delete;

  void start_hpa(hpa::Actions& actions, kube::EventRecorder& events, HpaSetup setup);
  void start_vpa(vpa::Actions& actions, kube::EventRecorder& events, VpaSetup setup);
  void start_scheduler(scheduler::Actions& actions, kube::EventRecorder& events,
                       const scheduler::Config& config);
  void start_history(metrics::UsageSource& usage, bool keeps_peaks,
                     Duration period = metrics::UsagePoller::kPeriod);
  void start_archive(std::string ns, history::Storage<history::Blob> storage,
                     history::Storage<history::Blob> legacy_colocation = {}, LoadSeries load_past = nullptr);

  // Colocation lends nothing until configure_colocation() is called.
  colocation::World start_colocation(colocation::Actions& actions, kube::EventRecorder& events,
                                     colocation::Options options);
  void configure_colocation(const colocation::Config& config);

  void on_leading();
  void on_synced();  // The caches are whole again, after changes were lost.
  void add_final_saves(history::FinalSaves& saves) const;

  std::optional<scheduler::Scheduler> pod_scheduler;
  std::optional<hpa::Controller> hpa_controller;
  std::optional<vpa::Controller> vpa_controller;
  std::optional<metrics::UsagePoller> poller;
  std::optional<history::WorkloadHistory> workload_history;
  std::optional<colocation::Controller> colocation_controller;

 private:
  std::function<bool()> may_take_room() const;

  std::optional<history::WorkloadArchive> archive_;
  std::optional<colocation::LoadFeed> load_feed_;
};

}  // namespace headroom::assembly
