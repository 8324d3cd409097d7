#include "kube/objects/pod.h"

#include "kube/objects/enum_names.h"

namespace headroom::kube {
namespace {

constexpr EnumNames<PodPhase, 5> kPhases{{"Pending", "Running", "Succeeded", "Failed", "Unknown"}};
constexpr EnumNames<Readiness, 2> kReadiness{{"True", "False"}};

// With the API server's default, for manifests that have not been through it: a limit implies the request.
Container decode_container(JsonView json) {
  ResourceList requests = decode_resources(json["resources"]["requests"]);
  ResourceList limits = decode_resources(json["resources"]["limits"]);
  requests.insert(limits.begin(), limits.end());
  return {json["name"].string(), std::move(requests), json["restartPolicy"].view() == "Always",
          std::move(limits)};
}

PodShape decode_shape(JsonView spec) {
  return {.containers = spec["containers"].each(decode_container),
          .init_containers = spec["initContainers"].each(decode_container),
          .pod_requests = decode_resources(spec["resources"]["requests"]),
          .overhead = decode_resources(spec["overhead"]),
          .scheduler_name = spec["schedulerName"].string(),
          .priority = spec["priority"].int32(),
          .constraints = decode_pod_constraints(spec)};
}

Allocation decode_allocation(JsonView status) {
  Allocation allocation;
  for (const JsonView containers : {status["initContainerStatuses"], status["containerStatuses"]}) {
    for (const JsonView container : containers.items()) {
      if (!container["resources"]) continue;
      ResourceList& granted = allocation.by_container[container["name"].string()];
      granted = decode_resources(container["resources"]["requests"]);
      raise_to(granted, decode_resources(container["allocatedResources"]));
    }
  }
  return allocation;
}

// A container that shrinks frees nothing until the kubelet says so.
ResourceList running_requests(const Container& container, const Allocation& allocation) {
  const auto granted = allocation.by_container.find(container.name);
  if (granted == allocation.by_container.end()) return container.requests;
  ResourceList requests = granted->second;
  if (!allocation.resize_infeasible) raise_to(requests, container.requests);
  return requests;
}

}  // namespace

Pod decode_pod(JsonView object) {
  const JsonView status = object["status"];
  Pod pod{.meta = decode_meta(object),
          .shape = decode_shape(object["spec"]),
          .node_name = object["spec"]["nodeName"].string(),
          .phase = kPhases.find(status["phase"].view()).value_or(PodPhase::Pending),
          .started = status["startTime"].time()};
  Allocation allocation = decode_allocation(status);
  for (const JsonView condition : status["conditions"].items()) {
    const std::string_view type = condition["type"].view();
    if (type == "Ready") {
      pod.ready = kReadiness.find(condition["status"].view()).value_or(Readiness::Unknown);
      pod.ready_changed = condition["lastTransitionTime"].time().value_or(Time{});
    } else if (type == "PodScheduled" && condition["status"].view() == "False") {
      pod.unscheduled = std::make_shared<Condition>(decode_condition(condition));
    } else if (type == "PodResizePending") {
      allocation.resize_infeasible = condition["reason"].view() == "Infeasible";
    }
  }
  pod.allocation = std::move(allocation);
  return pod;
}

ResourceList effective_requests(const PodShape& shape, const Allocation& allocation,
                                const ResourceList& defaults) {
  const auto with_defaults = [&](ResourceList requests) {
    requests.insert(defaults.begin(), defaults.end());
    return requests;
  };
  ResourceList running;
  ResourceList peak;
  for (const Container& init : shape.init_containers) {
    if (init.sidecar) {
      add_to(running, with_defaults(running_requests(init, allocation)));
    } else {
      ResourceList beside_earlier_sidecars = with_defaults(init.requests);
      add_to(beside_earlier_sidecars, running);
      raise_to(peak, beside_earlier_sidecars);
    }
  }
  for (const Container& container : shape.containers) {
    add_to(running, with_defaults(running_requests(container, allocation)));
  }
  raise_to(peak, running);
  for (const auto& [name, amount] : shape.pod_requests) peak[name] = amount;
  add_to(peak, shape.overhead);
  return peak;
}

}  // namespace headroom::kube
