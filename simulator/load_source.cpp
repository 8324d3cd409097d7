#include "simulator/load_source.h"

#include <algorithm>
#include <cmath>

#include "kube/objects/requirements.h"
#include "vpa/decision/hpa_target.h"

namespace headroom::simulator {
namespace {

using kube::Quantity;

double amount_in(const kube::ResourceList& amounts, const std::string& resource) {
  return static_cast<double>(kube::amount_or_zero(amounts, resource).milli()) / 1000;
}

double part_of_pod(const kube::PodShape& shape, size_t container, const std::string& resource) {
  const std::optional<double> requested = pod_total(shape, &kube::Container::requests, resource);
  return requested ? amount_in(shape.containers[container].requests, resource) / *requested
                   : 1 / static_cast<double>(shape.containers.size());
}

// As many as its HPA would have settled on, with pods of the template's size.
int32_t replicas_at(const LoadIndex& loads, const inputs::WorkloadManifest& workload,
                    const kube::Autoscaler* autoscaler, Time time) {
  if (autoscaler == nullptr) return std::max(workload.scale.replicas, 1);
  double replicas = std::max(autoscaler->spec.min_replicas, 1);
  for (const vpa::HpaTarget& hpa_target : vpa::hpa_targets_of(*autoscaler)) {
    const Load* load = loads.find(workload.scale.meta.key, name_of(hpa_target.resource));
    const double serves = hpa_target.utilization * pod_total(*workload.pod.shape, &kube::Container::requests,
                                                             std::string(name_of(hpa_target.resource)))
                                                       .value_or(0);
    if (load != nullptr && serves > 0)
      replicas = std::max(replicas, std::ceil(value_at(load->trace, time) / serves));
  }
  return static_cast<int32_t>(std::min<double>(replicas, std::max(autoscaler->spec.max_replicas, 1)));
}

}  // namespace

Quantity to_quantity(double value) {
  constexpr double kLargest = 1e18;
  return Quantity::from_milli(std::llround(std::clamp(value * 1000, -kLargest, kLargest)));
}

std::optional<double> pod_total(const kube::PodShape& shape, kube::ResourceList kube::Container::* amounts,
                                const std::string& resource) {
  double total = 0;
  for (const kube::Container& container : shape.containers) {
    const double amount = amount_in(container.*amounts, resource);
    if (amount <= 0) return std::nullopt;
    total += amount;
  }
  return total;
}

double share_of(const LoadIndex& loads, const WorkloadController& set, std::string_view metric, Time time,
                int32_t ready) {
  const Load* load = loads.find(set.scale().meta.key, metric);
  return load == nullptr ? 0 : std::max(value_at(load->trace, time), 0.0) / std::max(ready, 1);
}

Resources within_cpu_limit(Resources wanted, const kube::PodShape& size) {
  return {std::min(wanted.cpu, pod_total(size, &kube::Container::limits, "cpu").value_or(wanted.cpu)),
          wanted.memory};
}

std::vector<metrics::ContainerUsage> by_container(const kube::PodShape& shape, Resources used) {
  std::vector<metrics::ContainerUsage> containers;
  for (size_t i = 0; i < shape.containers.size(); ++i) {
    containers.push_back({shape.containers[i].name,
                          {{"cpu", to_quantity(used.cpu * part_of_pod(shape, i, "cpu"))},
                           {"memory", to_quantity(used.memory * part_of_pod(shape, i, "memory"))}}});
  }
  return containers;
}

LoadSource::LoadSource(Loop& loop, const Scenario& scenario, const std::list<WorkloadController>& workloads)
    : loop_(loop), scenario_(scenario) {
  for (const WorkloadController& set : workloads) {
    if (const kube::Scale& scale = set.scale(); scale.selector)
      workloads_.try_emplace({scale.meta.key.ns, *scale.selector}, Measured{&set, std::make_shared<Usage>()});
  }
  std::multimap<kube::ObjectKey, const kube::MetricId*> asked;  // By workload.
  for (const kube::Autoscaler& autoscaler : scenario.manifests.autoscalers) {
    for (const kube::MetricSpec& metric : autoscaler.spec.metrics)
      asked.emplace(kube::ObjectKey{autoscaler.meta.key.ns, autoscaler.spec.target.name}, &metric.id);
  }
  for (const Load& load : scenario.loads) {
    for (auto [entry, end] = asked.equal_range(load.workload); entry != end; ++entry) {
      const kube::MetricId& id = *entry->second;
      if (id.name != load.metric) continue;
      totals_.emplace(TotalKey{load.workload.ns, id.name, id.selector, id.described->name},
                      std::pair(&id, &load));
    }
  }
}

LoadSource::Measured* LoadSource::measured(const metrics::PodScope& pods) {
  const auto found = workloads_.find({pods.ns, pods.selector});
  return found == workloads_.end() ? nullptr : &found->second;
}

double LoadSource::share(const WorkloadController& set, const std::string& metric) const {
  return share_of(loads_, set, metric, sampled_at(), set.ready_at(sampled_at()));
}

void LoadSource::pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) {
  Measured* workload = measured(pods);
  if (workload == nullptr) return done(fail("no workload has this selector"));
  const WorkloadController& set = *workload->set;
  const Resources wanted{share(set, "cpu"), share(set, "memory")};
  Usage& usage = *workload->usage;
  const Time time = sampled_at();
  std::vector<metrics::ContainerUsage> containers;
  const kube::PodShape* size = nullptr;
  if (usage.size() > 2 * set.replicas().size()) usage.clear();
  for (const WorkloadController::Replica& replica : set.replicas()) {
    if (!replica.pod->serving() || replica.pod->ready_changed > time) continue;
    if (std::exchange(size, &*replica.pod->shape) != &*replica.pod->shape)
      containers = by_container(*set.pod_template().shape, within_cpu_limit(wanted, *size));
    metrics::Usage& sample = usage[replica.pod->meta.key.name];
    sample.time = time;
    sample.containers = containers;
  }
  done(workload->usage);
}

