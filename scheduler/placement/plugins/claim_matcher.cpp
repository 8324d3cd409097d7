#include "scheduler/placement/plugins/claim_matcher.h"

#include <algorithm>

#include "kube/objects/storage.h"

namespace headroom::placement {
namespace {

constexpr std::string_view kNoVolume = "node(s) didn't find available persistent volumes to bind";

bool any_matches(const std::vector<kube::Selector>& selectors, const kube::Node& node) {
  return std::ranges::any_of(selectors,
                             [&](const kube::Selector& one) { return one.matches(*node.meta.labels); });
}

// Empty unless each term of its node affinity lists host names.
std::vector<std::string> hosts_of(const kube::Volume& volume) {
  std::vector<std::string> hosts;
  for (const kube::NodeSelectorTerm& term : volume.node_affinity) {
    const auto& requirements = term.labels.requirements();
    const auto listing = std::ranges::find_if(requirements, [](const kube::Requirement& one) {
      return one.key == kHostLabel && one.op == kube::Requirement::Operator::In;
    });
    if (listing == requirements.end()) return {};
    hosts.insert(hosts.end(), listing->values.begin(), listing->values.end());
  }
  return hosts;
}

std::optional<std::vector<kube::Selector>> nodes_with_room(const kube::StorageStores& storage,
                                                           const kube::StorageClass& storage_class,
                                                           int64_t bytes) {
  const auto driver = storage.drivers.find({"", storage_class.provisioner});
  if (!driver || !driver->publishes_capacity || bytes == 0) return std::nullopt;
  std::vector<kube::Selector> selectors;
  for (const auto& [key, capacity] : storage.capacities.all()) {
    if (capacity->storage_class == storage_class.meta.key.name && capacity->nodes &&
        capacity->largest_volume >= bytes)
      selectors.push_back(*capacity->nodes);
  }
  return selectors;
}

// Each of the pod's claims, or stock's words for the first that it cannot use.
Result<std::vector<ClaimPtr>> claims_of(const kube::Cluster& cluster, const kube::Pod& pod) {
  std::vector<ClaimPtr> claims;
  for (const kube::ClaimUse& use : pod.volumes->claims) {
    const std::string name = use.claim_name(pod.meta.key.name);
    const ClaimPtr claim = cluster.storage.claims.find({pod.meta.key.ns, name});
    if (!claim && use.ephemeral)
      return fail(R"(waiting for ephemeral volume controller to create the persistentvolumeclaim "{}")",
                  name);
    if (!claim) return fail(R"(persistentvolumeclaim "{}" not found)", name);
    if (claim->lost)
      return fail(R"(persistentvolumeclaim "{}" bound to non-existent persistentvolume "{}")", name,
                  claim->volume_name);
    if (claim->meta.deleting) return fail(R"(persistentvolumeclaim "{}" is being deleted)", name);
    if (use.ephemeral && claim->owner_uid != pod.meta.uid)
      return fail("PVC {} was not created for pod {} (pod is not owner)", claim->meta.key.text(),
                  pod.meta.key.text());
    if (std::ranges::count(claims, claim) == 0) claims.push_back(claim);
  }
  return claims;
}

}  // namespace

Result<ClaimMatcher> ClaimMatcher::for_pod(const Snapshot& snapshot, const kube::Pod& pod) {
  const kube::StorageStores& storage = snapshot.cluster().storage;
  const Result<std::vector<ClaimPtr>> claims = claims_of(snapshot.cluster(), pod);
  if (!claims) return fail(claims.error());
  ClaimMatcher matcher;
  matcher.csi_nodes_ = &storage.csi_nodes;
  for (const ClaimPtr& claim : *claims) {
    const auto storage_class = storage.classes.find({"", claim->terms.storage_class});
    if (claim->bound()) {
      matcher.bound_.push_back(storage.volumes.find({"", claim->volume_name}));
    } else if (storage_class && storage_class->waits_for_consumer && claim->volume_name.empty()) {
      matcher.waiting_.push_back(find_volumes(snapshot, claim));
    } else {
      return fail("pod has unbound immediate PersistentVolumeClaims");
    }
  }
  std::ranges::stable_sort(matcher.waiting_, {}, [](const Waiting& one) { return one.claim->terms.bytes; });
  return matcher;
}

ClaimMatcher::Waiting ClaimMatcher::find_volumes(const Snapshot& snapshot, const ClaimPtr& claim) {
  const kube::StorageStores& storage = snapshot.cluster().storage;
  Waiting waiting{claim, storage.classes.find({"", claim->terms.storage_class}), claim->selected_node};
  waiting.nodes_with_capacity = nodes_with_room(storage, *waiting.storage_class, claim->terms.bytes);
  std::set<std::string_view> promised;
  for (const auto& [pod, bindings] : snapshot.assumed_bindings()) {
    for (const ClaimBinding& binding : bindings) {
      promised.insert(binding.volume);
      if (binding.claim != claim->meta.key) continue;
      if (binding.volume.empty()) waiting.selected_node = binding.node;
      waiting.prebound = storage.volumes.find({"", binding.volume});
    }
  }
  for (const auto& [key, volume] : storage.volumes.all()) {
    if (volume->meta.deleting || !volume->terms.satisfies(claim->terms)) continue;
    if (volume->is_for(*claim)) waiting.prebound = volume;
    if (!volume->available || !volume->claim.name.empty() || promised.contains(key.name) ||
        !claim->selector.matches(*volume->meta.labels))
      continue;
    const std::vector<std::string> hosts = hosts_of(*volume);
    for (const std::string& host : hosts) waiting.local_volumes[host].push_back(volume);
    if (hosts.empty()) waiting.other_volumes.push_back(volume);
  }
  return waiting;
}

VolumePtr ClaimMatcher::smallest_volume(const Waiting& waiting, const kube::Node& node,
                                        const std::vector<ClaimBinding>& taken) {
  if (waiting.prebound) return waiting.prebound->reachable_from(node) ? waiting.prebound : nullptr;
  VolumePtr smallest;
  const auto consider = [&](const std::vector<VolumePtr>& volumes) {
    for (const VolumePtr& volume : volumes) {
      if ((!smallest || volume->terms.bytes < smallest->terms.bytes) && volume->reachable_from(node) &&
          std::ranges::count(taken, volume->meta.key.name, &ClaimBinding::volume) == 0)
        smallest = volume;
    }
  };
  if (const auto host = node.meta.labels->find(kHostLabel); host != node.meta.labels->end()) {
    if (const auto local = waiting.local_volumes.find(host->second); local != waiting.local_volumes.end())
      consider(local->second);
  }
  consider(waiting.other_volumes);
  return smallest;
}

// Gives the reason if it cannot.
std::string_view ClaimMatcher::bind(const Waiting& waiting, const kube::Node& node,
                                    std::vector<ClaimBinding>& bindings) {
  const std::string& node_name = node.meta.key.name;
  const bool pinned = !waiting.selected_node.empty();
  if (pinned && waiting.selected_node != node_name) return kNoVolume;
  if (const VolumePtr volume = pinned ? nullptr : smallest_volume(waiting, node, bindings)) {
    bindings.push_back(
        {waiting.claim->meta.key, volume->meta.key.name, node_name, volume->is_for(*waiting.claim)});
    return "";
  }
  const kube::StorageClass& storage_class = *waiting.storage_class;
  if (storage_class.provisioner.empty() || storage_class.provisioner == "kubernetes.io/no-provisioner")
    return kNoVolume;
  if (!storage_class.allowed_topologies.empty() && !any_matches(storage_class.allowed_topologies, node))
    return kNoVolume;
  if (waiting.nodes_with_capacity && !any_matches(*waiting.nodes_with_capacity, node))
    return "node(s) did not have enough free storage";
  bindings.push_back({waiting.claim->meta.key, "", node_name, waiting.claim->selected_node == node_name});
  return "";
}

ClaimMatcher::Outcome ClaimMatcher::on(const kube::Node& node) const {
  Outcome outcome;
  for (const VolumePtr& volume : bound_) {
    if (volume && can_attach(*volume, node, csi_nodes_->find(node.meta.key).get())) continue;
    outcome.reasons.emplace_back(
        volume ? "node(s) didn't match PersistentVolume's node affinity"
               : "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)");
    break;
  }
  for (const Waiting& waiting : waiting_) {
    const std::string_view reason = bind(waiting, node, outcome.bindings);
    if (reason.empty()) continue;
    outcome.reasons.push_back(reason);
    break;
  }
  return outcome;
}

}  // namespace headroom::placement
