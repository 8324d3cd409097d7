#include "kube/objects/storage.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"

namespace headroom::kube {
namespace {

int64_t decode_bytes(JsonView amount) {
  return amount ? decode_quantity(amount).whole() : 0;
}

StorageTerms decode_terms(JsonView object, JsonView amounts) {
  const JsonView spec = object["spec"];
  const JsonView old_class = object["metadata"]["annotations"]["volume.beta.kubernetes.io/storage-class"];
  StorageTerms terms{(old_class ? old_class : spec["storageClassName"]).string(),
                     spec["volumeAttributesClassName"].string(), spec["accessModes"].strings(),
                     decode_bytes(amounts["storage"]), spec["volumeMode"].view() == "Block"};
  std::ranges::sort(terms.access_modes);
  return terms;
}

Selector decode_topology_term(JsonView term) {
  return Selector(term["matchLabelExpressions"].each([](JsonView item) {
    return Requirement{item["key"].string(), Requirement::Operator::In, item["values"].strings()};
  }));
}

using Terms = std::vector<NodeSelectorTerm>;

constexpr const char* kZone = "topology.kubernetes.io/zone";
constexpr const char* kRegion = "topology.kubernetes.io/region";
constexpr const char* kOldZone = "failure-domain.beta.kubernetes.io/zone";
constexpr const char* kOldRegion = "failure-domain.beta.kubernetes.io/region";

// Volumes from before CSI, which a CSI driver attaches on the nodes whose CSINode says so.
struct Migration {
  Disk::Kind kind;
  const char* plugin;
  const char* zone_label;
};

constexpr std::array<Migration, 3> kMigrations{{
    {Disk::Kind::AwsEbs, "kubernetes.io/aws-ebs", "topology.ebs.csi.aws.com/zone"},
    {Disk::Kind::GcePd, "kubernetes.io/gce-pd", "topology.gke.io/zone"},
    {Disk::Kind::Cinder, "kubernetes.io/cinder", "topology.cinder.csi.openstack.org/zone"},
}};

bool mentions(const Terms& terms, std::string_view key) {
  return std::ranges::any_of(terms, [&](const NodeSelectorTerm& term) {
    return std::ranges::count(term.labels.requirements(), key, &Requirement::key) > 0;
  });
}

bool lists_values(const Terms& terms, std::string_view key) {
  return std::ranges::any_of(terms, [&](const NodeSelectorTerm& term) {
    return std::ranges::any_of(term.labels.requirements(),
                               [&](const Requirement& one) { return one.key == key && !one.values.empty(); });
  });
}

// Its affinity has the first say, and then its labels.
bool uses_old_labels(const Volume& volume) {
  if (mentions(volume.node_affinity, kZone)) return false;
  if (mentions(volume.node_affinity, kOldZone)) return true;
  return !volume.meta.labels->contains(kZone) && volume.meta.labels->contains(kOldZone);
}

void rename_key(Terms& terms, std::string_view from, const char* to) {
  for (NodeSelectorTerm& term : terms) {
    std::vector<Requirement> all = term.labels.requirements();
    for (Requirement& one : all) {
      if (one.key == from) one.key = to;
    }
    term.labels = Selector(std::move(all));
  }
}

// A volume in several zones lists them as a__b.
void require_zones(Terms& terms, const char* key, std::string_view list) {
  Requirement zones{key, Requirement::Operator::In};
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find("__", start), list.size());
    if (end > start) zones.values.emplace_back(list.substr(start, end - start));
    start = end + 2;
  }
  if (zones.values.empty()) return;
  if (terms.empty()) terms.emplace_back();
  for (NodeSelectorTerm& term : terms) {
    std::vector<Requirement> all = term.labels.requirements();
    all.push_back(zones);
    term.labels = Selector(std::move(all));
  }
}

// Fills in `in_tree_plugin` and `migrated_affinity`, if the volume's driver has a zone label of its own.
void translate_topology(Volume& volume) {
  if (!volume.disk) return;
  const auto* migration = std::ranges::find(kMigrations, volume.disk->kind, &Migration::kind);
  if (migration == kMigrations.end()) return;
  volume.in_tree_plugin = migration->plugin;
  Terms& terms = volume.migrated_affinity = volume.node_affinity;
  const bool old = uses_old_labels(volume);
  const char* zone = old ? kOldZone : kZone;
  if (lists_values(terms, zone)) {
    rename_key(terms, zone, migration->zone_label);
  } else if (const auto label = volume.meta.labels->find(zone); label != volume.meta.labels->end()) {
    require_zones(terms, migration->zone_label, label->second);
  }
  if (old && lists_values(terms, kOldRegion)) rename_key(terms, kOldRegion, kRegion);
}

