#include "insight/monitoring/monitor.h"

#include <algorithm>

#include "base/async/slices.h"
#include "base/log.h"
#include "base/text/wording.h"
#include "insight/usage_summary.h"
#include "insight/workloads/commands.h"
#include "kube/cluster.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::insight {
namespace {

// The rule is null for a kind that has none.
using TroubleRule = std::pair<Trouble::Kind, const AlertRule*>;
constexpr TroubleRule kTroubleRules[] = {
    {Trouble::Kind::Misconfigured, alert_rule("HeadroomAutoscalerMisconfigured")},
    {Trouble::Kind::CannotScale, alert_rule("HeadroomAutoscalerNotScaling")},
    {Trouble::Kind::NoController, alert_rule("HeadroomAutoscalerNotScaling")},
    {Trouble::Kind::StaleReading, alert_rule("HeadroomAutoscalerWithoutMetrics")},
    {Trouble::Kind::NoMetrics, alert_rule("HeadroomAutoscalerWithoutMetrics")},
    {Trouble::Kind::ReplicasContested, alert_rule("HeadroomReplicasContested")},
    {Trouble::Kind::ForeignPods, alert_rule("HeadroomAutoscalerMisconfigured")},
    {Trouble::Kind::OverQuota, alert_rule("HeadroomReplicasOverQuota")},
    {Trouble::Kind::PodsNotCreated, alert_rule("HeadroomPodsNotServing")},
    {Trouble::Kind::NodeDown, alert_rule("HeadroomPodsNotServing")},
    {Trouble::Kind::OutOfMemory, alert_rule("HeadroomPodsOutOfMemory")},
    {Trouble::Kind::PodsFailing, alert_rule("HeadroomPodsNotServing")},
    {Trouble::Kind::NoRoom, alert_rule("HeadroomReplicasDoNotFit")},
    {Trouble::Kind::PodsPending, nullptr},  // It comes with NoRoom, or passes as a node is added.
    {Trouble::Kind::PodsNotReady, alert_rule("HeadroomPodsNotServing")},
    {Trouble::Kind::AtMaximum, alert_rule("HeadroomAutoscalerAtMaximum")},
    {Trouble::Kind::NoEffect, alert_rule("HeadroomAutoscalerMisconfigured")},
    {Trouble::Kind::NotSized, nullptr},
    {Trouble::Kind::PoorForecast, alert_rule("HeadroomForecastPoor")},
};
static_assert(std::size(kTroubleRules) == kTroubles.names.size());

// From hpa/NAME, autoscaler/NAME or vpa/NAME.
std::optional<kube::Reference> autoscaler_named(const std::string& object) {
  for (const auto& [prefix, kind] : {std::pair(std::string_view("hpa/"), &kube::kHpas),
                                     {"autoscaler/", &kube::kAutoscalers},
                                     {"vpa/", &kube::kVerticalAutoscalers}}) {
    if (object.starts_with(prefix))
      return kube::Reference{kind->api_version(), kind->kind, object.substr(prefix.size())};
  }
  return std::nullopt;
}

// About a Node or a Namespace.
Alert alert_on(const std::string& kind, const std::string& name, const AlertRule* rule, std::string message) {
  return {rule, {"", kind, name}, {"v1", kind, name}, std::move(message)};
}

void add_node_alerts(const UsageSummary& usage_summary, std::vector<Alert>& alerts) {
  for (const auto& [name, node] : usage_summary.nodes) {
    if (const double share = node.utilisation(Resource::Cpu).value_or(0); share > kNodeCpuThreshold) {
      alerts.push_back(alert_on("Node", name, alert_rule("HeadroomNodeCpuHigh"),
                                fmt::format("CPU use is at {} of the {:g} cores that are allocatable",
                                            percent(share), node.allocatable.cpu)));
    }
    if (const double share = node.utilisation(Resource::Memory).value_or(0); share > kNodeMemoryThreshold) {
      alerts.push_back(alert_on("Node", name, alert_rule("HeadroomNodeMemoryHigh"),
                                fmt::format("Memory use is at {} of the {} that is allocatable",
                                            percent(share), bytes_text(node.allocatable.memory))));
    }
  }
}

// The cluster's pause is about Headroom's own namespace, which holds it.
void add_pause_alerts(const Pauses& pauses, const std::string& own_namespace, std::vector<Alert>& alerts) {
  for (const auto& [workload, pause] : pauses.of_workloads) {
    if (const auto autoscaler = autoscaler_named(pause.object)) {
      alerts.push_back({alert_rule("HeadroomWorkloadPaused"), workload, *autoscaler,
                        fmt::format("{}: {}", pause.object, pause.summary), pause.since});
    }
  }
  if (const auto& pause = pauses.of_cluster) {
    alerts.push_back(alert_on("Namespace", own_namespace, alert_rule("HeadroomClusterPaused"),
                              "The whole cluster: " + pause->summary));
    alerts.back().since = pause->since;
  }
}

}  // namespace

