#include "tests/faults/process.h"

#include "assembly/controllers.h"
#include "base/log.h"
#include "colocation/webhook/admission.h"
#include "tests/faults/scene.h"
#include "tests/faults/usage_source.h"
#include "tests/faults/watch.h"

namespace headroom::test::faults {
namespace {

struct LoggedEvents final : kube::EventRecorder {
  explicit LoggedEvents(const Loop& loop) : clock(loop) {}
  void record(const kube::ApiResource& /*kind*/, const kube::ObjectMeta& subject,
              kube::Event event) override {
    log::debug(fmt::format("at {}: {} {}: {}", format_duration(clock.uptime()), subject.key.name,
                           event.reason, event.message));
  }
  const Loop& clock;
};

}  // namespace

struct Process::Parts {
  Parts(Stage& stage, ProcessClock& clock, Network& network)
      : client(stage.clients.emplace_back(stage.truth.cluster, std::bind_front(&Network::send, &network))),
        source(stage, client),
        events(stage.clock),
        controllers(
            {clock, cluster, planner, telemetry, source, std::bind_front(&Network::leading, &network)}) {
    const auto watch = [&]<class T>(kube::Store<T>& truth, kube::Store<T>& cache) {
      watches.push_back(std::make_shared<Watch<T>>(clock, stage.dice, stage.faulty, truth, cache));
    };
    kube::Cluster& truth = stage.truth.objects;
    watch(truth.pods, cluster.pods);
    watch(truth.nodes, cluster.nodes);
    watch(truth.hpas, cluster.hpas);
    watch(truth.workloads[0].scales, cluster.workloads[0].scales);
    watch(truth.disruption_budgets, cluster.disruption_budgets);
    watch(truth.quotas, cluster.quotas);
    watch(truth.load_histories, cluster.load_histories);
    watch(truth.vpas, cluster.vpas);
    watch(truth.limit_ranges, cluster.limit_ranges);

    const auto count_forecasts = [&stage](const kube::Autoscaler&, const hpa::Decision& decision) {
      if (decision.desired > decision.current && decision.raised_by == hpa::Decision::Raise::Forecast)
        ++stage.sightings["a scale ahead of the load"];
    };
    const auto load_past = [&stage](const std::string&, const kube::Reference& target, const auto& done) {
      done(past_of(stage.truth.apps.at(target.name)));
    };
    controllers.start_hpa(client, events, {.on_decision = count_forecasts});
    controllers.start_vpa(client, events, {.load_past = load_past});
    controllers.start_scheduler(client, events, scheduler::default_config("headroom"));
    controllers.start_history(source, stage.truth.lends_by_forecast);
    controllers.start_archive("headroom", client.secret_storage());
    controllers.start_colocation(client.for_colocation(), events,
                                 {.forecasts = stage.truth.lends_by_forecast});
    controllers.configure_colocation(lending);
    for (const kube::PriorityClass& owned : classes_for(lending)) cluster.priority_classes.put(owned);
  }

  View view() const {
    View view{.pods = cluster.pods.all(),
              .nodes = cluster.nodes.all(),
              .vpas = cluster.vpas.all(),
              .quotas = cluster.quotas.all()};
    for (const auto& [key, scale] : cluster.workloads[0].scales.all())
      view.replicas[key.name] = scale->replicas;
    return view;
  }

  const colocation::Config lending{.enabled = true};
  simulator::InMemoryClient& client;
  UsageSource source;
  LoggedEvents events;
  kube::Cluster cluster;
  std::vector<std::shared_ptr<void>> watches;
  placement::Planner planner{cluster};
  Telemetry telemetry;
  assembly::Controllers controllers;
};

Process::Process(Stage& stage, Duration clock_error)
    : clock(stage.clock, clock_error),
      stage_(stage),
      network_(
          stage, clock, [this] { return parts_->view(); },
          [this](const App& app) {
            kube::Pod pod = app.controller->pod_template();
            pod.meta.key.ns = app.key.ns;
            parts_->controllers.vpa_controller.value().size_new_pod(pod, /*dry_run=*/true);
            return size_of(*pod.shape);
          }),
      parts_(std::make_unique<Parts>(stage, clock, network_)) {}

Process::~Process() = default;

void Process::take_lease() {
  network_.set_leading(true);
  stage_.facts.terms.push_back({stage_.clock.now(), started_});
  parts_->controllers.on_leading();
}

bool Process::has_seen_vpa_of(const App& app) const {
  const auto real = stage_.truth.objects.vpas.find(app.key);
  const auto seen = parts_->cluster.vpas.find(app.key);
  return !real || (seen && seen->meta.resource_version == real->meta.resource_version);
}

void Process::admit(kube::Pod& pod) {
  if (parts_->controllers.vpa_controller.value().size_new_pod(pod))
    stage_.judge.on_admission(pod, network_.view());
  pod.shape = must(colocation::admit(pod, parts_->lending, parts_->planner));
}

}  // namespace headroom::test::faults
