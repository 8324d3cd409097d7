// Where a pod's volumes let it go: VolumeRestrictions, VolumeBinding, VolumeZone and NodeVolumeLimits.
#include <algorithm>
#include <array>
#include <set>

#include "kube/objects/storage.h"
#include "scheduler/placement/plugins/claim_matcher.h"
#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

using kube::Disk;

// Whether two pods on one node cannot use both.
bool clash(const Disk& a, const Disk& b) {
  if (a.kind != b.kind || a.id != b.id || a.kind == Disk::Kind::Azure || a.kind == Disk::Kind::Cinder)
    return false;
  if (a.kind == Disk::Kind::Rbd && std::ranges::find_first_of(a.monitors, b.monitors) == a.monitors.end())
    return false;
  return a.kind == Disk::Kind::AwsEbs || !a.read_only || !b.read_only;
}

class VolumeBindingFilter final : public FilterOf<VolumeBindingFilter> {
 public:
  VolumeBindingFilter(const NodeTable& nodes, ClaimMatcher matcher)
      : FilterOf(Reach::Nothing), nodes_(nodes), matcher_(std::move(matcher)) {}

  bool passes(NodeId node) const override { return matcher_.on(nodes_.node(node)).reasons.empty(); }

  void explain(NodeId node, Refusal& refusal) const override {
    refusal = {matcher_.on(nodes_.node(node)).reasons, false};
  }

  Remedy remedy(NodeId /*node*/) const override {
    return {"give its claims volumes that the node can reach", 2};
  }

 private:
  const NodeTable& nodes_;
  ClaimMatcher matcher_;
};

// Each label, and the one that a node may have in its place.
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kZoneLabels{{
    {"failure-domain.beta.kubernetes.io/zone", kZoneLabel},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
    {kZoneLabel, kZoneLabel},
    {"topology.kubernetes.io/region", "topology.kubernetes.io/region"},
}};

// A volume in several zones lists them as a__b.
void keep_nodes_in(const std::string& zones, const Topology& topology, const Topology& fallback, Mask& mask) {
  const std::string list = "__" + zones + "__";
  for (NodeId node = 0; node < mask.size(); ++node) {
    const Topology& known = topology.domain_of[node] != 0 ? topology : fallback;
    const uint32_t domain = known.domain_of[node];
    if (domain == 0 || list.find("__" + known.values[domain] + "__") == std::string::npos) mask[node] = 0;
  }
}

// A node with no such label at all is in a cluster of one zone.
void allow_unzoned_nodes(const NodeTable& nodes, Mask& mask) {
  std::vector<kube::Requirement> absent;
  for (const auto& [key, fallback] : kZoneLabels)
    absent.push_back({std::string(key), kube::Requirement::Operator::DoesNotExist});
  Mask unzoned(nodes.rows(), 1);
  keep_matching(nodes, kube::Selector(std::move(absent)), unzoned);
  std::ranges::transform(mask, unzoned, mask.begin(), std::bit_or<uint8_t>());
}

// The disks from before CSI. They count against their CSI driver's limit, or else against a classic one.
struct ClassicDisk {
  Disk::Kind kind;
  std::string_view provisioner;
  std::string_view driver;
  std::string_view node_resource;
  int64_t limit;
};

