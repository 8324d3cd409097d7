#include "simulator/simulation.h"

#include "assembly/controllers.h"
#include "base/async/virtual_loop.h"
#include "hpa/decision/settings.h"
#include "hpa/status/status_builder.h"
#include "simulator/load_source.h"
#include "simulator/simulated_cluster.h"
#include "simulator/simulated_usage.h"

namespace headroom::simulator {
namespace {

inputs::WorkloadManifest workload_of(const WorkloadController& controller) {
  return {controller.kind(), controller.scale(), controller.pod_template()};
}

kube::Autoscaler in_mode(kube::Autoscaler autoscaler, Mode mode) {
  if (mode == Mode::AsWritten) return autoscaler;
  autoscaler.annotations[std::string(hpa::kPredictiveAnnotation)] =
      mode == Mode::Reactive ? "disabled" : "enabled";
  if (mode != Mode::Reactive) return autoscaler;
  for (kube::MetricSpec& metric : autoscaler.spec.metrics) {
    if (!kube::is_own(kube::kPredictedLoad, metric.id, autoscaler.spec.target) || !metric.target.value)
      continue;
    metric = {.id = {.name = "cpu"},
              .target = {.utilization = hpa::saturate<int32_t>(metric.target.value->whole())}};
  }
  return autoscaler;
}

// A pod serves up to its limit, or with none its request; of a named metric, as much as its autoscaler
// tolerates.
std::optional<double> capacity_of(const kube::PodShape& shape, const kube::Autoscaler* autoscaler,
                                  const Load& load, const hpa::Settings& settings) {
  if (const auto limit = pod_total(shape, &kube::Container::limits, load.metric)) return limit;
  if (const auto request = pod_total(shape, &kube::Container::requests, load.metric)) return request;
  for (size_t i = 0; autoscaler != nullptr && i < autoscaler->spec.metrics.size(); ++i) {
    const kube::MetricSpec& metric = autoscaler->spec.metrics[i];
    if (metric.id.name != load.metric || !metric.target.average_value) continue;
    return metric.target.average_value->approximate() *
           (1 + hpa::tolerance_of(autoscaler->spec, settings).up);
  }
  return std::nullopt;
}

// What a pod can serve is taken to grow with its limit, or with none its request.
void measure_size(const WorkloadController& set, const std::string& metric, Row& row) {
  const std::string resource = metric == "memory" ? metric : "cpu";
  const auto size_of = [&](const kube::PodShape& shape) {
    const auto limit = pod_total(shape, &kube::Container::limits, resource);
    return limit ? limit : pod_total(shape, &kube::Container::requests, resource);
  };
  double ready_size = 0;
  for (const WorkloadController::Replica& replica : set.replicas()) {
    const kube::Pod& pod = *replica.pod;
    const Shared<kube::PodShape> shape =
        pod.allocation->by_container.empty() ? pod.shape : kube::running_shape(pod);
    row.request += pod_total(*shape, &kube::Container::requests, resource).value_or(0) / row.replicas;
    ready_size += pod.serving() ? size_of(*shape).value_or(0) : 0;
  }
  const std::optional<double> written = size_of(*set.pod_template().shape);
  if (written && row.ready > 0 && metric == resource) row.growth = ready_size / row.ready / *written;
}

class Simulation {
 public:
  explicit Simulation(const Scenario& scenario) : scenario_(scenario) {
    for (const kube::Autoscaler& written : scenario.manifests.autoscalers) {
      const kube::Autoscaler autoscaler = in_mode(written, scenario.mode);
      cluster_.objects.store_of(autoscaler.kind).put(autoscaler);
      if (hpa::wants_forecasts(autoscaler.spec, hpa::read_tuning(autoscaler.annotations)))
        store_history(autoscaler);
    }
    for (const WorkloadController& set : cluster_.workloads) {
      const Load* load = loads_.first_of(set.scale().meta.key);
      if (load == nullptr) continue;
      const auto implied =
          capacity_of(*set.pod_template().shape, autoscaler_of(scenario.manifests, workload_of(set)), *load,
                      scenario.settings);
      if (implied && !scenario.pod_capacity && load->metric != "cpu" && load->metric != "memory") {
        cluster_.remarks[load->workload.text() + load->metric] = fmt::format(
            "a pod of {} is taken to serve {:g} {}, its target plus the tolerance; give the real figure with "
            "--pod-capacity",
            load->workload.name, *implied, load->metric);
      }
      followed_by_set_[&set] = followed_.size();
      followed_.push_back(
          {&set,
           load,
           {load->workload, load->metric, scenario.pod_capacity ? scenario.pod_capacity : implied}});
      followed_.back().run.has_vpa = has_vpa(scenario.manifests, load->workload);
    }
  }

