// Where a pod's volumes let it go: the plugins VolumeRestrictions, VolumeBinding and VolumeZone.
#include <algorithm>
#include <array>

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

}  // namespace headroom::placement