void LoadSource::pod_values(const metrics::PodScope& pods, const metrics::Metric& metric,
                            Callback<metrics::ByPod<Quantity>> done) {
  const auto values = std::make_shared<std::unordered_map<std::string, Quantity>>();
  if (const Measured* workload = measured(pods)) {
    const Quantity value = to_quantity(share(*workload->set, metric.name));
    for (const WorkloadController::Replica& replica : workload->set->replicas()) {
      if (replica.pod->serving() && replica.pod->ready_changed <= sampled_at())
        values->emplace(replica.pod->meta.key.name, value);
    }
  }
  done(values);
}

// Several workloads may have a metric of one name, so it is the trace of the one whose autoscaler asks this
// way.
Quantity LoadSource::total(const std::string& ns, const kube::MetricId& metric) const {
  const TotalKey key{ns, metric.name, metric.selector, metric.described->name};
  for (auto [entry, end] = totals_.equal_range(key); entry != end; ++entry) {
    const auto [id, load] = entry->second;
    if (*id == metric) return to_quantity(value_at(load->trace, sampled_at()));
  }
  return {};
}

void LoadSource::object_value(const std::string& ns, const kube::Reference& object,
                              const metrics::Metric& metric, Callback<Quantity> done) {
  done(total(ns, {.type = kube::MetricType::Object,
                  .name = metric.name,
                  .selector = metric.selector,
                  .described = object}));
}

void LoadSource::external_values(const std::string& ns, const metrics::Metric& metric,
                                 Callback<std::vector<Quantity>> done) {
  done(std::vector{
      total(ns, {.type = kube::MetricType::External, .name = metric.name, .selector = metric.selector})});
}

vpa::PastUsage past_usage(const Scenario& scenario, const LoadIndex& loads,
                          const inputs::WorkloadManifest& workload) {
  constexpr Duration kStep = 5min;
  const kube::Autoscaler* autoscaler = autoscaler_of(scenario.manifests, workload);
  vpa::PastUsage past;
  std::map<std::string, vpa::ReplicaState> replicas;
  for (Time time = scenario.from - vpa::kLongestHistory; time < scenario.from - scenario.metric_delay;
       time += kStep) {
    const int32_t pods = replicas_at(loads, workload, autoscaler, time);
    for (const Resource resource : kResources) {
      const Load* load = loads.find(workload.scale.meta.key, name_of(resource));
      if (load == nullptr || time < load->trace.front().time) continue;
      for (size_t i = 0; i < workload.pod.shape->containers.size(); ++i) {
        const std::string& name = workload.pod.shape->containers[i].name;
        const double total = value_at(load->trace, time) * part_of_pod(*workload.pod.shape, i, load->metric);
        vpa::UsageSample sample{time};
        (resource == Resource::Cpu ? sample.cpu : sample.memory) = total / pods;
        past[name].usage.add(sample, replicas[name]);
        past[name].totals[resource].push_back({time, total, pods});
      }
    }
  }
  return past;
}

void fill_from_traces(history::WorkloadHistory& history, const Scenario& scenario) {
  const LoadIndex loads(scenario);
  const Time until = scenario.from - scenario.metric_delay;
  for (const inputs::WorkloadManifest& workload : scenario.manifests.workloads) {
    const kube::ObjectKey& key = workload.scale.meta.key;
    const Load* cpu = loads.find(key, "cpu");
    const Load* memory = loads.find(key, "memory");
    history::WorkloadSeries past;
    const auto start_of = [&](const Load* load) {
      return load == nullptr ? until : load->trace.front().time;
    };
    for (Time time = std::max(until - (8 * 24h), std::min(start_of(cpu), start_of(memory))); time < until;
         time += 1min) {
      const auto amount = [&](const Load* load) { return load == nullptr ? 0 : value_at(load->trace, time); };
      past.record(time,
                  {.used = Resources{amount(cpu), amount(memory)}, .whole = false, .wants_peaks = true});
    }
    history.fill(kube::WorkloadId::of(key.ns, *workload.pod.meta.controller), past);
  }
}

}  // namespace headroom::simulator