constexpr std::array<ClassicDisk, 4> kClassicDisks{{
    {Disk::Kind::AwsEbs, "kubernetes.io/aws-ebs", "ebs.csi.aws.com", "attachable-volumes-aws-ebs", 39},
    {Disk::Kind::GcePd, "kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "attachable-volumes-gce-pd", 16},
    {Disk::Kind::Azure, "kubernetes.io/azure-disk", "disk.csi.azure.com", "attachable-volumes-azure-disk",
     16},
    {Disk::Kind::Cinder, "kubernetes.io/cinder", "cinder.csi.openstack.org", "attachable-volumes-cinder",
     256},
}};

struct Attachment {
  std::string driver;
  std::string id;
  const ClassicDisk* classic = nullptr;
};

std::optional<Attachment> attachment_of(const Disk& disk) {
  const auto* classic = std::ranges::find(kClassicDisks, disk.kind, &ClassicDisk::kind);
  if (classic == kClassicDisks.end()) return std::nullopt;
  return Attachment{std::string(classic->driver), disk.id, classic};
}

std::optional<Attachment> attachment_of(const kube::Volume& volume) {
  if (!volume.csi_driver.empty()) return Attachment{volume.csi_driver, volume.csi_handle};
  return volume.disk ? attachment_of(*volume.disk) : std::nullopt;
}

// A claim that has no volume yet will get one from its class's provisioner.
std::optional<Attachment> attachment_of(const kube::StorageStores& storage, const kube::ObjectKey& key) {
  const auto claim = storage.claims.find(key);
  if (!claim) return std::nullopt;
  if (const auto volume = storage.volumes.find({"", claim->volume_name})) return attachment_of(*volume);
  const auto storage_class = storage.classes.find({"", claim->terms.storage_class});
  if (!storage_class) return std::nullopt;
  const auto* classic =
      std::ranges::find(kClassicDisks, storage_class->provisioner, &ClassicDisk::provisioner);
  if (classic == kClassicDisks.end()) return Attachment{storage_class->provisioner, key.text()};
  return Attachment{std::string(classic->driver), key.text(), classic};
}

template <class Visit>
void for_each_attachment(const kube::StorageStores& storage, const kube::Pod& pod, Visit visit) {
  for (const Disk& disk : pod.volumes->disks) {
    if (const auto attachment = attachment_of(disk)) visit(*attachment);
  }
  for (const kube::ClaimUse& use : pod.volumes->claims) {
    if (const auto attachment = attachment_of(storage, {pod.meta.key.ns, use.claim_name(pod.meta.key.name)}))
      visit(*attachment);
  }
}

// What the pod needs of one driver.
struct DriverNeed {
  std::set<std::string> ids;
  const ClassicDisk* classic = nullptr;
};

class VolumeLimitFilter final : public FilterOf<VolumeLimitFilter> {
 public:
  VolumeLimitFilter(const Snapshot& snapshot, std::map<std::string, DriverNeed> needs)
      : FilterOf(Reach::PodsOnTheNode),
        snapshot_(snapshot),
        storage_(snapshot.cluster().storage),
        needs_(std::move(needs)),
        attached_(snapshot.nodes().rows()) {
    for (const auto& [key, attachment] : storage_.attachments.all()) {
      if (const auto node = snapshot.nodes().find(attachment->node_name))
        attached_[*node].push_back(attachment.get());
    }
  }

  bool passes(NodeId node) const override { return exceeded_on(node) == nullptr; }

  void explain(NodeId /*node*/, Refusal& refusal) const override {
    refusal.reasons.emplace_back("node(s) exceed max volume count");
    refusal.curable = true;
  }

  Remedy remedy(NodeId node) const override {
    return {fmt::format("detach volumes of {} from the node", *exceeded_on(node))};
  }

 private:
  std::optional<int64_t> limit_of(NodeId node, const std::string& driver, const DriverNeed& need) const {
    if (const auto csi_node = storage_.csi_nodes.find({"", snapshot_.nodes().name(node)})) {
      if (const auto found = csi_node->attach_limits.find(driver); found != csi_node->attach_limits.end())
        return found->second;
    }
    if (need.classic == nullptr) return std::nullopt;
    const Column* column = snapshot_.nodes().column(need.classic->node_resource);
    return column != nullptr && column->allocatable[node] > 0 ? column->allocatable[node]
                                                              : need.classic->limit;
  }

  // No fewer than are in use, and far quicker to find.
  size_t most_in_use(NodeId node) const {
    size_t count = attached_[node].size();
    for (const auto& [pod, pod_class] : snapshot_.pod_infos(node))
      count += pod_class->volumes->claims.size() + pod_class->volumes->disks.size();
    return count;
  }

  // A volume stays attached for a while after its pod has gone.
  std::set<std::string> in_use(NodeId node, const std::string& driver) const {
    std::set<std::string> ids;
    const auto add = [&](const Attachment& attachment) {
      if (attachment.driver == driver) ids.insert(attachment.id);
    };
    for (const PodInfo& pod_info : snapshot_.pod_infos(node))
      for_each_attachment(storage_, *pod_info.pod, add);
    for (const kube::VolumeAttachment* attached : attached_[node]) {
      const auto volume = storage_.volumes.find({"", attached->volume_name});
      if (const auto attachment = volume ? attachment_of(*volume) : std::nullopt) add(*attachment);
    }
    return ids;
  }

  // The driver, or null.
  const std::string* exceeded_on(NodeId node) const {
    for (const auto& [driver, need] : needs_) {
      const std::optional<int64_t> limit = limit_of(node, driver, need);
      if (!limit || std::cmp_less_equal(most_in_use(node) + need.ids.size(), *limit)) continue;
      std::set<std::string> ids = in_use(node, driver);
      const size_t before = ids.size();
      ids.insert(need.ids.begin(), need.ids.end());
      if (ids.size() > before && std::ssize(ids) > *limit) return &driver;
    }
    return nullptr;
  }

  const Snapshot& snapshot_;
  const kube::StorageStores& storage_;
  std::map<std::string, DriverNeed> needs_;
  std::vector<std::vector<const kube::VolumeAttachment*>> attached_;  // By node.
};

}  // namespace

