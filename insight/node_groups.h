#pragma once

#include <string>
#include <string_view>

#include "kube/objects/selector.h"

namespace headroom::insight {

constexpr std::string_view kNodeZoneLabel = "topology.kubernetes.io/zone";

// The first that a node has names its pool.
constexpr std::string_view kPoolLabels[] = {
    "karpenter.sh/nodepool",           "eks.amazonaws.com/nodegroup", "cloud.google.com/gke-nodepool",
    "kubernetes.azure.com/agentpool",  "kops.k8s.io/instancegroup",   "doks.digitalocean.com/node-pool",
    "node.kubernetes.io/instance-type"};

// Both are empty if no label tells.
inline std::string zone_of(const kube::Labels& labels) {
  const auto found = labels.find(kNodeZoneLabel);
  return found == labels.end() ? "" : found->second;
}

inline std::string pool_of(const kube::Labels& labels) {
  for (const std::string_view name : kPoolLabels) {
    if (const auto found = labels.find(name); found != labels.end()) return found->second;
  }
  return "";
}

}  // namespace headroom::insight