Monitor::Monitor(World world, MonitorOptions options)
    : world_(std::move(world)),
      options_(options),
      alerts_(world_.cluster, world_.events, options.longest_alert_wait,
              [this] { return options_.alert_events && world_.leading(); }) {
  measure_task_durations();
  world_.summary_cache.observe([this] { after_round(); });
}

// The alerts change only at a round's end. A poll that ends before that is passed over.
void Monitor::after_round() {
  if (round_) return;
  const Time now = world_.loop.now();
  const auto present = std::make_shared<std::vector<Alert>>();
  add_node_alerts(*world_.summary_cache.usage_summary(), *present);
  const auto add_trouble = [present](const kube::WorkloadId& workload, const Trouble& trouble) {
    const AlertRule* rule = std::ranges::find(kTroubleRules, trouble.kind, &TroubleRule::first)->second;
    if (rule == nullptr) return;
    present->push_back(
        {rule, workload, autoscaler_named(trouble.object).value_or(reference_to(workload)),
         trouble.object.empty() ? trouble.message : fmt::format("{}: {}", trouble.object, trouble.message)});
  };
  Walk steps = in_sequence({anomalies_.walk(world_.cluster, world_.poller, world_.history, now),
                            world_.troubles(add_trouble), single_step([this] { pauses_ = world_.pauses(); }),
                            single_step([this, present, now] { conclude_round(std::move(*present), now); })});
  round_ = run_in_slices(world_.loop, std::move(steps), [this] { round_.reset(); });
}

void Monitor::conclude_round(std::vector<Alert> present, Time now) {
  for (const Anomaly& anomaly : anomalies_.present()) {
    const AlertRule* rule = std::ranges::find(kAlertRules, kAnomalyKinds[anomaly.kind], &AlertRule::trouble);
    present.push_back(
        {rule, kube::WorkloadId::of(anomaly.ns, anomaly.workload), anomaly.workload, anomaly.message});
  }
  add_pause_alerts(pauses_, world_.own_namespace, present);
  alerts_.observe(std::move(present), now);

  if (options_.pod_metrics == PodMetrics::Auto)
    limit_pod_series(world_.summary_cache.usage_summary()->cluster.pods.running);
  polled_ = true;
}

// They return only well below the limit, lest they come and go all day.
void Monitor::limit_pod_series(int pods) {
  const bool few_enough = pods <= (pod_series_ ? kMostPodsWithSeries : kMostPodsWithSeries * 9 / 10);
  if (std::exchange(pod_series_, few_enough) && !few_enough) {
    log::info(fmt::format("there are too many pods to export series for each; {} does so anyway",
                          setting("--pod-metrics=on")),
              {{"pods", std::to_string(pods)}, {"limit", std::to_string(kMostPodsWithSeries)}});
  }
}

}  // namespace headroom::insight
