#include "recommend/inventory/prometheus_inventory.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "metrics-adapter/prometheus/past/workload_pods.h"
#include "metrics-adapter/prometheus/promql.h"

namespace headroom::recommend {
namespace {

namespace promql = metrics::promql;
using inputs::StateReader;
using inputs::StateSample;
using PastPod = StateReader::PastPod;

// What Prometheus tells of a cluster's objects.
struct Exported {
  bool sizes_known = true;
  std::map<kube::ObjectKey, Inventory::Pod> pods;
  std::map<kube::WorkloadId, kube::Reference> owners;  // Of ReplicaSets, ReplicationControllers and Jobs.
  WorkloadObjects objects;
  kube::Cluster cluster;  // With only HPAs and LimitRanges.
};

kube::Reference topmost_owner(const Exported& exported, const kube::ObjectKey& pod,
                              const kube::Reference& owner) {
  // The node is the owner of a static pod.
  if (owner.name.empty() || owner.kind == "Node") return {"v1", "Pod", pod.name};
  constexpr int kLongestChain = 5;
  kube::Reference topmost = owner;
  for (int depth = 0; depth < kLongestChain; ++depth) {
    const auto above = exported.owners.find({pod.ns, topmost.kind, topmost.name});
    if (above == exported.owners.end()) break;
    topmost = above->second;
  }
  return topmost;
}

InventoryWorkloads workloads_of(const Exported& exported) {
  Inventory inventory;
  for (const auto& [key, pod] : exported.pods)
    inventory.add_pod(key.ns, topmost_owner(exported, key, pod.owner), pod);
  return std::move(inventory).finish(exported.objects, exported.cluster, exported.sizes_known);
}

kube::Container& container_of(Exported& exported, const StateSample& sample, bool is_init) {
  kube::PodShape& pod = exported.pods[sample.pod()].shape;
  std::vector<kube::Container>& all = is_init ? pod.init_containers : pod.containers;
  const auto found = std::ranges::find(all, sample["container"], &kube::Container::name);
  return found != all.end() ? *found : all.emplace_back(kube::Container{sample["container"]});
}

// Sizes that fail to load must not pass for sizes that are not set, so then none counts as known.
void read_containers(StateReader& reader, Exported& exported, const std::optional<PastPod>& of = {}) {
  const auto add = [&](const StateSample& sample, bool is_init) {
    kube::Container& container = container_of(exported, sample, is_init);
    container.sidecar = sample["restart_policy"] == "Always";
    container.heap = kube::heap_of_image(sample[sample["image_spec"].empty() ? "image" : "image_spec"]);
  };
  reader.need("kube_pod_container_info", [&](const StateSample& sample) { add(sample, false); }, of);
  reader.each("kube_pod_init_container_info", [&](const StateSample& sample) { add(sample, true); }, of);
  const size_t failures = reader.notes().size();
  for (const bool is_init : {false, true}) {
    for (const auto& side :
         {std::pair("requests", &kube::Container::requests), {"limits", &kube::Container::limits}}) {
      const auto take = [&](const StateSample& sample) {
        if (sample.resource("resource"))
          (container_of(exported, sample, is_init).*side.second)[sample["resource"]] = sample.quantity();
      };
      reader.each(fmt::format("kube_pod_{}container_resource_{}", is_init ? "init_" : "", side.first), take,
                  of);
    }
  }
  exported.sizes_known &= reader.notes().size() == failures;
}

// Only the image is exported, so a flag such as -Xmx may fix the heap at any size up to the limit.
void assume_fixed_heaps(Exported& exported) {
  for (auto& [name, pod] : exported.pods) {
    for (kube::Container* container : kube::lasting_containers(pod.shape)) {
      if (container->heap.follows_limit)
        container->heap.fixed_bytes =
            static_cast<int64_t>(vpa::amount_in(container->limits, Resource::Memory));
    }
  }
}

void read_owners(StateReader& reader, Exported& exported) {
  for (auto& [name, pod] : exported.pods) pod.owner = guess_owner(name.name);
  reader.each("kube_pod_owner", [&](const StateSample& sample) {
    exported.pods[sample.pod()].owner = sample.owner().value_or(kube::Reference());
  });
  // For where ReplicaSets or Jobs are not exported.
  for (const auto& [name, pod] : exported.pods) {
    if (const auto guessed = metrics::owner_by_name({name.ns, lowercase(pod.owner.kind), pod.owner.name}))
      exported.owners[{name.ns, pod.owner.kind, pod.owner.name}] = {"", reader.kind_named(guessed->kind),
                                                                    guessed->name};
  }
  for (const std::string kind : {"ReplicaSet", "Job", "ReplicationController"}) {
    const std::string label = kind == "Job" ? "job_name" : lowercase(kind);
    reader.each(fmt::format("kube_{}_owner", lowercase(kind)), [&](const StateSample& sample) {
      const kube::WorkloadId key{sample["namespace"], kind, sample[label]};
      exported.owners[key] = sample.owner().value_or(kube::Reference{"", kind, key.name});
    });
  }
}

// Only recent versions of kube-state-metrics name the container of a target, or give tolerances.
kube::MetricSpec metric_of(const StateSample& sample, const std::set<std::string>& exporters) {
  const bool is_resource = sample.resource("metric_name").has_value();
  kube::MetricSpec metric{.id = {kube::MetricType::External, sample["metric_name"]}};
  // A scrape may have put the exporter's own container in the label `container`.
  const std::string container =
      sample[sample["exported_container"].empty() ? "container" : "exported_container"];
  if (is_resource) metric.id.type = kube::MetricType::Resource;
  if (is_resource && !container.empty() && !exporters.contains(container))
    metric.id = {kube::MetricType::ContainerResource, sample["metric_name"], container};
  if (sample["metric_target_type"] == "utilization") {
    metric.target.utilization = sample.count();
  } else {
    metric.target_type = kube::TargetType::AverageValue;
    metric.target.average_value = sample.quantity();
  }
  return metric;
}

void read_autoscalers(StateReader& reader, Exported& exported) {
  std::map<kube::ObjectKey, kube::AutoscalerSpec> specs;
  const auto each = [&](std::string_view name,
                        const std::function<void(const StateSample&, kube::AutoscalerSpec&)>& take) {
    reader.each(fmt::format("kube_horizontalpodautoscaler_{}", name), [&](const StateSample& sample) {
      const auto spec = specs.try_emplace({sample["namespace"], sample["horizontalpodautoscaler"]},
                                          kube::AutoscalerSpec{.max_replicas = INT32_MAX});
      take(sample, spec.first->second);
    });
  };
  std::set<std::string> exporters;
  each("info", [&](const StateSample& sample, auto& spec) {
    exporters.insert(sample["container"]);
    spec.target = {sample["scaletargetref_api_version"], sample["scaletargetref_kind"],
                   sample["scaletargetref_name"]};
  });
  if (specs.empty()) return;
  each("spec_min_replicas",
       [](const StateSample& sample, auto& spec) { spec.min_replicas = sample.count(); });
  each("spec_max_replicas",
       [](const StateSample& sample, auto& spec) { spec.max_replicas = std::max(1, sample.count()); });
  each("spec_target_metric", [&](const StateSample& sample, auto& spec) {
    const kube::MetricSpec metric = metric_of(sample, exporters);
    if (sample.value > 0 && std::ranges::count(spec.metrics, metric) == 0) spec.metrics.push_back(metric);
  });
  for (const auto& way : {std::pair("up", &kube::Behavior::up), {"down", &kube::Behavior::down}}) {
    each(fmt::format("spec_behavior_scale_{}_tolerance", way.first),
         [&](const StateSample& sample, auto& spec) {
           if (!spec.behavior) spec.behavior = kube::default_behavior();
           (*spec.behavior.*way.second).tolerance = sample.quantity();
         });
  }
  for (auto& [key, spec] : specs) exported.cluster.hpas.put({.meta = {key}, .spec = std::move(spec)});
}

void read_limit_ranges(StateReader& reader, Exported& exported) {
  std::map<kube::ObjectKey, kube::LimitRange> ranges;
  const auto take = [&](const StateSample& sample) {
    kube::LimitRange& range = ranges[{sample["namespace"], sample["limitrange"]}];
    kube::LimitRange::Rule& rule = sample["type"] == "Pod" ? range.pod : range.container;
    for (const auto& [constraint, amounts] : {std::pair("min", &rule.min),
                                              {"max", &rule.max},
                                              {"maxLimitRequestRatio", &rule.max_ratio},
                                              {"default", &rule.defaults.limits},
                                              {"defaultRequest", &rule.defaults.requests}}) {
      if (sample["constraint"] == constraint && sample.resource("resource"))
        (*amounts)[sample["resource"]] = sample.quantity();
    }
  };
  reader.each(R"(kube_limitrange{type=~"Container|Pod|container|pod"})", take);
  for (auto& [key, range] : ranges) {
    range.meta.key = key;
    exported.cluster.limit_ranges.put(std::move(range));
  }
}

Tags tags_of(const StateSample& sample) {
  constexpr std::string_view kPrefix = "label_";
  Tags tags{.opted_out = sample["annotation_headroom_dev_recommend"] == "off"};
  for (const auto& [name, value] : sample.labels) {
    if (name.starts_with(kPrefix)) tags.labels[name.substr(kPrefix.size())] = value;
  }
  return tags;
}

constexpr std::array<std::string_view, 2> kTagSeries{
    "labels", R"(annotations{annotation_headroom_dev_recommend="off"})"};

void read_pod_tags(StateReader& reader, Exported& exported, const std::optional<PastPod>& of = {}) {
  const auto take = [&](const StateSample& sample) { exported.pods[sample.pod()].tags.add(tags_of(sample)); };
  for (const std::string_view series : kTagSeries) reader.each(fmt::format("kube_pod_{}", series), take, of);
}

void read_tags(StateReader& reader, Exported& exported) {
  for (auto& [name, pod] : exported.pods) pod.tags.exported = true;
  read_pod_tags(reader, exported);
  for (const std::string_view series : kTagSeries) {
    for (const std::string kind : {"Deployment", "StatefulSet", "DaemonSet", "CronJob"}) {
      reader.each(fmt::format("kube_{}_{}", lowercase(kind), series), [&](const StateSample& sample) {
        exported.objects[{sample["namespace"], kind, sample[lowercase(kind)]}].tags.add(tags_of(sample));
      });
    }
  }
}

void read_pod_states(StateReader& reader, Exported& exported) {
  reader.each("kube_pod_created", [&](const StateSample& sample) {
    exported.pods[sample.pod()].created = Time(from_seconds(std::clamp(sample.value, 0.0, 1e12)));
  });
  reader.each(R"(kube_pod_status_phase{phase=~"Succeeded|Failed|succeeded|failed"})",
              [&](const StateSample& sample) { exported.pods[sample.pod()].ended |= sample.value > 0; });
}

Result<InventoryWorkloads> finish(const StateReader& reader, InventoryWorkloads workloads,
                                  std::vector<std::string>& notes) {
  for (const std::string& note : reader.notes()) {
    if (std::ranges::count(notes, note) == 0) notes.push_back(note);
  }
  return reader.outcome().map([&] { return std::move(workloads); });
}

}  // namespace

Result<InventoryWorkloads> workloads_from_state_metrics(RealLoop& loop, metrics::Prometheus& prometheus,
                                                        const Search& search,
                                                        std::vector<std::string>& notes) {
  StateReader reader(loop, prometheus, search.ns);
  Exported exported;
  read_containers(reader, exported);
  if (!exported.pods.empty()) {
    read_owners(reader, exported);
    read_pod_states(reader, exported);
  }
  // The last pod of each stands in for the template, which is not exported.
  const auto idle = idle_workloads(reader, workloads_of(exported), search);
  for (const auto& [key, pod] : idle) {
    exported.pods[pod.key] = {.owner = {"", key.kind, key.name}};
    read_containers(reader, exported, pod);
    read_pod_tags(reader, exported, pod);
  }
  if (exported.pods.empty()) return finish(reader, {}, notes);
  assume_fixed_heaps(exported);
  read_autoscalers(reader, exported);
  read_limit_ranges(reader, exported);
  read_tags(reader, exported);
  InventoryWorkloads workloads = workloads_of(exported);
  for (const auto& [key, pod] : idle) workloads[key].pods = 0;
  return finish(reader, std::move(workloads), notes);
}

Result<InventoryWorkloads> workloads_from_pod_names(RealLoop& loop, metrics::Prometheus& prometheus,
                                                    const Search& search, std::vector<std::string>& notes) {
  StateReader reader(loop, prometheus, search.ns);
  Exported exported;
  exported.sizes_known = false;
  reader.need(promql::narrowed(promql::kContainerMemory, promql::kRealContainers),
              [&](const StateSample& sample) {
                exported.pods[sample.pod()].owner = guess_owner(sample["pod"]);
                container_of(exported, sample, false).heap = kube::heap_of_image(sample["image"]);
              });
  InventoryWorkloads workloads = workloads_of(exported);
  for (const kube::WorkloadId& key : idle_workloads_by_name(reader, workloads, search))
    workloads.try_emplace(key);
  return finish(reader, std::move(workloads), notes);
}

}  // namespace headroom::recommend
