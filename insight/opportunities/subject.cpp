#include "insight/opportunities/subject.h"

#include <algorithm>

#include "metrics-adapter/usage_poller.h"
#include "vpa/decision/hpa_target.h"

namespace headroom::insight {
namespace {

// A pod that turned ready later than this had been ready before, or waited for a node.
constexpr Duration kLongestStartup = 15min;

Series total_of(const vpa::PastUsage& past, const kube::MetricId& metric) {
  std::map<Time, double> sums;
  for (const auto& [name, container] : past) {
    if (!metric.container.empty() && metric.container != name) continue;
    for (const vpa::Total& total : container.totals[metric.name == "cpu" ? Resource::Cpu : Resource::Memory])
      sums[total.time] += total.amount;
  }
  Series series;
  for (const auto& [time, sum] : sums) series.push_back({time, sum});
  return series;
}

}  // namespace

void ReviewSubject::learn(const vpa::PastUsage& past) {
  if (pod && !past.empty()) advice = vpa::advise_workload(facts, past, {}).containers;
  for (size_t i = 0; autoscaler && !demand && i < autoscaler->spec.metrics.size(); ++i) {
    const kube::MetricId& metric = autoscaler->spec.metrics[i].id;
    if (!metric.is_resource() || (metric.name != "cpu" && metric.name != "memory")) continue;
    if (Series total = total_of(past, metric); total.size() > 1) demand = Demand{i, std::move(total)};
  }
}

double ReviewSubject::utilization_target(const std::string& container, Resource resource) const {
  if (!autoscaler) return 1;
  for (const vpa::HpaTarget& hpa_target : vpa::hpa_targets_of(*autoscaler)) {
    if (hpa_target.resource == resource && hpa_target.covers(container)) return hpa_target.utilization;
  }
  return 1;
}

std::map<kube::WorkloadId, ReviewSubject> subjects_of(const kube::Cluster& cluster,
                                                      const metrics::UsagePoller& poller,
                                                      const UsageSummary& usage_summary) {
  std::map<kube::WorkloadId, ReviewSubject> subjects;
  const auto add = [&](const kube::WorkloadId& id, std::vector<kube::PodPtr> pods) {
    std::erase_if(pods, [](const kube::PodPtr& pod) { return pod->finished(); });
    if (pods.empty()) return;
    ReviewSubject& subject = subjects[id] = {id, usage_summary.workloads.at(id), kube::newest_of(pods)};
    const auto& [horizontal, vertical] = cluster.by_workload.autoscalers_of(id);
    const auto is_valid = [](const auto& autoscaler) { return autoscaler->spec_error.empty(); };
    if (const auto first = std::ranges::find_if(horizontal, is_valid); first != horizontal.end())
      subject.autoscaler = *first;
    std::ranges::copy_if(vertical, std::back_inserter(subject.vpas), is_valid);
    std::vector<Duration> startups;
    for (const kube::PodPtr& pod : pods) {
      if (const metrics::PolledUsage* usage = poller.of(*pod)) {
        for (const metrics::PolledContainer& container : usage->containers())
          subject.use[*container.name] = larger_of(subject.use[*container.name], container.used);
      }
      const Duration startup = pod->ready_changed - pod->meta.created;
      if (pod->serving() && startup >= 0s && startup <= kLongestStartup) startups.push_back(startup);
    }
    std::ranges::sort(startups);
    if (!startups.empty()) subject.startup = startups[startups.size() / 2];
  };
  run_to_end(cluster.by_workload.walk(add));
  return subjects;
}

}  // namespace headroom::insight
