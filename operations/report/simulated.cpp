#include <algorithm>
#include <functional>

#include "base/text/text.h"
#include "base/time/time.h"
#include "inputs/manifests/workloads.h"
#include "insight/anomalies/detector.h"
#include "kube/cluster/owners.h"
#include "metrics-adapter/usage_poller.h"
#include "operations/report/sources.h"
#include "render/progress.h"
#include "simulator/simulation.h"

namespace headroom::operations::report {
namespace {

using insight::ReportInput;
using insight::ReviewSubject;
using simulator::Scenario;

constexpr Duration kUsualSpan = 14 * 24h;
constexpr Duration kSampledEvery = 2min;

// What a running Headroom and a Prometheus would have seen of the run.
class RunObserver {
 public:
  explicit RunObserver(const Scenario& scenario) : scenario_(scenario), next_sample_(scenario.from) {
    for (const inputs::WorkloadManifest& workload : scenario.manifests.workloads) {
      const kube::ObjectKey& key = workload.scale.meta.key;
      Traced& traced = traced_[{key.ns, workload.resource.kind, key.name}];
      for (const simulator::Load& load : scenario.loads) {
        for (const Resource resource : kResources)
          traced.has[resource] |= load.workload == key && load.metric == name_of(resource);
      }
    }
  }

  void observe(Time now, const kube::Cluster& cluster, const metrics::UsagePoller& poller,
               const history::WorkloadHistory& history) {
    anomalies_.observe(cluster, poller, history, now);
    const bool is_last = now + poller.period() > scenario_.to;
    if (now < next_sample_ && !is_last) return;
    next_sample_ = now + kSampledEvery;
    input_.usage_summary = insight::summarize_usage(cluster, poller, now);
    recorder_.record(input_.usage_summary);
    for (const auto& [key, pod] : cluster.pods.all()) {
      const auto traced = traced_.find(kube::workload_of(cluster, *pod));
      if (const metrics::PolledUsage* usage = poller.of(*pod); usage != nullptr && traced != traced_.end())
        traced->second.add(now, *pod, *usage);
    }
    if (!is_last) return;
    input_.subjects = insight::subjects_of(cluster, poller, input_.usage_summary);
    add_inventory(input_, recommend::workloads_in(cluster));
    for (auto& [id, subject] : input_.subjects) subject.injected.clear();  // No webhook injects any here.
  }

  ReportInput input_after(const simulator::Run& run) {
    input_.source = fmt::format("a simulation of {}", rough_duration(scenario_.to - scenario_.from));
    input_.anomalies = anomalies_.present();
    input_.history = recorder_.history();
    for (auto& [id, subject] : input_.subjects) {
      if (!traced_.contains(id)) continue;
      // A manifest does not tell who will scale for its HPA. One that asks for prediction has had it here.
      subject.left_to_another =
          subject.autoscaler && subject.autoscaler->kind == kube::AutoscalerKind::Hpa &&
          hpa::read_tuning(subject.autoscaler->annotations).predictive != hpa::Predictive::Enabled;
      add_load(subject, run);
      subject.learn(traced_.at(id).past);
      if (!traced_.at(id).has.cpu && !traced_.at(id).has.memory) unmeasure(subject);
    }
    note_untraced();
    return std::move(input_);
  }

 private:
  struct Traced {
    PerResource<bool> has;
    vpa::PastUsage past;
    std::map<std::string, vpa::ReplicaState> replicas;

    void add(Time now, const kube::Pod& pod, const metrics::PolledUsage& usage) {
      for (const metrics::PolledContainer& consumer : usage.containers()) {
        vpa::ContainerPast& container = past[*consumer.name];
        const Resources used = consumer.used;
        vpa::UsageSample sample{now};
        if (has.cpu) sample.cpu = used.cpu;
        if (has.memory) sample.memory = used.memory;
        container.usage.add(sample, replicas[pod.meta.uid + "/" + *consumer.name]);
        if (has.cpu) vpa::add_to(container.totals.cpu, now, used.cpu);
        if (has.memory) vpa::add_to(container.totals.memory, now, used.memory);
      }
    }
  };

