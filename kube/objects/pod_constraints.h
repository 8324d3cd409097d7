#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/objects/node.h"
#include "kube/objects/selector.h"

namespace headroom::kube {

struct Toleration {
  std::string key;
  bool any_value = false;
  std::string value;
  std::string effect;

  bool tolerates(const Taint& taint) const;
  auto operator<=>(const Toleration&) const = default;
};

struct NodeSelectorTerm {
  Selector labels;
  Selector fields;
  int32_t weight = 0;  // Of a preferred term.

  // An empty term matches no node.
  bool matches(const Node& node) const;
  auto operator<=>(const NodeSelectorTerm&) const = default;
};

struct PodAffinityTerm {
  std::optional<Selector> pods;  // With none, it matches no pod.
  std::vector<std::string> namespaces;
  std::optional<Selector> namespace_selector;
  std::string topology_key;
  int32_t weight = 0;  // Of a preferred term.

  auto operator<=>(const PodAffinityTerm&) const = default;
};

template <class Term>
struct Affinity {
  std::vector<Term> required;
  std::vector<Term> preferred;

  auto operator<=>(const Affinity&) const = default;
};

struct SpreadConstraint {
  std::string topology_key;
  bool required = false;

  auto operator<=>(const SpreadConstraint&) const = default;
};

// What a pod's spec says about where it may run, other than its resources.
struct PodConstraints {
  Selector node_selector;
  Affinity<NodeSelectorTerm> node_affinity;
  Affinity<PodAffinityTerm> pod_affinity;
  Affinity<PodAffinityTerm> pod_anti_affinity;
  std::vector<Toleration> tolerations;
  std::vector<SpreadConstraint> spread;
  std::vector<int32_t> host_ports;
  std::vector<std::string> volume_sources;  // Each kind that is used, such as persistentVolumeClaim.
  bool has_resource_claims = false;
  bool gated = false;

  auto operator<=>(const PodConstraints&) const = default;
};

PodConstraints decode_pod_constraints(JsonView spec);

}  // namespace headroom::kube
