#include "scheduler/placement/snapshot.h"

#include <algorithm>

namespace headroom::placement {
namespace {

// Above any real node (64 PiB), and low enough that sums and percentages cannot overflow.
constexpr int64_t kLargestAmount = int64_t{1} << 56U;

const kube::ResourceList& scoring_defaults() {
  static const kube::ResourceList defaults{{"cpu", kube::Quantity::from_milli(100)},
                                           {"memory", kube::Quantity::parse("200Mi").value()}};
  return defaults;
}

void charge(NodeState& node, const Demand& demand, int sign) {
  node.used.requests.add(demand.requests, sign);
  node.used.for_scoring.add(demand.for_scoring, sign);
}

}  // namespace

void Amounts::set(ResourceId id, int64_t amount) {
  if (id >= values_.size()) values_.resize(id + 1);
  values_[id] = amount;
}

void Amounts::add(const Amounts& other, int sign) {
  for (ResourceId id = 0; id < other.size(); ++id) set(id, (*this)[id] + (sign * other[id]));
}

Amounts Snapshot::amounts_of(const kube::ResourceList& resources) {
  Amounts amounts;
  for (const auto& [name, quantity] : resources) {
    const ResourceId id = std::ranges::find(resource_names_, name) - resource_names_.begin();
    if (id == resource_names_.size()) resource_names_.push_back(name);
    amounts.set(id, std::clamp<int64_t>(id == kCpu ? quantity.milli() : quantity.whole(), 0, kLargestAmount));
  }
  return amounts;
}

Demand Snapshot::demand_of(const kube::Pod& pod) {
  Demand demand{amounts_of(kube::effective_requests(*pod.shape, *pod.allocation)),
                amounts_of(kube::effective_requests(*pod.shape, *pod.allocation, scoring_defaults()))};
  demand.requests.set(kPodSlots, 1);
  return demand;
}

void Snapshot::put_node(std::shared_ptr<const kube::Node> node) {
  NodeState& state = nodes_[node->meta.key.name];
  if (!state.node) existing_.push_back(&state);
  state.allocatable = amounts_of(*node->allocatable);
  state.node = std::move(node);
}

void Snapshot::remove_node(const std::string& name) {
  NodeState& state = nodes_[name];
  std::erase(existing_, &state);
  state.node.reset();
  forget_if_unused(name);
}

void Snapshot::forget_if_unused(const std::string& node_name) {
  const NodeState& state = nodes_.at(node_name);
  if (!state.node && state.used.requests[kPodSlots] == 0) nodes_.erase(node_name);
}

bool Snapshot::put_pod(const kube::PodPtr& pod, const std::string& node_name) {
  const kube::ObjectKey& key = pod->meta.key;
  if (const auto known = residents_.find(key); known != residents_.end()) {
    Resident& resident = known->second;
    const bool same_room =
        resident.pod->shape == pod->shape &&
        (resident.pod->allocation == pod->allocation || resident.demand == demand_of(*pod));
    if (same_room && resident.node_name == node_name) {
      resident.pod = pod;
      return false;
    }
  }
  const bool replaced = remove_pod(key);
  NodeState& node = nodes_[node_name];
  const Resident& resident = residents_[key] = {pod, &node, demand_of(*pod), node_name};
  charge(node, resident.demand, 1);
  if (!pod->shape->constraints.pod_anti_affinity.required.empty()) repelling_[key] = &resident;
  return replaced;
}

bool Snapshot::remove_pod(const kube::ObjectKey& key) {
  const auto entry = residents_.extract(key);
  if (!entry) return false;
  repelling_.erase(key);
  charge(nodes_.at(entry.mapped().node_name), entry.mapped().demand, -1);
  forget_if_unused(entry.mapped().node_name);
  return true;
}

}  // namespace headroom::placement
