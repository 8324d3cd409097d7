#include "app/recommend/inventory.h"

#include "base/text.h"

namespace headroom::app::recommend {
namespace {

kube::Reference topmost_owner(const Inventory& inventory, const kube::ObjectKey& pod,
                              const kube::Reference& owner) {
  // The node is the owner of a static pod.
  if (owner.name.empty() || owner.kind == "Node") return {"v1", "Pod", pod.name};
  const auto above = inventory.owners.find({pod.ns, owner.kind, owner.name});
  return above == inventory.owners.end() ? owner : above->second;
}

// With no template to tell, only the best-known sidecars are recognised.
bool is_injected(const Inventory& inventory, const WorkloadKey& workload, const std::string& container) {
  static const std::set<std::string> usual{"consul-dataplane", "daprd",         "istio-proxy", "kuma-sidecar",
                                           "linkerd-proxy",    "otc-container", "vault-agent"};
  const auto declared = inventory.templates.find(workload);
  return declared == inventory.templates.end() ? usual.contains(container)
                                               : !declared->second.contains(container);
}

bool is_generated(std::string_view part, size_t shortest, size_t longest) {
  return part.size() >= shortest && part.size() <= longest &&
         part.find_first_not_of("bcdfghjklmnpqrstvwxz2456789") == std::string_view::npos;
}

}  // namespace

double Workload::target_for(const std::string& container, Resource resource) const {
  const double own = containers.at(container).utilization[resource];
  return own > 0 ? own : utilization[resource];
}

Workloads Inventory::workloads() const {
  Workloads all;
  std::map<WorkloadKey, std::pair<bool, Time>> best;
  for (const auto& [name, pod] : pods) {
    const kube::Reference owner = topmost_owner(*this, name, pod.owner);
    // Only a CronJob will run again once its pods have ended.
    if (pod.containers.empty() || (pod.ended && owner.kind != "CronJob")) continue;
    const WorkloadKey key{name.ns, owner.kind, owner.name};
    Workload& workload = all[key];
    workload.api_version = owner.api_version;
    workload.pods += pod.ended ? 0 : 1;
    if (const std::pair rank(!pod.ended, pod.created); rank >= best[key]) {
      best[key] = rank;
      workload.containers = pod.containers;
      for (auto& [container, facts] : workload.containers)
        facts.injected = is_injected(*this, key, container);
    }
  }
  for (const auto& [of, targets] : utilization_targets) {
    const auto& [key, container] = of;
    if (!all.contains(key)) continue;
    Workload& workload = all[key];
    if (workload.containers.contains(container)) workload.containers[container].utilization = targets;
    for (const Resource resource : kResources) {
      if (container.empty() && targets[resource] > 0) workload.utilization[resource] = targets[resource];
    }
  }
  return all;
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

std::vector<Finding> findings_of(const WorkloadKey& key, const Workload& workload) {
  std::vector<Finding> findings;
  for (const auto& [name, container] : workload.containers) {
    findings.push_back({.ns = key.ns,
                        .workload = {workload.api_version, key.kind, key.name},
                        .container = name,
                        .sidecar = container.sidecar,
                        .injected = container.injected,
                        .pods = workload.pods,
                        .present = container.size});
  }
  return findings;
}

}  // namespace headroom::app::recommend
