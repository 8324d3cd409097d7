#include "kube/objects/pod_constraints.h"

#include <set>

namespace headroom::kube {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

// The API server admits some terms that are not valid selectors. As in stock, such a term matches nothing;
// refusing the pod instead would hide the room that it takes.
NodeSelectorTerm decode_node_term(JsonView json) {
  const auto decode = [&] {
    return NodeSelectorTerm{decode_expressions(json["matchExpressions"]),
                            decode_expressions(json["matchFields"])};
  };
  return try_decode(decode).value_or(NodeSelectorTerm{});
}

std::optional<Selector> decode_optional_selector(JsonView json) {
  const Result<Selector> selector = try_decode([&] { return decode_label_selector(json); });
  return json && selector ? std::optional(*selector) : std::nullopt;
}

PodAffinityTerm decode_pod_term(JsonView json) {
  return {decode_optional_selector(json["labelSelector"]), json["namespaces"].strings(),
          decode_optional_selector(json["namespaceSelector"]), json["topologyKey"].string()};
}

template <class Term>
Affinity<Term> decode_affinity(JsonView required, JsonView preferred, std::string_view term_field,
                               Term (*decode_term)(JsonView)) {
  const auto decode_weighted = [&](JsonView json) {
    Term term = decode_term(json[term_field]);
    term.weight = json["weight"].int32();
    return term;
  };
  return {required.each(decode_term), preferred.each(decode_weighted)};
}

Affinity<PodAffinityTerm> decode_pod_affinity(JsonView json) {
  return decode_affinity(json[kRequired], json[kPreferred], "podAffinityTerm", decode_pod_term);
}

Toleration decode_toleration(JsonView json) {
  return {json["key"].string(), json["operator"].view() == "Exists", json["value"].string(),
          json["effect"].string()};
}

SpreadConstraint decode_spread(JsonView json) {
  return {json["topologyKey"].string(), json["whenUnsatisfiable"].view() != "ScheduleAnyway"};
}

std::vector<int32_t> decode_host_ports(JsonView spec) {
  std::vector<int32_t> ports;
  for (const JsonView containers : {spec["initContainers"], spec["containers"]}) {
    for (const JsonView container : containers.items()) {
      for (const JsonView port : container["ports"].items()) {
        const int32_t implied = spec["hostNetwork"].boolean() ? port["containerPort"].int32() : 0;
        if (const int32_t number = port["hostPort"].int32(implied); number > 0) ports.push_back(number);
      }
    }
  }
  return ports;
}

std::vector<std::string> decode_volume_sources(JsonView volumes) {
  std::set<std::string> sources;
  for (const JsonView volume : volumes.items()) {
    for (const auto& [field, value] : volume.fields()) {
      if (value.is_object()) sources.emplace(field);
    }
  }
  return {sources.begin(), sources.end()};
}

}  // namespace

bool Toleration::tolerates(const Taint& taint) const {
  return (effect.empty() || effect == taint.effect) && (key.empty() || key == taint.key) &&
         (any_value || value == taint.value);
}

bool NodeSelectorTerm::matches(const Node& node) const {
  if (labels.empty() && fields.empty()) return false;
  return labels.matches(*node.meta.labels) &&
         (fields.empty() || fields.matches({{"metadata.name", node.meta.key.name}}));
}

PodConstraints decode_pod_constraints(JsonView spec) {
  const JsonView nodes = spec["affinity"]["nodeAffinity"];
  return {.node_selector = decode_label_map(spec["nodeSelector"]),
          .node_affinity = decode_affinity(nodes[kRequired]["nodeSelectorTerms"], nodes[kPreferred],
                                           "preference", decode_node_term),
          .pod_affinity = decode_pod_affinity(spec["affinity"]["podAffinity"]),
          .pod_anti_affinity = decode_pod_affinity(spec["affinity"]["podAntiAffinity"]),
          .tolerations = spec["tolerations"].each(decode_toleration),
          .spread = spec["topologySpreadConstraints"].each(decode_spread),
          .host_ports = decode_host_ports(spec),
          .volume_sources = decode_volume_sources(spec["volumes"]),
          .has_resource_claims = !spec["resourceClaims"].items().empty(),
          .gated = !spec["schedulingGates"].items().empty()};
}

}  // namespace headroom::kube
