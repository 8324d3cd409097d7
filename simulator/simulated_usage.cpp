#include "simulator/simulated_usage.h"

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
  if (on_reading_) on_reading_(readings_.back());
}

void SimulatedUsage::read_services(Reading& reading) const {
  for (const WorkloadController& set : cluster_.workloads) {
    const auto share_of = [&](std::string_view metric) {
      const Load* load = load_of(scenario_, set.scale().meta.key, metric);
      return load == nullptr ? 0
                             : std::max(value_at(load->trace, reading.time), 0.0) / std::max(set.ready(), 1);
    };
    const Resources share{share_of("cpu"), share_of("memory")};
    for (const WorkloadController::Replica& replica : set.replicas()) {
      if (!replica.pod->serving()) continue;
      const double limit =
          pod_total(*replica.pod->shape, &kube::Container::limits, "cpu").value_or(share.cpu);
      reading.pods.emplace_back(replica.pod, Resources{std::min(share.cpu, limit), share.memory});
      reading.nodes[replica.pod->node_name].services += reading.pods.back().second;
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
    reading.pods.emplace_back(run.pod, Resources{run.demand.cpu * speed, run.demand.memory});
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
  for (size_t next = 0; reading != nullptr && next < reading->pods.size(); ++next) {
    const auto& [pod, load] = reading->pods[next];
    if (pod->meta.key.ns != pods.ns) continue;
    metrics::Usage& sample = (*samples)[pod->meta.key.name] = {reading->time};
    for (size_t i = 0; i < pod->shape->containers.size(); ++i) {
      sample.containers.push_back(
          {pod->shape->containers[i].name,
           {{"cpu", to_quantity(load.cpu * part_of_pod(*pod->shape, i, "cpu"))},
            {"memory", to_quantity(load.memory * part_of_pod(*pod->shape, i, "memory"))}}});
    }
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

}  // namespace headroom::simulator
