#include "insight/monitoring/series.h"

#include <algorithm>

#include "insight/monitoring/alert_tracker.h"
#include "insight/usage_summary.h"
#include "metrics-adapter/scrape/summaries.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::insight {
namespace {

using Value = std::optional<double>;

// Something that has a series in each of several families.
template <class Thing>
struct Row {
  std::string labels;
  const Thing* thing;
};

template <class Thing, class Read>
void write(MetricsPage& page, std::string_view name, std::string_view help,
           const std::vector<Row<Thing>>& rows, const Read& read) {
  page.family(name, help);
  for (const auto& [labels, thing] : rows) page.sample(labels, std::invoke(read, *thing));
}

// Two families, PREFIX_cpu_WORD_cores and PREFIX_memory_WORD_bytes.
template <class Thing, class Read>
void write_load(MetricsPage& page, std::string_view prefix, std::string_view word, std::string_view help,
                const std::vector<Row<Thing>>& rows, const Read& read) {
  const auto part_of = [&read](Resource part) {
    return [&read, part](const Thing& thing) {
      const std::optional<Resources> load = std::invoke(read, thing);
      return load ? Value((*load)[part]) : std::nullopt;
    };
  };
  write(page, fmt::format("{}_cpu_{}_cores", prefix, word), fmt::format("CPU {}.", help), rows,
        part_of(Resource::Cpu));
  write(page, fmt::format("{}_memory_{}_bytes", prefix, word), fmt::format("Memory {}.", help), rows,
        part_of(Resource::Memory));
}

void write_ratios(MetricsPage& page, std::string_view prefix, const std::vector<Row<Capacity>>& rows) {
  const auto write_ratio = [&](std::string_view word, std::string_view help,
                               Value (Capacity::*ratio)(Resource) const) {
    page.family(fmt::format("{}_{}_ratio", prefix, word), help);
    for (const auto& [labels, capacity] : rows) {
      const std::string before = labels.empty() ? "" : labels + ",";
      page.sample(before + R"(resource="cpu")", (capacity->*ratio)(Resource::Cpu));
      page.sample(before + R"(resource="memory")", (capacity->*ratio)(Resource::Memory));
    }
  };
  write_ratio("allocation", "What pods request, over what is allocatable.", &Capacity::allocation_rate);
  write_ratio("oversold", "What pods request and borrow, over what is allocatable.",
              &Capacity::oversold_ratio);
  write_ratio("colocation_efficiency", "Of what all else leaves idle, the share that offline pods use.",
              &Capacity::colocation_efficiency);
}

void write_nodes(MetricsPage& page, const UsageSummary& usage_summary,
                 const metrics::KubeletSummaries* summaries) {
  std::vector<Row<Capacity>> nodes;
  std::vector<Row<metrics::NodeFilesystem>> disks;
  for (const auto& [name, node] : usage_summary.nodes) {
    nodes.push_back({MetricsPage::labels({{"node_name", name}}), &node});
    if (const metrics::NodeFilesystem* disk = summaries == nullptr ? nullptr : summaries->disk_of(name))
      disks.push_back({nodes.back().labels, disk});
  }
  write_load(page, "headroom_node", "usage", "that the whole node uses", nodes, &Capacity::used);
  write_load(page, "headroom_node", "allocatable", "that the node has for pods", nodes,
             &Capacity::allocatable);
  write_ratios(page, "headroom_node", nodes);
  write(page, "headroom_node_disk_usage_bytes", "What is used of the kubelet's file system.", disks,
        &metrics::NodeFilesystem::used_bytes);
  write(page, "headroom_node_disk_capacity_bytes", "The size of the kubelet's file system.", disks,
        &metrics::NodeFilesystem::capacity_bytes);
}

void write_cluster(MetricsPage& page, const Capacity& cluster) {
  const std::vector<Row<Capacity>> whole{{"", &cluster}};
  write_ratios(page, "headroom_cluster", whole);
  write_load(page, "headroom_cluster", "lent", "that nodes offer to offline pods", whole, &Capacity::lent);
  write_load(page, "headroom_cluster", "borrowed", "that offline pods have taken of what is lent", whole,
             [](const Capacity& capacity) { return capacity.pods.borrowed; });
  page.family("headroom_cluster_unmeasured_nodes", "Nodes that have no fresh sample of their usage.");
  page.sample("", cluster.nodes - cluster.measured_nodes);
}

void write_namespaces(MetricsPage& page, const UsageSummary& usage_summary) {
  std::vector<Row<PodTotals>> rows;
  for (const auto& [name, totals] : usage_summary.namespaces)
    rows.push_back({MetricsPage::labels({{"workload_namespace", name}}), &totals});
  write_load(page, "headroom_namespace", "usage", "that its pods use", rows, &PodTotals::used);
  write_load(page, "headroom_namespace", "requested", "that its pods request", rows, &PodTotals::requested);
}

}  // namespace