  Run run(const std::function<void(double)>& progress) {
    if (progress) progress(0);
    controllers_.start_scheduler(cluster_.client, cluster_,
                                 scheduler::default_config(SimulatedCluster::kSchedulerName));
    loop_.run_for(0s);
    cluster_.start_jobs(scenario_);  // Once the services have their nodes, as in a cluster that is running.
    start_hpa();
    if (!scenario_.manifests.vpas.empty()) start_vpa();
    start_measuring();
    if (colocation_of(scenario_).enabled) start_colocation();

    const Duration period = scenario_.settings.sync_period;
    const int64_t last = (scenario_.to - scenario_.from) / period;
    for (int64_t step = 0; step <= last; ++step) {
      loop_.run_for(step == 0 ? 0s : period);
      for (Followed& followed : followed_) add_row(followed);
      if (progress) progress(static_cast<double>(step) / static_cast<double>(last + 1));
    }
    Run result{scenario_.mode};
    if (tally_) result.colocation_result = tally_->finish();
    for (Followed& followed : followed_) result.workloads.push_back(std::move(followed.run));
    for (const auto& [topic, remark] : cluster_.remarks) result.remarks.push_back(remark);
    return result;
  }

 private:
  struct Followed {
    const WorkloadController* set = nullptr;
    const Load* load = nullptr;
    WorkloadRun run;
    std::optional<forecast::Peak> forecast;
  };

  void start_hpa() {
    assembly::HpaSetup setup{.options = {scenario_.settings}, .checks_room = false};
    setup.on_decision = std::bind_front(&Simulation::on_decision, this);
    if (scenario_.mode == Mode::Foresight) setup.foresight = std::bind_front(&Simulation::foresight, this);
    controllers_.start_hpa(cluster_.client, cluster_, std::move(setup));
  }

  void start_vpa() {
    for (const kube::VerticalAutoscaler& vpa : scenario_.manifests.vpas) cluster_.add_vpa(scenario_, vpa);
    const auto load_past = [this](const std::string& ns, const kube::Reference& target, const auto& done) {
      done(past_usage(scenario_, loads_, workload_of(*cluster_.find(ns, target))));
    };
    controllers_.start_vpa(cluster_.client, cluster_, {scenario_.sizing, load_past});
    cluster_.mutate = [this](kube::Pod& pod) { controllers_.vpa_controller.value().size_new_pod(pod); };
  }

  void start_colocation() {
    controllers_.start_colocation(cluster_.client.for_colocation(), cluster_,
                                  {.forecasts = scenario_.lending == LendingMode::ByForecast});
    fill_from_traces(controllers_.workload_history.value(), scenario_);
    controllers_.configure_colocation(colocation_of(scenario_));
  }

  // Only where something needs the whole cluster's usage, which costs more than the rest of a run.
  void start_measuring() {
    const inputs::Manifests& manifests = scenario_.manifests;
    if (!manifests.jobs.empty() || manifests.colocation) tally_.emplace(scenario_, cluster_);
    if (!tally_ && !scenario_.observer) return;
    usage_.emplace(cluster_, scenario_, [this](const SimulatedUsage::Reading& reading) {
      if (tally_) tally_->add(reading);
    });
    if (!colocation_of(scenario_).enabled && !scenario_.observer) return;
    controllers_.start_history(*usage_, colocation_of(scenario_).enabled);
    if (!scenario_.observer) return;
    controllers_.poller.value().observe([this] {
      scenario_.observer(loop_.now(), cluster_.objects, *controllers_.poller, *controllers_.workload_history);
    });
  }

  // The past reaches the controller as it would after a restart: in a LoadHistory.
  void store_history(const kube::Autoscaler& autoscaler) {
    const kube::ObjectKey workload{autoscaler.meta.key.ns, autoscaler.spec.target.name};
    kube::LoadHistory history{.meta = {{workload.ns, kube::load_history_name(autoscaler.spec.target)}},
                              .saved = scenario_.from};
    const WorkloadController* set = cluster_.find(workload.ns, autoscaler.spec.target);
    const bool has_one_container = set != nullptr && set->pod_template().shape->containers.size() <= 1;
    for (const kube::MetricSpec& metric : hpa::metrics_to_read(autoscaler.spec)) {
      const Load* load = loads_.find(workload, metric.id.name);
      // One container's part of the load is not what the trace holds.
      if (load == nullptr || (!metric.id.container.empty() && !has_one_container)) continue;
      forecast::Predictor predictor;
      for (const Point& point : load->trace) {
        if (point.time < scenario_.from - scenario_.metric_delay) predictor.observe(point);
      }
      history.series[hpa::series_name(metric)] = predictor.save();
      traces_[{workload, hpa::series_name(metric)}] = load;
    }
    cluster_.objects.load_histories.put(std::move(history));
  }

