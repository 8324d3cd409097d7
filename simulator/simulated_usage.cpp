#include "simulator/simulated_usage.h"

#include "kube/objects/lending.h"
#include "kube/objects/requirements.h"
#include "simulator/load_source.h"

namespace headroom::simulator {

SimulatedUsage::SimulatedUsage(SimulatedCluster& cluster, const Scenario& scenario,
                               std::function<void(const Reading&)> on_reading)
    : cluster_(cluster), scenario_(scenario), on_reading_(std::move(on_reading)) {}

void SimulatedUsage::read() {
  const Time now = cluster_.loop.now();
  if (!readings_.empty()) {
    cluster_.jobs.work(
        kPeriod, [&last = readings_.back().nodes](const std::string& node) { return last[node].job_speed; });
  }
  Reading& reading = readings_.emplace_back(Reading{now});
  for (const auto& [key, node] : cluster_.objects.nodes.all())
    reading.nodes.try_emplace(reading.nodes.end(), key.name);
  read_services(reading);
  read_jobs(reading);
  while (readings_.size() > 1 && readings_[1].time <= now - scenario_.metric_delay) readings_.pop_front();
  on_reading_(readings_.back());
}

void SimulatedUsage::read_services(Reading& reading) const {
  for (const WorkloadController& set : cluster_.workloads) {
    const Resources share{share_of(loads_, set, "cpu", reading.time, set.ready()),
                          share_of(loads_, set, "memory", reading.time, set.ready())};
    const bool is_idle = share.cpu == 0 && share.memory == 0;  // As most of a dump's workloads are.
    auto& pods = reading.pods[set.scale().meta.key.ns];
    for (const WorkloadController::Replica& replica : set.replicas()) {
      if (!replica.pod->serving()) continue;
      pods.emplace_back(replica.pod, is_idle ? share : within_cpu_limit(share, *replica.pod->shape));
      if (!is_idle) reading.nodes[replica.pod->node_name].services += pods.back().second;
    }
  }
}

void SimulatedUsage::read_jobs(Reading& reading) const {
  for (const auto& [uid, run] : cluster_.jobs.runs()) {
    if (run.pod->started) reading.nodes[run.pod->node_name].jobs += run.demand;
  }
  for (auto& [name, node] : reading.nodes) {
    if (node.jobs.cpu == 0) continue;
    const double cores = kube::resources_of(*cluster_.objects.nodes.find({"", name})->allocatable).cpu;
    node.job_speed = std::clamp((cores - node.services.cpu) / node.jobs.cpu, 0.0, 1.0);
    node.jobs.cpu *= node.job_speed;
  }
  for (const auto& [uid, run] : cluster_.jobs.runs()) {
    if (!run.pod->started) continue;
    const double speed = reading.nodes[run.pod->node_name].job_speed;
    reading.pods[run.pod->meta.key.ns].emplace_back(run.pod,
                                                    Resources{run.demand.cpu * speed, run.demand.memory});
  }
}

const SimulatedUsage::Reading* SimulatedUsage::published() const {
  const bool old_enough =
      !readings_.empty() && readings_.front().time <= cluster_.loop.now() - scenario_.metric_delay;
  return old_enough ? &readings_.front() : nullptr;
}

void SimulatedUsage::pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) {
  const auto samples = std::make_shared<std::unordered_map<std::string, metrics::Usage>>();
  const Reading* reading = published();
  if (reading != nullptr && reading->pods.contains(pods.ns)) {
    for (const auto& [pod, load] : reading->pods.at(pods.ns))
      (*samples)[pod->meta.key.name] = {.time = reading->time, .containers = by_container(*pod->shape, load)};
  }
  done(samples);
}

void SimulatedUsage::node_usage(Callback<metrics::NodeUsages> done) {
  metrics::NodeUsages usages;
  if (const Reading* reading = published()) {
    for (const auto& [name, node] : reading->nodes) {
      const Resources total = node.services + node.jobs;
      usages[name] = {.time = reading->time, .containers = {{name, total.cpu, total.memory}}};
    }
  }
  done(std::move(usages));
}

ColocationTally::ColocationTally(const Scenario& scenario, SimulatedCluster& cluster)
    : scenario_(scenario), cluster_(cluster), result_{config_.enabled ? scenario.lending : LendingMode::Off} {
  cluster.objects.pods.observe([this](const kube::PodPtr& before, const kube::PodPtr& after) {
    if (before && before->node_name.empty() && (!after || !after->node_name.empty())) count_wait(*before);
  });
}

void ColocationTally::count_wait(const kube::Pod& pod) {
  if (kube::is_offline(pod) || pod.meta.created < scenario_.from) return;
  const Duration wait = cluster_.loop.now() - pod.meta.created;
  ++result_.online_pods;
  result_.online_wait += wait;
  result_.longest_online_wait = std::max(result_.longest_online_wait, wait);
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
      result_.hot_node_minutes += to_seconds(SimulatedUsage::kPeriod) / 60;
  }
  if (cores == 0) return;
  result_.services.push_back({reading.time, of_services / cores});
  result_.all.push_back({reading.time, (of_services + of_jobs) / cores});
}

ColocationResult ColocationTally::finish() {
  for (const auto& [key, pod] : cluster_.objects.pods.all()) {
    if (pod->node_name.empty()) count_wait(*pod);
  }
  for (const Point& point : result_.all)
    result_.cpu_utilisation += point.value / static_cast<double>(result_.all.size());
  result_.jobs = cluster_.jobs.tally();
  return std::move(result_);
}

}  // namespace headroom::simulator