void write_usage_series(MetricsPage& page, const UsageSummary& usage_summary,
                        const metrics::KubeletSummaries* summaries) {
  write_cluster(page, usage_summary.cluster);
  write_nodes(page, usage_summary, summaries);
  write_namespaces(page, usage_summary);
}

void write_pod_series(MetricsPage& page, const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                      const metrics::KubeletSummaries* summaries) {
  struct Figures {
    const metrics::Usage* usage;
    const metrics::Traffic* traffic;
  };
  std::vector<Figures> figures;
  figures.reserve(cluster.pods.all().size());  // The rows point into it.
  std::vector<Row<Figures>> pods;
  for (const auto& [key, pod] : cluster.pods.all()) {
    if (pod->finished() || pod->node_name.empty()) continue;
    figures.push_back({poller.of(*pod), summaries == nullptr ? nullptr : summaries->traffic_of(*pod)});
    pods.push_back(
        {MetricsPage::labels(
             {{"workload_namespace", key.ns}, {"pod_name", key.name}, {"node_name", pod->node_name}}),
         &figures.back()});
  }

  write_load(page, "headroom_pod", "usage", "that the pod's containers use", pods, [](const Figures& pod) {
    return pod.usage == nullptr ? std::nullopt : std::optional(pod.usage->total());
  });
  write(page, "headroom_pod_network_receive_bytes_total", "Bytes that the pod has received.", pods,
        [](const Figures& pod) { return pod.traffic == nullptr ? Value() : pod.traffic->received_bytes; });
  write(page, "headroom_pod_network_transmit_bytes_total", "Bytes that the pod has sent.", pods,
        [](const Figures& pod) { return pod.traffic == nullptr ? Value() : pod.traffic->sent_bytes; });

  page.family("headroom_container_cpu_usage_cores", "CPU that the container uses.");
  std::string labels;
  for (const auto& [of_pod, pod] : pods) {
    if (pod->usage == nullptr) continue;
    for (const metrics::ContainerUsage& container : pod->usage->containers) {
      labels.assign(of_pod).append(",").append(MetricsPage::labels({{"container_name", container.name}}));
      page.sample(labels, container.load().cpu);
    }
  }
}

void write_alert_series(MetricsPage& page, const AlertTracker& alerts) {
  page.family("headroom_workload_trouble", "1 while the workload has this trouble, and else absent.");
  for (const Alert* alert : alerts.present()) {
    if (alert->rule->trouble.empty()) continue;
    const kube::WorkloadId& workload = alert->subject;
    page.sample(MetricsPage::labels({{"workload_namespace", workload.ns},
                                     {"workload_kind", workload.kind},
                                     {"workload", workload.name},
                                     {"trouble", alert->rule->trouble}}),
                1);
  }
  page.family("headroom_alerts_firing", "How many of Headroom's own alerts are firing.");
  const std::vector<Alert> firing = alerts.firing();
  for (const AlertRule& rule : kAlertRules) {
    page.sample(MetricsPage::labels({{"alert", rule.name}, {"severity", kSeverities[rule.severity]}}),
                static_cast<double>(std::ranges::count(firing, &rule, &Alert::rule)));
  }
}

}  // namespace headroom::insight
