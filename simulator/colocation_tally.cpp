#include "simulator/colocation_tally.h"

#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"

namespace headroom::simulator {

ColocationTally::ColocationTally(const Scenario& scenario, SimulatedCluster& cluster)
    : scenario_(scenario),
      cluster_(cluster),
      colocation_result_{config_.enabled ? scenario.lending : LendingMode::Off} {
  cluster.objects.pods.observe([this](const kube::PodPtr& before, const kube::PodPtr& after) {
    if (before && before->node_name.empty() && (!after || !after->node_name.empty())) count_wait(*before);
  });
}

void ColocationTally::count_wait(const kube::Pod& pod) {
  if (kube::is_offline(pod) || pod.meta.created < scenario_.from) return;
  const Duration wait = cluster_.loop.now() - pod.meta.created;
  ++colocation_result_.online_pods;
  colocation_result_.online_wait += wait;
  colocation_result_.longest_online_wait = std::max(colocation_result_.longest_online_wait, wait);
}

void ColocationTally::add(const SimulatedUsage::Reading& reading) {
  double cores = 0;
  double of_services = 0;
  double of_jobs = 0;
  for (const auto& [key, node] : cluster_.objects.nodes.all()) {
    const Resources size = kube::resources_of(*node->allocatable);
    const SimulatedUsage::OnNode& used = reading.nodes.at(key.name);
    cores += size.cpu;
    of_services += std::min(used.services.cpu, size.cpu);
    of_jobs += used.jobs.cpu;
    const auto is_hot = [&](auto part) {
      return used.services[part] + used.jobs[part] > size[part] * config_.eviction_threshold[part];
    };
    if (std::ranges::any_of(kResources, is_hot))
      colocation_result_.hot_node_minutes += to_seconds(SimulatedUsage::kPeriod) / 60;
  }
  if (cores == 0) return;
  colocation_result_.services.push_back({reading.time, of_services / cores});
  colocation_result_.all.push_back({reading.time, (of_services + of_jobs) / cores});
}

ColocationResult ColocationTally::finish() {
  for (const auto& [key, pod] : cluster_.objects.pods.all()) {
    if (pod->node_name.empty()) count_wait(*pod);
  }
  for (const Point& point : colocation_result_.all)
    colocation_result_.cpu_utilisation += point.value / static_cast<double>(colocation_result_.all.size());
  colocation_result_.jobs = cluster_.jobs.tally();
  return std::move(colocation_result_);
}

}  // namespace headroom::simulator
