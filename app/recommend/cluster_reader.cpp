#include "app/recommend/cluster_reader.h"

#include "app/run/preflight.h"
#include "kube/objects/requirements.h"

namespace headroom::app::recommend {
namespace {

const kube::ApiResource kJobs{"batch", "v1", "jobs", "Job"};
const kube::ApiResource kCronJobs{"batch", "v1", "cronjobs", "CronJob"};
const kube::ApiResource kDaemonSets{"apps", "v1", "daemonsets", "DaemonSet"};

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
      (kind == kCronJobs.kind ? json["spec"]["jobTemplate"] : json)["spec"]["template"]["spec"];
  for (const JsonView containers : {spec["containers"], spec["initContainers"]}) {
    for (const JsonView container : containers.items())
      inventory.templates[{key.ns, kind, key.name}].insert(container["name"].string());
  }
}

void add_targets(Inventory& inventory, JsonView hpa) {
  const kube::Reference target = kube::decode_reference(hpa["spec"]["scaleTargetRef"]);
  for (const JsonView metric : hpa["spec"]["metrics"].items()) {
    const JsonView source = metric["resource"] ? metric["resource"] : metric["containerResource"];
    for (const Resource resource : kResources) {
      if (source["name"].view() != vpa::name_of(resource)) continue;
      inventory.utilization_targets[{kube::decode_key(hpa).ns, target.kind, target.name}][resource] =
          source["target"]["averageUtilization"].int32() / 100.0;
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
  std::string continuation;
  do {
    const std::string path =
        http::with_query(kind.path({ns, ""}), {{"limit", "500"}, {"continue", continuation}});
    const auto body =
        wait_for<std::string>(loop_, [&](const auto& done) { client_.send({.path = path}, done); });
    const Result<> read = decode_reply(body, [&](JsonView page) {
      continuation = page["metadata"]["continue"].string();
      for (const JsonView item : page["items"].items()) {
        if (const Result<> taken = try_decode([&] { each(item.as_root()); }); !taken)
          notes_.push_back(fmt::format("{} {} is left out: {}", kind.kind, kube::decode_key(item).text(),
                                       taken.error().message));
      }
    });
    if (!read) return fail(Error{with_remedy(read.error(), origin_).message, read.error().http_status});
  } while (!continuation.empty());
  return {};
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
       {owners(kJobs), targets(kube::kHpas), targets(kube::kAutoscalers), templates(kube::kDeployments),
        templates(kube::kStatefulSets), templates(kDaemonSets), templates(kCronJobs)}) {
    if (!extra && extra.error().http_status != http::kNotFound) notes_.push_back(extra.error().message);
  }
  return inventory.workloads();
}

}  // namespace headroom::app::recommend
