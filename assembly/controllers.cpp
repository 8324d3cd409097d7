#include "assembly/controllers.h"

#include "base/check.h"

namespace headroom::assembly {

// A partial list of pods would make nodes look emptier than they are.
std::function<bool()> Controllers::may_take_room() const {
  return [this] { return leading() && synced(); };
}

void Controllers::start_hpa(hpa::Actions& actions, kube::EventRecorder& events, HpaSetup setup) {
  CHECK(!vpa_controller && !colocation_controller);
  hpa::World world{loop,
                   cluster,
                   metrics,
                   actions,
                   events,
                   telemetry,
                   leading,
                   std::move(setup.on_decision),
                   std::move(setup.foresight),
                   std::move(setup.load_past)};
  if (setup.checks_room) {
    world.planner = &planner;
    world.announce_replicas = [this](const placement::NewReplicas& replicas) {
      if (pod_scheduler) pod_scheduler->expect(replicas);
    };
  }
  hpa_controller.emplace(std::move(world), setup.options);
}

void Controllers::start_vpa(vpa::Actions& actions, kube::EventRecorder& events, VpaSetup setup) {
  if (hpa_controller) setup.options.hpa_tolerance = hpa_controller->settings().tolerance;
  vpa_controller.emplace(
      vpa::World{loop, cluster, planner, metrics, actions, events, telemetry, may_take_room(),
                 std::move(setup.has_webhook), std::move(setup.load_past)},
      std::move(setup.options));
}

void Controllers::start_scheduler(scheduler::Actions& actions, kube::EventRecorder& events,
                                  const scheduler::Config& config) {
  pod_scheduler.emplace(scheduler::World{loop, cluster, planner, actions, events, telemetry, may_take_room()},
                        config);
}

void Controllers::start_history(metrics::UsageSource& usage, bool keeps_peaks, Duration period) {
  workload_history.emplace(loop, cluster, poller.emplace(loop, cluster, usage, period), keeps_peaks);
}

void Controllers::start_archive(std::string ns, history::Storage<history::Blob> storage,
                                history::Storage<history::Blob> legacy_colocation, LoadSeries load_past) {
  archive_.emplace(history::WorkloadArchive::World{loop, poller.value(), workload_history.value(), leading,
                                                   std::move(ns), std::move(storage),
                                                   std::move(legacy_colocation), std::move(load_past)});
}

colocation::World Controllers::start_colocation(colocation::Actions& actions, kube::EventRecorder& events,
                                                colocation::Options options) {
  colocation::World world{loop,    cluster, planner,   poller.value(), workload_history.value(),
                          actions, events,  telemetry, may_take_room()};
  if (hpa_controller)
    world.coming_replicas =
        std::bind_front(&hpa::Controller::coming_replicas, &*hpa_controller, std::ref(planner));
  colocation_controller.emplace(world, options);
  load_feed_.emplace(loop, planner, world.poller,
                     [this](const kube::Pod& pod) { return colocation_controller.value().usual_day(pod); });
  return world;
}

void Controllers::configure_colocation(const colocation::Config& config) {
  colocation_controller.value().configure(config);
  load_feed_.value().configure(config);
}

void Controllers::on_leading() {
  if (hpa_controller) hpa_controller->sync_all();
  if (vpa_controller) vpa_controller->sync_all();
  on_synced();
}

void Controllers::add_final_saves(history::FinalSaves& saves) const {
  if (archive_) archive_->add_final_saves(saves);
  if (hpa_controller) hpa_controller->add_final_saves(saves);
  if (vpa_controller) vpa_controller->add_final_saves(saves);
}

void Controllers::on_synced() {
  if (pod_scheduler) pod_scheduler->run_soon();
}

}  // namespace headroom::assembly
