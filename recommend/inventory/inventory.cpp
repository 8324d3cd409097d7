#include "recommend/inventory/inventory.h"

#include <algorithm>

#include "base/text/text.h"
#include "inputs/cluster/kinds.h"
#include "inputs/cluster/reader.h"
#include "kube/cluster/owners.h"
#include "kube/objects/requirements.h"

namespace headroom::recommend {
namespace {

// With no template to tell, only the best-known sidecars are recognised.
std::set<std::string> injected_into(const InventoryWorkload& workload) {
  static const std::set<std::string> usual{"consul-dataplane", "daprd",         "istio-proxy", "kuma-sidecar",
                                           "linkerd-proxy",    "otc-container", "vault-agent"};
  std::set<std::string> injected;
  for (const kube::Container* container : kube::lasting_containers(workload.facts.pod)) {
    if (workload.pod_template || usual.contains(container->name)) injected.insert(container->name);
  }
  if (!workload.pod_template) return injected;
  for (const kube::Container* container : kube::lasting_containers(*workload.pod_template))
    injected.erase(container->name);
  return injected;
}

void add_objects(const WorkloadObjects& objects, InventoryWorkloads& all) {
  for (const auto& [key, object] : objects) {
    if (!all.contains(key) && !object.pod_template) continue;
    InventoryWorkload& workload = all[key];
    if (!object.api_version.empty()) workload.api_version = object.api_version;
    workload.pod_template = object.pod_template;
    Tags tags = object.tags;
    tags.add(workload.tags);
    workload.tags = std::move(tags);
  }
}

bool is_generated(std::string_view part, size_t shortest, size_t longest) {
  return part.size() >= shortest && part.size() <= longest &&
         part.find_first_not_of("bcdfghjklmnpqrstvwxz2456789") == std::string_view::npos;
}

bool has_opted_out(JsonView object) {
  return object["metadata"]["annotations"][kOptOutAnnotation].view() == "off";
}

Tags decode_tags(JsonView object) {
  return {kube::decode_labels(object["metadata"]["labels"]), has_opted_out(object)};
}

void add_object(WorkloadObjects& objects, const kube::ApiResource& kind, JsonView json) {
  const auto is = [&](const kube::ApiResource& other) { return kind.kind == other.kind; };
  if (is(kube::kPods) && !has_opted_out(json)) return;
  const kube::ObjectMeta meta = kube::decode_meta(json);
  // One of these that something controls is only that owner's means.
  const bool is_means = is(kube::kJobs) || is(kube::kReplicaSets) || is(kube::kReplicationControllers);
  if (is_means && !meta.controller->name.empty()) return;
  const JsonView pod = (is(kube::kCronJobs) ? json["spec"]["jobTemplate"] : json)["spec"]["template"];
  WorkloadObject object{.api_version = kind.api_version(), .tags = decode_tags(json)};
  object.tags.add(decode_tags(pod));
  // A Job runs only once.
  if (pod && !is(kube::kJobs) && !meta.deleting) object.pod_template = *kube::decode_pod(pod).shape;
  objects[{meta.key.ns, kind.kind, meta.key.name}] = std::move(object);
}

}  // namespace

std::string text_of(const kube::WorkloadId& workload) {
  return (workload.ns.empty() ? "" : workload.ns + "/") + inputs::workload_text(workload.kind, workload.name);
}

void Tags::add(const Tags& other) {
  labels.insert(other.labels.begin(), other.labels.end());
  opted_out |= other.opted_out;
  exported |= other.exported;
}

// A pod that waits for a resize stands for its workload, since it shows what has yet to change. Otherwise the
// newest does.
void Inventory::add_pod(const std::string& ns, const kube::Reference& top_owner, Pod pod) {
  // Only a CronJob will run again once its pods have ended.
  if (pod.shape.containers.empty() || (pod.ended && top_owner.kind != "CronJob")) return;
  const kube::WorkloadId key = kube::WorkloadId::of(ns, top_owner);
  InventoryWorkload& workload = workloads_[key];
  workload.api_version = top_owner.api_version;
  workload.facts.is_job = pod.owner.kind == kube::kJobs.kind;
  workload.pods += pod.ended ? 0 : 1;
  workload.resizing += pod.resizing && !pod.ended ? 1 : 0;
  if (const std::tuple rank(!pod.ended, pod.resizing, pod.created); rank >= ranks_[key]) {
    ranks_[key] = rank;
    workload.facts.pod = std::move(pod.shape);
    workload.tags = std::move(pod.tags);
  }
}

InventoryWorkloads Inventory::finish(const WorkloadObjects& objects, const kube::Cluster& cluster,
                                     bool sizes_known) && {
  add_objects(objects, workloads_);
  for (auto& [key, workload] : workloads_) {
    vpa::WorkloadFacts& facts = workload.facts;
    // Prometheus does not tell the group of a pod's owner.
    const kube::WorkloadId target = workload.api_version.empty() ? cluster.by_workload.with_group(key) : key;
    for (const kube::AutoscalerPtr& autoscaler : cluster.by_workload.autoscalers_of(target).horizontal) {
      if (!facts.autoscaler && autoscaler->spec_error.empty()) facts.autoscaler = autoscaler;
    }
    facts.limit_ranges = cluster.limit_ranges.all_in(key.ns);
    if (workload.pods == 0 && workload.pod_template)
      facts.pod = with_defaults(*workload.pod_template, facts.limit_ranges);
    workload.sizes_known = sizes_known;
    workload.injected = injected_into(workload);
  }
  return std::move(workloads_);
}

InventoryWorkloads workloads_in(const kube::Cluster& cluster, const WorkloadObjects& objects) {
  Inventory inventory;
  for (const auto& [key, pod] : cluster.pods.all()) {
    inventory.add_pod(key.ns, kube::top_owner_of(cluster, *pod),
                      {.owner = *pod->meta.controller,
                       .created = pod->meta.created,
                       .ended = pod->finished() || pod->meta.deleting,
                       .resizing = pod->allocation->resize != kube::Resize::None,
                       .shape = kube::running_shape(*pod),
                       .tags = {*pod->meta.labels, objects.contains({key.ns, kube::kPods.kind, key.name})}});
  }
  return std::move(inventory).finish(objects, cluster, /*sizes_known=*/true);
}

kube::Reference guess_owner(const std::string& pod) {
  const std::vector<std::string_view> parts = split(pod, '-');
  const auto without = [&](int count) { return join({parts.begin(), parts.end() - count}, "-"); };
  if (parts.size() < 2) return {};
  if (!is_generated(parts.back(), 5, 5))
    return parse_integer(parts.back()) ? kube::Reference{"", "StatefulSet", without(1)} : kube::Reference();
  const std::string_view middle = parts.size() > 2 ? parts[parts.size() - 2] : "";
  if (middle.size() == 8 && parse_integer(middle)) return {"", "CronJob", without(2)};
  if (is_generated(middle, 6, 10)) return {"", "Deployment", without(2)};
  return {"", "DaemonSet", without(1)};
}

std::string template_pointer(const std::string& kind) {
  if (kind == kube::kPods.kind) return "";
  return kind == kube::kCronJobs.kind ? "/spec/jobTemplate/spec/template" : "/spec/template";
}

kube::PodShape with_defaults(kube::PodShape pod, const LimitRanges& ranges) {
  for (auto* containers : {&pod.containers, &pod.init_containers}) {
    for (kube::Container& container : *containers) {
      for (const auto& range : ranges) {
        container.requests.merge(range->container.defaults.requests);
        container.limits.merge(range->container.defaults.limits);
      }
    }
  }
  return pod;
}

Result<InventoryWorkloads> read_workloads(inputs::ClusterReader& reader, kube::Cluster& cluster) {
  WorkloadObjects objects;
  const auto take = [&](const kube::ApiResource& kind) {
    return [&objects, kind, store = inputs::store_in(cluster, kind)](JsonView json) {
      store(json);
      add_object(objects, kind, json);
    };
  };
  if (const Result<> pods = reader.require(kube::kPods, take(kube::kPods)); !pods) return fail(pods.error());
  for (const kube::ApiResource& kind :
       {kube::kDeployments, kube::kStatefulSets, kube::kReplicaSets, kube::kReplicationControllers,
        kube::kDaemonSets, kube::kJobs, kube::kCronJobs})
    reader.list(kind, take(kind));
  reader.load(cluster, {kube::kHpas, kube::kAutoscalers, kube::kLimitRanges});
  return workloads_in(cluster, objects);
}

Result<InventoryWorkloads> read_workloads_to_advise(inputs::ClusterReader& reader, kube::Cluster& cluster) {
  Result<InventoryWorkloads> workloads = read_workloads(reader, cluster);
  const auto is_replica_set = [](const auto& each) { return each.first.kind == kube::kReplicaSets.kind; };
  if (!workloads) return workloads;
  using enum inputs::ClusterReader::Gap::Cause;
  for (const auto& [cause, plural, error] : reader.gaps()) {
    if (cause == BadObject) continue;
    if (plural == kube::kReplicaSets.plural && std::ranges::any_of(*workloads, is_replica_set))
      return fail("the workloads of some pods are unknown, since {}", error.message);
    // A cluster refuses the list of a kind that it lacks as well, so that refusal tells of no Autoscaler.
    if (plural == kube::kHpas.plural || (plural == kube::kAutoscalers.plural && cause == Failed))
      return fail("a new request could upset an autoscaler that is unknown, since {}", error.message);
  }
  return workloads;
}

}  // namespace headroom::recommend
