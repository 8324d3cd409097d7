#pragma once

#include <algorithm>
#include <limits>

#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/requirements.h"

// The scene's own arithmetic. Each of its pods has one container.
namespace headroom::test::faults {

constexpr double kInfinite = std::numeric_limits<double>::infinity();
constexpr Resources kRounding{1e-6, 1};

inline std::string text_of(Resources amounts, Resource resource) {
  return amount_text(resource, amounts[resource]);
}

inline Resources larger(Resources a, Resources b) {
  return {std::max(a.cpu, b.cpu), std::max(a.memory, b.memory)};
}

inline Resources smaller(Resources a, Resources b) {
  return {std::min(a.cpu, b.cpu), std::min(a.memory, b.memory)};
}

inline bool fits(Resources asked, Resources room) {
  return asked.cpu <= room.cpu + kRounding.cpu && asked.memory <= room.memory + kRounding.memory;
}

struct Size {
  Resources requests;
  Resources limits;  // 0 is none.

  bool operator==(const Size&) const = default;
};

inline Size size_of(const kube::PodShape& shape) {
  return {kube::resources_of(shape.containers[0].requests), kube::resources_of(shape.containers[0].limits)};
}

// What the kubelet has granted, or the spec of a pod that has no kubelet.
inline Size running_size(const kube::Pod& pod) {
  if (pod.allocation->by_container.empty()) return size_of(*pod.shape);
  const kube::Granted& granted = pod.allocation->by_container.begin()->second;
  return {kube::resources_of(granted.requests), kube::resources_of(granted.limits)};
}

// A resize that the kubelet has yet to grant already holds its room against new pods.
inline Resources claimed_by(const kube::Pod& pod) {
  return larger(size_of(*pod.shape).requests, running_size(pod).requests);
}

inline Resources borrowed_by(const kube::Pod& pod) {
  return kube::lent_resources_of(pod.shape->containers[0].requests);
}

inline Resources capacity_of(const kube::Node& node) {
  return kube::resources_of(*node.allocatable);
}

// Each taint of the scene is tolerated by any pod that has a toleration.
inline bool accepts(const kube::Node& node, const kube::Pod& pod) {
  return !node.cordoned && (node.taints.empty() || !pod.shape->constraints.tolerations.empty());
}

// Each anti-affinity of the scene keeps the pods of one workload on different nodes.
inline bool repel(const kube::Pod& a, const kube::Pod& b) {
  return !a.shape->constraints.pod_anti_affinity.required.empty() && a.meta.labels == b.meta.labels &&
         a.meta.key != b.meta.key;
}

}  // namespace headroom::test::faults