  void add_load(ReviewSubject& subject, const simulator::Run& run) const {
    const kube::ObjectKey key = subject.id.key();
    const auto replayed = std::ranges::find(run.workloads, key, &simulator::WorkloadRun::workload);
    if (replayed == run.workloads.end() || !subject.autoscaler) return;
    for (const simulator::Rescale& rescale : replayed->rescales)
      subject.rescales.push_back({rescale.time, rescale.from, rescale.to});
    const std::vector<kube::MetricSpec>& metrics = subject.autoscaler->spec.metrics;
    for (const simulator::Load& load : scenario_.loads) {
      const auto fed = std::ranges::find_if(metrics, [&](const auto& metric) {
        return metric.id.name == load.metric && metric.id.container.empty();
      });
      if (load.workload != key || fed == metrics.end() || subject.demand) continue;
      Series trace = load.trace;
      std::erase_if(trace, [&](const Point& point) { return point.time > scenario_.to; });
      if (trace.size() > 1) subject.demand = {static_cast<size_t>(fed - metrics.begin()), std::move(trace)};
    }
  }

  // The simulator has a workload with no trace use nothing, which is not to be taken for waste.
  void unmeasure(ReviewSubject& subject) {
    insight::UsageSummary& usage_summary = input_.usage_summary;
    const insight::PodTotals measured{.measured = -subject.totals.measured,
                                      .measured_requests = subject.totals.measured_requests * -1};
    for (insight::PodTotals* totals : {&usage_summary.cluster.pods, &usage_summary.namespaces[subject.id.ns],
                                       &usage_summary.workloads[subject.id], &subject.totals})
      *totals += measured;
    subject.use.clear();
  }

  void note_untraced() {
    for (const Resource resource : kResources) {
      std::vector<std::string> names;
      for (const auto& [id, traced] : traced_) {
        if (!traced.has[resource]) names.push_back(id.name);
      }
      if (names.empty()) continue;
      input_.unknowns.push_back(
          {fmt::format("The {} used by {}, which totals leave out.",
                       resource == Resource::Cpu ? "CPU" : "memory", inputs::some_of(names)),
           fmt::format("Give a trace, as with --load={}:{}=FILE.", names.front(), name_of(resource))});
    }
  }

  const Scenario& scenario_;
  Time next_sample_;
  std::map<kube::WorkloadId, Traced> traced_;
  insight::AnomalyDetector anomalies_;
  insight::CapacityRecorder recorder_;
  ReportInput input_;
};

// With none in the manifests, the simulator makes up nodes that are never full.
void note_limits(const Scenario& scenario, const ReportRequest& request, ReportInput& input) {
  if (scenario.manifests.nodes.empty()) {
    input.usage_summary.nodes.clear();
    input.usage_summary.cluster = {.pods = input.usage_summary.cluster.pods};
    input.unknowns.push_back({"How full nodes would be, and when room would run out.",
                              "Add Nodes to the manifests, such as those from `kubectl get nodes -o yaml`."});
  } else if (scenario.to - scenario.from < insight::kOutlookNeeds &&
             request.options.has(insight::Topic::Outlook)) {
    input.unknowns.push_back({"When room runs out.", "Simulate a week or more, with an earlier --from."});
  }
}

}  // namespace

Result<ReportInput> run_simulation(const ReportRequest& request, std::ostream& errors) {
  std::vector<std::string> notes;
  simulator::ScenarioOptions options = request.inputs;
  options.measures_all = true;
  Result<Scenario> scenario = simulator::read_scenario(options, kUsualSpan, notes);
  if (!scenario) return fail(scenario.error());
  RunObserver run_observer(*scenario);
  scenario->observer = std::bind_front(&RunObserver::observe, &run_observer);
  std::optional<render::Progress> progress(std::in_place, errors, "Simulating");
  const simulator::Run run =
      simulator::simulate(*scenario, [&](double fraction) { progress->show(fraction); });
  progress.reset();
  notes.insert(notes.end(), run.remarks.begin(), run.remarks.end());
  for (const std::string& note : notes) errors << "note: " << one_line(note) << "\n";

  ReportInput input = run_observer.input_after(run);
  note_limits(*scenario, request, input);
  if (request.options.needs_opportunities()) try_prediction(input, *scenario, errors);
  return input;
}

}  // namespace headroom::operations::report
