#pragma once

// insight/monitoring/ exports the Prometheus metrics that describe the cluster, and evaluates the alerts
// without Prometheus.

#include "base/async/loop.h"
#include "base/async/walk.h"
#include "insight/anomalies/detector.h"
#include "insight/monitoring/alert_tracker.h"
#include "insight/workloads/status.h"

namespace headroom {
class Telemetry;
}

namespace headroom::metrics {
class KubeletSummaries;
}

namespace headroom::insight {

class UsageSummaryCache;

// The pauses that are in force.
struct Pauses {
  std::vector<std::pair<kube::WorkloadId, Paused>> of_workloads;
  std::optional<Paused> of_cluster;
};

enum class PodMetrics : uint8_t { Auto, On, Off };

struct MonitorOptions {
  PodMetrics pod_metrics = PodMetrics::Auto;
  bool alert_events = true;
  Duration longest_alert_wait = 30min;
};

// Looks for anomalies and evaluates the alerts after each usage poll, on every replica. It also
// writes the metrics that describe the cluster.
class Monitor {
 public:
  // With PodMetrics::Auto, a cluster that runs more has no per-pod series.
  static constexpr int kMostPodsWithSeries = 10'000;

  struct World {
    Loop& loop;
    kube::Cluster& cluster;
    const metrics::UsagePoller& poller;
    const history::WorkloadHistory& history;
    UsageSummaryCache& summary_cache;
    kube::EventRecorder& events;
    Telemetry& telemetry;
    std::function<Walk(const UseTrouble&)> troubles;
    std::function<bool()> leading;
    std::function<bool()> exporting;  // True on one replica only, so that sums are not doubled.
    const metrics::KubeletSummaries* summaries = nullptr;
    std::function<Pauses()> pauses = [] { return Pauses(); };
    std::string own_namespace;
  };

  Monitor(World world, MonitorOptions options);
  Monitor(const Monitor&) = delete;
  Monitor& operator=(const Monitor&) = delete;

  std::vector<Alert> alerts() const { return alerts_.firing(); }
  const std::vector<Anomaly>& anomalies() const { return anomalies_.present(); }

  Walk append_metrics(std::string& text) const;

 private:
  void measure_task_durations() const;
  void after_round();
  void conclude_round(std::vector<Alert> present, Time now);
  void limit_pod_series(int pods);

  World world_;
  MonitorOptions options_;
  AnomalyDetector anomalies_;
  AlertTracker alerts_;
  Pauses pauses_;
  bool polled_ = false;
  bool pod_series_ = options_.pod_metrics != PodMetrics::Off;
  Handle round_;
};

}  // namespace headroom::insight
