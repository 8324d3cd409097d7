#include "scheduler/placement/snapshot/loads.h"

#include <algorithm>

#include "kube/objects/lending.h"
#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::placement {
namespace {

// A pod that is still not ready long after its start holds nobody up.
bool is_broken(const kube::Pod& pod, Time now) {
  constexpr Duration kLongestStart = 5min;
  return pod.ready != kube::Readiness::True && now - pod.started.value_or(now) >= kLongestStart;
}

}  // namespace

bool LiveUsage::can_wait(const kube::Pod& pod) const {
  constexpr Duration kLongestWait = 1min;
  return now - pod.meta.created < kLongestWait;
}

bool LiveUsage::is_starting(const kube::Pod& pod) const {
  return pod.ready != kube::Readiness::True && !pod.meta.deleting && !is_broken(pod, now);
}

Resources estimate_for(const PodClass& pod_class) {
  constexpr double kEstimatedShare = 0.85;  // Of its requests. Pods are often busiest as they start.
  Resources asked;
  for (const ResourceRequest& request : pod_class.requests) {
    const std::string& name = request.column->name;
    const auto amount = static_cast<double>(std::max(request.amount, request.scored));
    if (name == "cpu" || name == kube::kLentCpu) asked.cpu += amount / 1000;
    if (name == "memory" || name == kube::kLentMemory) asked.memory += amount;
  }
  return asked * kEstimatedShare;
}

bool NodeLoads::measure_next(const Snapshot& snapshot) {
  const auto id = static_cast<NodeId>(nodes_.size());
  whole_ = id >= snapshot.nodes().rows();
  if (whole_) return false;
  OfNode& node = nodes_.emplace_back(OfNode{});
  Resources of_pods;
  for (const auto& [pod, pod_class] : snapshot.pod_infos(id)) of_pods += charge(*pod, pod_class, node, 1);
  const std::optional<Resources> whole =
      snapshot.nodes().exists(id) ? live_usage_->node_usage(snapshot.nodes().node(id)) : std::nullopt;
  if (!whole) return true;
  node.measured = true;
  for (const auto part : kResources) node.used[part] += std::max((*whole)[part] - of_pods[part], 0.0);
  return true;
}

void NodeLoads::count(const kube::Pod& pod, const PodClassPtr& pod_class, NodeId node, int delta) {
  if (node >= nodes_.size() && !whole_) return;  // Its turn is still to come.
  if (node >= nodes_.size()) nodes_.resize(node + 1);
  charge(pod, pod_class, nodes_[node], delta);
}

Resources NodeLoads::charge(const kube::Pod& pod, const PodClassPtr& pod_class, OfNode& node, int delta) {
  const auto [known, is_new] = pod_classes_.try_emplace(pod_class);
  OfPodClass& usual = known->second;
  if (is_new)
    usual = {estimate_for(*pod_class), kube::borrows(*pod_class->shape), live_usage_->usual_day(pod)};
  const std::optional<Resources> measured = live_usage_->pod_usage(pod);
  // A pod that keeps crashing may never have a sample. Whatever it uses is in its node's.
  const Resources guess = is_broken(pod, live_usage_->now) ? Resources() : usual.estimate;
  const Resources load = measured.value_or(guess) * delta;
  node.used += load;
  if (usual.borrows) node.borrowed += load;
  if (live_usage_->is_starting(pod)) node.starting += delta;
  for (size_t hour = 0; usual.day && hour < node.day.size(); ++hour)
    node.day[hour] += static_cast<float>(delta) * (*usual.day)[hour];
  return measured.value_or(Resources());
}

}  // namespace headroom::placement
