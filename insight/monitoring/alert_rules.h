#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "kube/cluster/workload_id.h"
#include "kube/objects/enum_names.h"

// A test holds these equal to the Prometheus rules in manifests/chart/files/alerts.yaml.
namespace headroom::insight {

enum class Severity : uint8_t { Critical, Warning, Info };

constexpr kube::EnumNames<Severity, 3> kSeverities{{"critical", "warning", "info"}};

struct AlertRule {
  std::string_view name;  // Also of its Prometheus rule, and the reason of its events.
  Severity severity = Severity::Warning;
  Duration pending{};        // The alert fires once the symptom has been seen for this long with no break,
  Duration keeps_firing{};   // and is resolved once that has been gone for this long.
  std::string_view trouble;  // The label in headroom_workload_trouble. Empty if the rule has its own series.
  std::string_view advice;
};

// Shares of what the node has allocatable.
constexpr double kNodeCpuThreshold = 0.9;
constexpr double kNodeMemoryThreshold = 0.95;

inline constexpr AlertRule kAlertRules[] = {
    {"HeadroomNodeMemoryHigh", Severity::Critical, 2min, 5min, "",
     "Its kubelet may soon evict pods. Raise the memory requests of those that use more than they ask for, "
     "or move some."},
    {"HeadroomNodeCpuHigh", Severity::Warning, 10min, 5min, "",
     "Its pods may be slowed. Raise the CPU requests of those that use more than they ask for, or add a "
     "node."},
    {"HeadroomAutoscalerAtMaximum", Severity::Warning, 15min, 10min, "at_maximum",
     "Raise maxReplicas, or find out why the load has grown."},
    {"HeadroomAutoscalerWithoutMetrics", Severity::Warning, 5min, 5min, "without_metrics",
     "It cannot follow the load. Check the metric's name and its source, and that the pods have requests."},
    {"HeadroomReplicasDoNotFit", Severity::Warning, 10min, 5min, "no_room",
     "Add nodes, lower the pods' requests, or loosen the rules on where they may run."},
    {"HeadroomForecastPoor", Severity::Info, 30min, 30min, "poor_forecast",
     "Scaling is reactive until it improves. If the load has no pattern, use a schedule or a lower target."},
    // The watch has waited before it names an anomaly, so the next three wait only for its next look.
    {"HeadroomMemoryOnlyGrows", Severity::Warning, 5min, 15min, "growing_memory",
     "Look for a leak, or a cache with no bound, before the pod is killed for lack of memory."},
    {"HeadroomPodUnlikeSiblings", Severity::Info, 5min, 15min, "unlike_siblings",
     "Check the pod's logs, its node, and how work is spread over the replicas."},
    {"HeadroomUsageOutsideBand", Severity::Info, 5min, 15min, "outside_band",
     "Check for a release, or a change in traffic, at that time."},
    {"HeadroomAutoscalerNotScaling", Severity::Critical, 5min, 5min, "not_scaling",
     "Its replicas do not follow the load. Check that its controller runs, and may change the target's "
     "scale."},
    {"HeadroomReplicasContested", Severity::Warning, 5min, 15min, "replicas_contested",
     "Take the field replicas out of the manifest that is being applied, or stop the other writer."},
    {"HeadroomReplicasOverQuota", Severity::Warning, 10min, 5min, "over_quota",
     "Raise the namespace's ResourceQuota, or lower the pods' requests."},
    {"HeadroomAutoscalerMisconfigured", Severity::Warning, 15min, 5min, "misconfigured",
     "It does not do what it was asked to. Ask `headroom explain` which setting it is, and what to change."},
    {"HeadroomPodsOutOfMemory", Severity::Warning, 1min, 30min, "out_of_memory",
     "Raise their memory limit, or the maxAllowed of their VPA, or find out why they need so much."},
    {"HeadroomPodsNotServing", Severity::Warning, 15min, 5min, "pods_not_serving",
     "Ask `headroom explain` for the pods, the cause and the remedy."},
    // A pause is deliberate, so there is no spike to wait out.
    {"HeadroomWorkloadPaused", Severity::Info, 0min, 1min, "",
     "Its replicas or sizes do not follow the load. When the reason has passed, end the pause with `headroom "
     "resume`."},
    {"HeadroomClusterPaused", Severity::Warning, 0min, 1min, "",
     "Headroom resizes, evicts, preempts and lends nothing. When the reason has passed, end the pause with "
     "`headroom resume --all`."}};

// A name that no rule has does not compile.
consteval const AlertRule* alert_rule(std::string_view name) {
  size_t index = 0;
  while (kAlertRules[index].name != name) ++index;
  return &kAlertRules[index];
}

// A rule's condition holds. The alert fires once that has lasted.
struct Alert {
  const AlertRule* rule = nullptr;
  kube::WorkloadId subject;  // Or a Node or Namespace, with no namespace.
  kube::Reference object;    // What its events are about, in the subject's namespace.
  std::string message;       // What is wrong, with the latest figures. It may hold text from the cluster.
  // When the trouble began. Until the alert fires, only if that is known to be before this process started.
  std::optional<Time> since;
};

}  // namespace headroom::insight