MadeFilter disk_conflict_filter(const Candidate& candidate) {
  const std::vector<Disk>& disks = candidate.pod->volumes->disks;
  if (disks.empty()) return nullptr;
  const auto clashes = [&disks](const PodClass& other) {
    return std::ranges::find_first_of(disks, other.volumes->disks, clash) != disks.end();
  };
  return conflict_filter(candidate,
                         {clashes, Reach::PodsOnTheNode, "node(s) had no available disk", "the same disk"});
}

MadeFilter exclusive_claim_filter(const Candidate& candidate) {
  const std::string& ns = candidate.pod_class->ns;
  std::vector<kube::ClaimUse> exclusive;
  for (const kube::ClaimUse& use : candidate.pod->volumes->claims) {
    if (use.ephemeral) continue;
    const auto claim = candidate.snapshot.cluster().storage.claims.find({ns, use.name});
    if (!claim) return fail(R"(persistentvolumeclaim "{}" not found)", use.name);
    if (std::ranges::count(claim->terms.access_modes, "ReadWriteOncePod") > 0) exclusive.push_back(use);
  }
  if (exclusive.empty()) return nullptr;
  const auto clashes = [&ns, exclusive](const PodClass& other) {
    return std::ranges::find_first_of(exclusive, other.volumes->claims) != exclusive.end() && other.ns == ns;
  };
  return conflict_filter(candidate,
                         {clashes, Reach::OtherNodes,
                          "node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod access "
                          "mode already in-use by another pod",
                          "its ReadWriteOncePod claim"});
}

MadeFilter volume_binding_filter(const Candidate& candidate) {
  if (candidate.pod->volumes->claims.empty()) return nullptr;
  Result<ClaimMatcher> matcher = ClaimMatcher::for_pod(candidate.snapshot, *candidate.pod);
  if (!matcher) return fail(matcher.error());
  return std::make_unique<VolumeBindingFilter>(candidate.nodes(), std::move(*matcher));
}

MadeFilter volume_zone_filter(const Candidate& candidate) {
  const kube::StorageStores& storage = candidate.snapshot.cluster().storage;
  const NodeTable& nodes = candidate.nodes();
  Mask allowed;
  for (const kube::ClaimUse& use : candidate.pod->volumes->claims) {
    const auto claim = use.ephemeral ? nullptr : storage.claims.find({candidate.pod_class->ns, use.name});
    if (!claim || claim->volume_name.empty()) continue;
    const auto volume = storage.volumes.find({"", claim->volume_name});
    if (!volume) return fail(R"(persistentvolume "{}" not found)", claim->volume_name);
    for (const auto& [key, fallback] : kZoneLabels) {
      const auto zones = volume->meta.labels->find(key);
      if (zones == volume->meta.labels->end() || zones->second.empty()) continue;
      allowed.resize(nodes.rows(), 1);
      keep_nodes_in(zones->second, nodes.topology(key), nodes.topology(fallback), allowed);
    }
  }
  if (allowed.empty()) return nullptr;
  allow_unzoned_nodes(nodes, allowed);
  return fixed_filter(std::move(allowed), "node(s) had no available volume zone",
                      [](NodeId) { return "move its volume to the node's zone"; });
}

MadeFilter volume_limit_filter(const Candidate& candidate) {
  std::map<std::string, DriverNeed> needs;
  for_each_attachment(candidate.snapshot.cluster().storage, *candidate.pod,
                      [&](const Attachment& attachment) {
                        DriverNeed& need = needs[attachment.driver];
                        need.ids.insert(attachment.id);
                        if (attachment.classic != nullptr) need.classic = attachment.classic;
                      });
  if (needs.empty()) return nullptr;
  return std::make_unique<VolumeLimitFilter>(candidate.snapshot, std::move(needs));
}

}  // namespace headroom::placement