  const Load* load_behind(const kube::Autoscaler& autoscaler, const std::string& series) const {
    const auto found = traces_.find({{autoscaler.meta.key.ns, autoscaler.spec.target.name}, series});
    return found == traces_.end() ? nullptr : found->second;
  }

  hpa::Foresight foresight(const kube::Autoscaler& autoscaler) const {
    return [this, &autoscaler](const std::string& series, Time until) -> std::optional<double> {
      const Load* load = load_behind(autoscaler, series);
      if (load == nullptr) return std::nullopt;
      return highest_between(load->trace, loop_.now(), until);
    };
  }

  void on_decision(const kube::Autoscaler& autoscaler, const hpa::Decision& decision) {
    const WorkloadController* set = cluster_.find(autoscaler.meta.key.ns, autoscaler.spec.target);
    const auto index = followed_by_set_.find(set);
    if (index == followed_by_set_.end()) return;
    Followed* followed = &followed_[index->second];
    followed->forecast.reset();
    if (decision.basis == hpa::Decision::Basis::ScaledToZero) {
      cluster_.remarks.emplace(
          autoscaler.meta.key.text(),
          autoscaler.spec.target.name + " has replicas: 0, which turns its autoscaler off");
    }
    for (const hpa::DemandForecast& forecast : decision.prediction.forecasts) {
      if (forecast.reliable() && load_behind(autoscaler, forecast.series) == followed->load)
        followed->forecast = forecast.peak;
    }
    if (decision.desired == decision.current || decision.desired > inputs::kMostReplicas) return;
    followed->run.rescales.push_back(
        {loop_.now(), decision.current, decision.desired, hpa::explain_rescale(autoscaler.spec, decision)});
  }

  void add_row(Followed& followed) const {
    const Time now = loop_.now();
    const WorkloadController& set = *followed.set;
    WorkloadRun& run = followed.run;
    run.rows.push_back({now, value_at(followed.load->trace, now), set.scale().replicas, set.ready(),
                        set.unplaced(), followed.forecast});
    if (!run.has_vpa) return;
    measure_size(set, run.metric, run.rows.back());
    run.resizes = set.resizes();
    run.evictions = set.evictions();
  }

  const Scenario& scenario_;
  LoadIndex loads_{scenario_};
  VirtualLoop loop_{scenario_.from};
  SimulatedCluster cluster_{loop_, scenario_};
  LoadSource source_{loop_, scenario_, cluster_.workloads};
  Telemetry telemetry_;
  std::optional<ColocationTally> tally_;
  std::optional<SimulatedUsage> usage_;
  assembly::Controllers controllers_{{loop_, cluster_.objects, cluster_.planner, telemetry_, source_}};
  std::vector<Followed> followed_;
  std::map<const WorkloadController*, size_t> followed_by_set_;
  std::map<std::pair<kube::ObjectKey, std::string>, const Load*> traces_;  // By workload and series.
};

}  // namespace

Run simulate(const Scenario& scenario, const std::function<void(double)>& progress) {
  return Simulation(scenario).run(progress);
}

Summary summarize(const WorkloadRun& run, Duration period, Time from, Time to) {
  Summary summary;
  double demand = 0;
  double unserved = 0;
  for (const Row& row : run.rows) {
    // A row stands for the period after it.
    if (row.time < from || row.time >= to || &row == &run.rows.back()) continue;
    demand += row.demand;
    unserved += run.unserved(row);
    summary.pod_hours += row.replicas * to_seconds(period) / 3600;
    summary.request_hours += row.replicas * row.request * to_seconds(period) / 3600;
    if (run.unserved(row) > 0) summary.short_of_pods += period;
    if (row.pending > 0) summary.pending += period;
  }
  for (const Rescale& rescale : run.rescales)
    summary.scale_events += rescale.time >= from && rescale.time < to ? 1 : 0;
  if (run.pod_capacity) summary.unserved = demand > 0 ? unserved / demand : 0;
  return summary;
}

}  // namespace headroom::simulator
