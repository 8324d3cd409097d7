#include "app/recommend/cluster_reader.h"

#include "kube/objects/requirements.h"

namespace headroom::app::recommend {
namespace {

void add_pod(Inventory& inventory, JsonView json) {
  const kube::Pod pod = kube::decode_pod(json);
  Inventory::Pod& entry = inventory.pods[pod.meta.key];
  entry = {*pod.meta.controller, pod.meta.created, pod.finished() || pod.meta.deleting};
  const kube::PodShape shape = kube::running_shape(pod);
  for (const kube::Container* container : kube::lasting_containers(shape))
    entry.containers[container->name] = {
        container->sidecar, Size{amounts_of(container->requests), amounts_of(container->limits)}};
}

void add_owner(Inventory& inventory, const std::string& kind, JsonView json) {
  const kube::ObjectMeta meta = kube::decode_meta(json);
  if (!meta.controller->name.empty()) inventory.owners[{meta.key.ns, kind, meta.key.name}] = *meta.controller;
}

void add_template(Inventory& inventory, const std::string& kind, JsonView json) {
  const kube::ObjectKey key = kube::decode_key(json);
  const JsonView spec =
      (kind == kube::kCronJobs.kind ? json["spec"]["jobTemplate"] : json)["spec"]["template"]["spec"];
  for (const JsonView containers : {spec["containers"], spec["initContainers"]}) {
    for (const JsonView container : containers.items())
      inventory.templates[{key.ns, kind, key.name}].insert(container["name"].string());
  }
}

void add_targets(Inventory& inventory, JsonView hpa) {
  const kube::Reference target = kube::decode_reference(hpa["spec"]["scaleTargetRef"]);
  const WorkloadKey key{kube::decode_key(hpa).ns, target.kind, target.name};
  for (const JsonView metric : hpa["spec"]["metrics"].items()) {
    const JsonView source = metric["resource"] ? metric["resource"] : metric["containerResource"];
    PerResource<double>& targets = inventory.utilization_targets[{key, source["container"].string()}];
    for (const Resource resource : kResources) {
      if (source["name"].view() == vpa::name_of(resource))
        targets[resource] = source["target"]["averageUtilization"].int32() / 100.0;
    }
  }
}

}  // namespace

PerResource<double> amounts_of(const kube::ResourceList& list) {
  const auto amount = [&](std::string_view name) {
    return kube::amount_of(list, name).value_or(kube::Quantity());
  };
  return {static_cast<double>(amount("cpu").milli()) / 1000, static_cast<double>(amount("memory").whole())};
}

Result<> ClusterReader::list(const kube::ApiResource& kind, const std::string& ns,
                             const std::function<void(JsonView)>& each) {
  const auto take_or_note = [&](JsonView item) {
    if (const Result<> taken = try_decode([&] { each(item); }); !taken)
      notes_.push_back(fmt::format("{} {} is left out: {}", kind.kind, kube::decode_key(item).text(),
                                   taken.error().message));
  };
  const Result<> read = remote_.list(kind, ns, take_or_note);
  return read ? read : fail(with_remedy(read.error(), remote_.config().origin));
}

Result<Workloads> ClusterReader::workloads(const std::string& ns) {
  Inventory inventory;
  const auto owners = [&](const kube::ApiResource& kind) {
    return list(kind, ns, [&](JsonView json) { add_owner(inventory, kind.kind, json); });
  };
  const Result<> read = list(kube::kPods, ns, [&](JsonView json) { add_pod(inventory, json); }).and_then([&] {
    return owners(kube::kReplicaSets);
  });
  if (!read) return fail(read.error());

  const auto targets = [&](const kube::ApiResource& kind) {
    return list(kind, ns, [&](JsonView json) { add_targets(inventory, json); });
  };
  const auto templates = [&](const kube::ApiResource& kind) {
    return list(kind, ns, [&](JsonView json) { add_template(inventory, kind.kind, json); });
  };
  for (const Result<>& extra :
       {owners(kube::kJobs), targets(kube::kHpas), targets(kube::kAutoscalers), templates(kube::kDeployments),
        templates(kube::kStatefulSets), templates(kube::kDaemonSets), templates(kube::kCronJobs)}) {
    if (!extra && extra.error().http_status != http::kNotFound) notes_.push_back(extra.error().message);
  }
  return inventory.workloads();
}

}  // namespace headroom::app::recommend
