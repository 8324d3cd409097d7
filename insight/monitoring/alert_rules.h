#pragma once

#include <array>

#include "insight/alerts.h"

// A test holds these equal to the Prometheus rules in manifests/chart/files/alerts.yaml.
namespace headroom::insight {

struct AlertRule {
  std::string_view name;
  Severity severity = Severity::Warning;
  Duration pending{};        // It fires once the symptom has been seen for this long with no break,
  Duration keeps_firing{};   // and is resolved once that has been gone for this long.
  std::string_view trouble;  // Its label in headroom_workload_trouble. Empty for a node's.
  std::string_view advice;
};

// Shares of what the node has allocatable.
constexpr double kNodeCpuThreshold = 0.9;
constexpr double kNodeMemoryThreshold = 0.95;

inline constexpr AlertRule kNodeMemoryHigh{
    "HeadroomNodeMemoryHigh",
    Severity::Critical,
    2min,
    5min,
    "",
    "Its kubelet may soon evict pods. Raise the memory requests of those that use more than they ask for, or "
    "move some."};

inline constexpr AlertRule kNodeCpuHigh{"HeadroomNodeCpuHigh",
                                        Severity::Warning,
                                        10min,
                                        5min,
                                        "",
                                        "Its pods may be slowed. Raise the CPU requests of those that use "
                                        "more than they ask for, or add a node."};

inline constexpr AlertRule kAtMaximum{"HeadroomAutoscalerAtMaximum",
                                      Severity::Warning,
                                      15min,
                                      10min,
                                      "at_maximum",
                                      "Raise maxReplicas, or find out why the load has grown."};

inline constexpr AlertRule kWithoutMetrics{
    "HeadroomAutoscalerWithoutMetrics",
    Severity::Warning,
    5min,
    5min,
    "without_metrics",
    "It cannot follow the load. Check the metric's name and its source, and that the pods have requests."};

inline constexpr AlertRule kReplicasDoNotFit{
    "HeadroomReplicasDoNotFit",
    Severity::Warning,
    10min,
    5min,
    "no_room",
    "Add nodes, lower the pods' requests, or loosen the rules on where they may run."};

inline constexpr AlertRule kForecastPoor{
    "HeadroomForecastPoor",
    Severity::Info,
    30min,
    30min,
    "poor_forecast",
    "Scaling is reactive until it improves. If the load has no pattern, use a schedule or a lower target."};

// The watch has waited before it names an anomaly, so these wait only for its next look.
inline constexpr AlertRule kMemoryOnlyGrows{
    "HeadroomMemoryOnlyGrows",
    Severity::Warning,
    5min,
    15min,
    "growing_memory",
    "Look for a leak, or a cache with no bound, before the pod is killed for lack of memory."};

inline constexpr AlertRule kPodUnlikeSiblings{
    "HeadroomPodUnlikeSiblings",
    Severity::Info,
    5min,
    15min,
    "unlike_siblings",
    "Check the pod's logs, its node, and how work is spread over the replicas."};

inline constexpr AlertRule kUsageOutsideBand{"HeadroomUsageOutsideBand",
                                             Severity::Info,
                                             5min,
                                             15min,
                                             "outside_band",
                                             "Check for a release, or a change in traffic, at that time."};

inline constexpr std::array kAlertRules{&kNodeMemoryHigh,  &kNodeCpuHigh,       &kAtMaximum,
                                        &kWithoutMetrics,  &kReplicasDoNotFit,  &kForecastPoor,
                                        &kMemoryOnlyGrows, &kPodUnlikeSiblings, &kUsageOutsideBand};

}  // namespace headroom::insight
