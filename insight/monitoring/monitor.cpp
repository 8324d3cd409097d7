#include "insight/monitoring/monitor.h"

#include "base/log.h"
#include "base/text/setting_names.h"
#include "base/text/wording.h"
#include "insight/usage_summary.h"
#include "kube/cluster.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"

namespace headroom::insight {
namespace {

// Generous, since growing a large page would copy it, and what is not written to takes no memory.
constexpr size_t kRoomForANode = 2048;
constexpr size_t kRoomForAPod = 1536;

// Null for a kind that has no rule.
const AlertRule* rule_for(Trouble::Kind kind) {
  switch (kind) {
    case Trouble::Kind::AtMaximum:
      return alert_rule("HeadroomAutoscalerAtMaximum");
    case Trouble::Kind::NoMetrics:
    case Trouble::Kind::StaleReading:
      return alert_rule("HeadroomAutoscalerWithoutMetrics");
    case Trouble::Kind::CannotScale:
    case Trouble::Kind::NoController:
      return alert_rule("HeadroomAutoscalerNotScaling");
    case Trouble::Kind::Misconfigured:
    case Trouble::Kind::ForeignPods:
    case Trouble::Kind::NoEffect:
      return alert_rule("HeadroomAutoscalerMisconfigured");
    case Trouble::Kind::ReplicasContested:
      return alert_rule("HeadroomReplicasContested");
    case Trouble::Kind::OutOfMemory:
      return alert_rule("HeadroomPodsOutOfMemory");
    case Trouble::Kind::OverQuota:
      return alert_rule("HeadroomReplicasOverQuota");
    case Trouble::Kind::NoRoom:
      return alert_rule("HeadroomReplicasDoNotFit");
    case Trouble::Kind::PoorForecast:
      return alert_rule("HeadroomForecastPoor");
    case Trouble::Kind::PodsNotCreated:
    case Trouble::Kind::NodeDown:
    case Trouble::Kind::PodsFailing:
    case Trouble::Kind::PodsNotReady:
      return alert_rule("HeadroomPodsNotServing");
    case Trouble::Kind::PodsPending:  // It comes with NoRoom, or passes as a node is added.
    case Trouble::Kind::NotSized:
      break;
  }
  return nullptr;
}

const AlertRule* rule_for(Anomaly::Kind kind) {
  if (kind == Anomaly::Kind::GrowingMemory) return alert_rule("HeadroomMemoryOnlyGrows");
  return kind == Anomaly::Kind::UnlikeSiblings ? alert_rule("HeadroomPodUnlikeSiblings")
                                               : alert_rule("HeadroomUsageOutsideBand");
}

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

// The API version of a custom kind is not known.
kube::Reference reference_to(const kube::WorkloadId& workload) {
  for (const kube::ApiResource* kind :
       {&kube::kDeployments, &kube::kStatefulSets, &kube::kReplicaSets, &kube::kDaemonSets}) {
    if (kind->kind == workload.kind) return {kind->api_version(), workload.kind, workload.name};
  }
  return {"", workload.kind, workload.name};
}

void add_node_alerts(const UsageSummary& usage_summary, std::vector<Alert>& alerts) {
  for (const auto& [name, node] : usage_summary.nodes) {
    if (const double share = node.utilisation(Resource::Cpu).value_or(0); share > kNodeCpuThreshold) {
      alerts.push_back({alert_rule("HeadroomNodeCpuHigh"),
                        {"", "Node", name},
                        {"v1", "Node", name},
                        fmt::format("CPU use is at {} of the {:g} cores that are allocatable", percent(share),
                                    node.allocatable.cpu)});
    }
    if (const double share = node.utilisation(Resource::Memory).value_or(0); share > kNodeMemoryThreshold) {
      alerts.push_back({alert_rule("HeadroomNodeMemoryHigh"),
                        {"", "Node", name},
                        {"v1", "Node", name},
                        fmt::format("Memory use is at {} of the {} that is allocatable", percent(share),
                                    bytes_text(node.allocatable.memory))});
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
    alerts.push_back({alert_rule("HeadroomClusterPaused"),
                      {"", "Namespace", own_namespace},
                      {"v1", "Namespace", own_namespace},
                      "The whole cluster: " + pause->summary,
                      pause->since});
  }
}

}  // namespace

Monitor::Monitor(World world, MonitorOptions options)
    : world_(std::move(world)),
      options_(options),
      alerts_(world_.cluster, world_.events, options.longest_alert_wait,
              [this] { return options_.alert_events && world_.leading(); }) {
  measure_task_durations(world_.loop, world_.telemetry, world_.cluster, world_.exporting);
  world_.summary_cache.observe([this] { after_round(); });
}

void Monitor::after_round() {
  const Time now = world_.loop.now();
  const std::shared_ptr<const UsageSummary> usage_summary = world_.summary_cache.usage_summary();
  anomalies_.observe(world_.cluster, world_.poller, world_.history, now);

  std::vector<Alert> present;
  add_node_alerts(*usage_summary, present);
  for (const auto& [workload, trouble] : world_.troubles()) {
    const AlertRule* rule = rule_for(trouble.kind);
    if (rule == nullptr) continue;
    present.push_back(
        {rule, workload, autoscaler_named(trouble.object).value_or(reference_to(workload)),
         trouble.object.empty() ? trouble.message : fmt::format("{}: {}", trouble.object, trouble.message)});
  }
  for (const Anomaly& anomaly : anomalies_.present()) {
    present.push_back({rule_for(anomaly.kind), kube::WorkloadId::of(anomaly.ns, anomaly.workload),
                       anomaly.workload, anomaly.message});
  }
  pauses_ = world_.pauses();
  add_pause_alerts(pauses_, world_.own_namespace, present);
  alerts_.observe(std::move(present), now);

  if (options_.pod_metrics == PodMetrics::Auto) limit_pod_series(usage_summary->cluster.pods.running);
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

void Monitor::append_metrics(std::string& text) const {
  if (!polled_ || !world_.exporting()) return;
  const kube::Cluster& cluster = world_.cluster;
  text.reserve(text.size() + (kRoomForANode * cluster.nodes.all().size()) +
               (pod_series_ ? kRoomForAPod * cluster.pods.all().size() : 0));
  write_cluster_series(text, *world_.summary_cache.usage_summary(), world_.summaries, alerts_, pauses_);
  if (pod_series_) write_pod_series(text, cluster, world_.poller, world_.summaries);
}

}  // namespace headroom::insight
