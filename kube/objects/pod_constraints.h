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
  int32_t max_skew = 1;
  int32_t min_domains = 1;
  std::optional<Selector> pods;  // With none, it matches no pod.
  bool honors_node_affinity = true;
  bool honors_taints = false;

  auto operator<=>(const SpreadConstraint&) const = default;
};

struct HostPort {
  int32_t number = 0;
  std::string protocol;
  std::string ip;  // Empty for every address.

  bool conflicts_with(const HostPort& other) const;
  auto operator<=>(const HostPort&) const = default;
};

// What a pod's spec says about where it may run, other than its resources.
struct PodConstraints {
  Selector node_selector;
  Affinity<NodeSelectorTerm> node_affinity;
  Affinity<PodAffinityTerm> pod_affinity;
  Affinity<PodAffinityTerm> pod_anti_affinity;
  std::vector<Toleration> tolerations;
  std::vector<SpreadConstraint> spread;
  std::vector<HostPort> host_ports;
  std::vector<std::string> gates;
  bool has_resource_claims = false;

  auto operator<=>(const PodConstraints&) const = default;
};

// A network disk that a pod or a PersistentVolume names directly.
struct Disk {
  enum class Kind : uint8_t { AwsEbs, GcePd, Azure, Cinder, Iscsi, Rbd };

  Kind kind = Kind::AwsEbs;
  std::string id;
  bool read_only = false;
  std::vector<std::string> monitors;  // Of the Ceph cluster, for RBD.

  auto operator<=>(const Disk&) const = default;
};

struct ClaimUse {
  std::string name;  // Of the claim, or of the volume if it is ephemeral.
  bool ephemeral = false;

  std::string claim_name(const std::string& pod) const { return ephemeral ? pod + "-" + name : name; }
  auto operator<=>(const ClaimUse&) const = default;
};

// Kept apart from the constraints, since the replicas of a StatefulSet differ in these alone.
struct PodVolumes {
  std::vector<ClaimUse> claims;
  std::vector<Disk> disks;
  bool has_empty_dir = false;

  bool fit_anywhere() const { return claims.empty() && disks.empty(); }
  auto operator<=>(const PodVolumes&) const = default;
};

// The pod's own labels fill in each matchLabelKeys.
PodConstraints decode_pod_constraints(JsonView spec, const Labels& labels);
PodVolumes decode_pod_volumes(JsonView spec);
std::optional<Disk> decode_disk(JsonView volume);
NodeSelectorTerm decode_node_term(JsonView term);
Affinity<NodeSelectorTerm> decode_node_affinity(JsonView json);
SpreadConstraint decode_spread_constraint(JsonView json, const Labels& labels);

}  // namespace headroom::kube