bool admits(const Terms& affinity, const Node& node) {
  return affinity.empty() ||
         std::ranges::any_of(affinity, [&](const NodeSelectorTerm& term) { return term.matches(node); });
}

}  // namespace

bool StorageTerms::satisfies(const StorageTerms& asked) const {
  return bytes >= asked.bytes && block == asked.block && storage_class == asked.storage_class &&
         attributes_class == asked.attributes_class &&
         std::ranges::includes(access_modes, asked.access_modes);
}

bool Volume::is_for(const VolumeClaim& other) const {
  return claim == other.meta.key && (claim_uid.empty() || claim_uid == other.meta.uid);
}

bool Volume::reachable_from(const Node& node) const {
  return admits(node_affinity, node);
}

bool can_attach(const Volume& volume, const Node& node, const CsiNode* csi_node) {
  if (volume.in_tree_plugin.empty() || csi_node == nullptr ||
      std::ranges::count(csi_node->migrated_plugins, volume.in_tree_plugin) == 0)
    return volume.reachable_from(node);
  return admits(volume.migrated_affinity, node);
}

VolumeClaim decode_volume_claim(JsonView object) {
  const JsonView spec = object["spec"];
  const JsonView annotations = object["metadata"]["annotations"];
  return {.meta = decode_meta(object),
          .terms = decode_terms(object, spec["resources"]["requests"]),
          .selector = decode_label_selector(spec["selector"]),
          .volume_name = spec["volumeName"].string(),
          .selected_node = annotations[kSelectedNodeAnnotation].string(),
          .owner_uid = decode_controller_uid(object),
          .bind_completed = static_cast<bool>(annotations["pv.kubernetes.io/bind-completed"]),
          .lost = object["status"]["phase"].view() == "Lost"};
}

Volume decode_volume(JsonView object) {
  const JsonView spec = object["spec"];
  Volume volume{.meta = decode_meta(object),
                .terms = decode_terms(object, spec["capacity"]),
                .node_affinity = spec["nodeAffinity"]["required"]["nodeSelectorTerms"].each(decode_node_term),
                .claim = {spec["claimRef"]["namespace"].string(), spec["claimRef"]["name"].string()},
                .claim_uid = spec["claimRef"]["uid"].string(),
                .available = object["status"]["phase"].view() == "Available",
                .csi_driver = spec["csi"]["driver"].string(),
                .csi_handle = spec["csi"]["volumeHandle"].string(),
                .disk = decode_disk(spec)};
  translate_topology(volume);
  return volume;
}

StorageClass decode_storage_class(JsonView object) {
  return {decode_meta(object), object["provisioner"].string(),
          object["volumeBindingMode"].view() == "WaitForFirstConsumer",
          object["allowedTopologies"].each(decode_topology_term)};
}

CsiNode decode_csi_node(JsonView object) {
  CsiNode node{decode_meta(object)};
  for (const JsonView driver : object["spec"]["drivers"].items()) {
    if (const auto count = driver["allocatable"]["count"].optional_int32())
      node.attach_limits.emplace(driver["name"].string(), *count);
  }
  const JsonView migrated = object["metadata"]["annotations"]["storage.alpha.kubernetes.io/migrated-plugins"];
  for (const std::string_view plugin : split(migrated.view(), ','))
    node.migrated_plugins.emplace_back(plugin);
  return node;
}

CsiDriver decode_csi_driver(JsonView object) {
  return {decode_meta(object), object["spec"]["storageCapacity"].boolean()};
}

StorageCapacity decode_storage_capacity(JsonView object) {
  const JsonView nodes = object["nodeTopology"];
  return {decode_meta(object), object["storageClassName"].string(),
          nodes ? std::optional(decode_label_selector(nodes)) : std::nullopt,
          decode_bytes(object["maximumVolumeSize"] ? object["maximumVolumeSize"] : object["capacity"])};
}

VolumeAttachment decode_volume_attachment(JsonView object) {
  const JsonView spec = object["spec"];
  return {decode_meta(object), spec["nodeName"].string(), spec["source"]["persistentVolumeName"].string()};
}

}  // namespace headroom::kube
