#include "kube/objects/pod_constraints.h"

#include <algorithm>

namespace headroom::kube {
namespace {

constexpr std::string_view kRequired = "requiredDuringSchedulingIgnoredDuringExecution";
constexpr std::string_view kPreferred = "preferredDuringSchedulingIgnoredDuringExecution";

// Where an error is dropped, as_root() spares it a search of the whole object for its path.
std::optional<Selector> decode_optional_selector(JsonView json) {
  const Result<Selector> selector = try_decode([&] { return decode_label_selector(json.as_root()); });
  return json && selector ? std::optional(*selector) : std::nullopt;
}

// The API server merges the label keys into the selector as it admits a pod. A manifest has yet to be.
std::optional<Selector> decode_pod_selector(JsonView term, const Labels& labels) {
  const std::optional<Selector> selector = decode_optional_selector(term["labelSelector"]);
  if (!selector) return std::nullopt;
  std::vector<Requirement> all = selector->requirements();
  const auto merge = [&](JsonView keys, Requirement::Operator op) {
    for (const std::string& key : keys.strings()) {
      const auto label = labels.find(key);
      const auto is_merged = [&](const Requirement& other) { return other.key == key && other.op == op; };
      if (label != labels.end() && std::ranges::none_of(all, is_merged))
        all.push_back({key, op, {label->second}});
    }
  };
  merge(term["matchLabelKeys"], Requirement::Operator::In);
  merge(term["mismatchLabelKeys"], Requirement::Operator::NotIn);
  return Selector(std::move(all));
}

template <class Decode, class Term = std::invoke_result_t<Decode, JsonView>>
Affinity<Term> decode_affinity(JsonView required, JsonView preferred, std::string_view term_field,
                               Decode decode_term) {
  const auto decode_weighted = [&](JsonView json) {
    Term term = decode_term(json[term_field]);
    term.weight = json["weight"].int32();
    return term;
  };
  return {required.each(decode_term), preferred.each(decode_weighted)};
}

Affinity<PodAffinityTerm> decode_pod_affinity(JsonView json, const Labels& labels) {
  return decode_affinity(json[kRequired], json[kPreferred], "podAffinityTerm", [&](JsonView term) {
    return PodAffinityTerm{decode_pod_selector(term, labels), term["namespaces"].strings(),
                           decode_optional_selector(term["namespaceSelector"]), term["topologyKey"].string()};
  });
}

Toleration decode_toleration(JsonView json) {
  return {json["key"].string(), json["operator"].view() == "Exists", json["value"].string(),
          json["effect"].string()};
}

void decode_host_ports(JsonView container, bool host_network, std::vector<HostPort>& ports) {
  for (const JsonView port : container["ports"].items()) {
    const int32_t number = port["hostPort"].int32(host_network ? port["containerPort"].int32() : 0);
    if (number <= 0) continue;
    ports.push_back({number, port["protocol"] ? port["protocol"].string() : "TCP",
                     port["hostIP"].view() == "0.0.0.0" ? "" : port["hostIP"].string()});
  }
}

std::vector<HostPort> decode_host_ports(JsonView spec) {
  std::vector<HostPort> ports;
  const bool host_network = spec["hostNetwork"].boolean();
  for (const JsonView init : spec["initContainers"].items()) {
    if (init["restartPolicy"].view() == "Always") decode_host_ports(init, host_network, ports);
  }
  for (const JsonView container : spec["containers"].items())
    decode_host_ports(container, host_network, ports);
  return ports;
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

bool HostPort::conflicts_with(const HostPort& other) const {
  return number == other.number && protocol == other.protocol &&
         (ip.empty() || other.ip.empty() || ip == other.ip);
}

// The API server admits some terms that are not valid selectors. As in stock, such a term matches nothing;
// refusing the pod instead would hide the room that it takes.
NodeSelectorTerm decode_node_term(JsonView term) {
  const auto decode = [json = term.as_root()] {
    return NodeSelectorTerm{decode_expressions(json["matchExpressions"]),
                            decode_expressions(json["matchFields"])};
  };
  return try_decode(decode).value_or(NodeSelectorTerm{});
}

Affinity<NodeSelectorTerm> decode_node_affinity(JsonView json) {
  return decode_affinity(json[kRequired]["nodeSelectorTerms"], json[kPreferred], "preference",
                         decode_node_term);
}

SpreadConstraint decode_spread_constraint(JsonView json, const Labels& labels) {
  return {.topology_key = json["topologyKey"].string(),
          .required = json["whenUnsatisfiable"].view() != "ScheduleAnyway",
          .max_skew = json["maxSkew"].int32(1),
          .min_domains = json["minDomains"].int32(1),
          .pods = decode_pod_selector(json, labels),
          .honors_node_affinity = json["nodeAffinityPolicy"].view() != "Ignore",
          .honors_taints = json["nodeTaintsPolicy"].view() == "Honor"};
}

PodConstraints decode_pod_constraints(JsonView spec, const Labels& labels) {
  const JsonView affinity = spec["affinity"];
  return {.node_selector = decode_label_map(spec["nodeSelector"]),
          .node_affinity = decode_node_affinity(affinity["nodeAffinity"]),
          .pod_affinity = decode_pod_affinity(affinity["podAffinity"], labels),
          .pod_anti_affinity = decode_pod_affinity(affinity["podAntiAffinity"], labels),
          .tolerations = spec["tolerations"].each(decode_toleration),
          .spread = spec["topologySpreadConstraints"].each(
              [&](JsonView json) { return decode_spread_constraint(json, labels); }),
          .host_ports = decode_host_ports(spec),
          .gates = spec["schedulingGates"].each([](JsonView gate) { return gate["name"].string(); }),
          .has_resource_claims = !spec["resourceClaims"].items().empty()};
}

std::optional<Disk> decode_disk(JsonView volume) {
  using enum Disk::Kind;
  const auto named_by = [](Disk::Kind kind, JsonView source, std::string_view field) {
    return Disk{kind, source[field].string(), source["readOnly"].boolean()};
  };
  if (const JsonView source = volume["awsElasticBlockStore"]) return named_by(AwsEbs, source, "volumeID");
  if (const JsonView source = volume["gcePersistentDisk"]) return named_by(GcePd, source, "pdName");
  if (const JsonView source = volume["azureDisk"]) return named_by(Azure, source, "diskURI");
  if (const JsonView source = volume["cinder"]) return named_by(Cinder, source, "volumeID");
  if (const JsonView source = volume["iscsi"]) return named_by(Iscsi, source, "iqn");
  const JsonView rbd = volume["rbd"];
  if (!rbd) return std::nullopt;
  return Disk{Rbd, fmt::format("{}/{}", rbd["pool"] ? rbd["pool"].view() : "rbd", rbd["image"].view()),
              rbd["readOnly"].boolean(), rbd["monitors"].strings()};
}

PodVolumes decode_pod_volumes(JsonView spec) {
  PodVolumes volumes;
  for (const JsonView volume : spec["volumes"].items()) {
    if (const JsonView claim = volume["persistentVolumeClaim"]) {
      volumes.claims.push_back({claim["claimName"].string()});
    } else if (volume["ephemeral"]) {
      volumes.claims.push_back({volume["name"].string(), true});
    } else if (volume["emptyDir"]) {
      volumes.has_empty_dir = true;
    } else if (std::optional<Disk> disk = decode_disk(volume)) {
      volumes.disks.push_back(std::move(*disk));
    }
  }
  return volumes;
}

}  // namespace headroom::kube
