#include "insight/monitoring/monitor.h"

#include "base/log.h"
#include "base/text/setting_names.h"
#include "insight/monitoring/series.h"
#include "insight/monitoring/task_durations.h"
#include "insight/usage_summary.h"
#include "kube/cluster.h"

namespace headroom::insight {
namespace {

// Generous, since growing a large page would copy it, and what is not written to takes no memory.
constexpr size_t kRoomForANode = 2048;
constexpr size_t kRoomForAPod = 1536;

}  // namespace

Monitor::Monitor(World world, MonitorOptions options)
    : world_(std::move(world)),
      options_(options),
      alerts_(world_.cluster, world_.events,
              {options.longest_alert_wait, [this] { return options_.alert_events && world_.leading(); }}) {
  measure_task_durations(world_.loop, world_.telemetry, world_.cluster.pods, world_.exporting);
  world_.summary_cache.observe([this] { after_round(); });
}

void Monitor::after_round() {
  const Time now = world_.loop.now();
  const std::shared_ptr<const UsageSummary> usage_summary = world_.summary_cache.usage_summary();
  anomalies_.observe(world_.cluster, world_.poller, world_.history, now);

  std::vector<Symptom> symptoms = node_symptoms(*usage_summary);
  for (const auto& [workload, trouble] : world_.troubles()) {
    if (std::optional<Symptom> symptom = symptom_of(workload, trouble))
      symptoms.push_back(std::move(*symptom));
  }
  for (const Anomaly& anomaly : anomalies_.present()) symptoms.push_back(symptom_of(anomaly));
  pauses_ = world_.pauses();
  std::ranges::move(pause_symptoms(pauses_, world_.own_namespace), std::back_inserter(symptoms));
  alerts_.observe(std::move(symptoms), now);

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
  MetricsPage page(text);
  write_usage_series(page, *world_.summary_cache.usage_summary(), world_.summaries);
  write_alert_series(page, alerts_);
  write_pause_series(page, pauses_);
  if (pod_series_) write_pod_series(page, cluster, world_.poller, world_.summaries);
}

}  // namespace headroom::insight
