#include "scheduler/placement/planner.h"

#include <algorithm>

#include "base/check.h"
#include "kube/objects/requirements.h"
#include "kube/placement_kinds.h"
#include "scheduler/placement/evaluation/evaluation.h"
#include "scheduler/placement/snapshot/loads.h"

namespace headroom::placement {
namespace {

constexpr size_t kMostKept = 32;  // Each takes about 150 kB on 5,000 nodes.

// Whether both are placed alike. An ephemeral volume's claim goes by its pod's name.
bool are_twins(const kube::Pod& a, const kube::Pod& b, const LiveUsage* live_usage) {
  return a.shape == b.shape && a.meta.labels == b.meta.labels && a.meta.controller == b.meta.controller &&
         a.volumes == b.volumes && a.allocation == b.allocation && a.meta.key.ns == b.meta.key.ns &&
         a.node_name == b.node_name &&
         (live_usage == nullptr || live_usage->can_wait(a) == live_usage->can_wait(b)) &&
         (a.meta.uid == b.meta.uid || std::ranges::none_of(a.volumes->claims, &kube::ClaimUse::ephemeral));
}

}  // namespace

Planner::Planner(kube::Cluster& cluster) : cluster_(cluster) {
  cluster.nodes.observe([this](const auto& before, const auto& after) { on_node(before, after); });
  cluster.pods.observe([this](const auto& before, const auto& after) {
    if (before && before->node_name.empty()) unbound_.erase(before->meta.key);
    if (after && after->node_name.empty()) unbound_[after->meta.key] = after;
    on_pod(before, after);
  });
  cluster.namespaces.observe([this](const auto& before, const auto& after) {
    if (!before || !after || before->meta.labels != after->meta.labels) on_selectors_changed();
  });
  const auto on_selecting_object = [this](const auto& before, const auto& after) {
    if (snapshot_ && (!before || !after || before->selector != after->selector)) on_selectors_changed();
  };
  cluster.services.observe(on_selecting_object);
  for (kube::WorkloadStore& workloads : cluster.workloads) workloads.scales.observe(on_selecting_object);
  const auto on_storage = [this](const auto& /*before*/, const auto& /*after*/) {
    if (!snapshot_) return;
    snapshot_->on_storage_changed();
    tell(kStorageChanged);
  };
  kube::for_each_storage_kind(cluster.storage, [&](const auto& /*resource*/, auto& store, auto /*decode*/) {
    store.observe(on_storage);
  });
}

Planner::~Planner() = default;

void Planner::set_profiles(std::vector<Profile> profiles) {
  kept_.clear();
  profiles_ = std::move(profiles);
}

void Planner::set_live_usage(std::shared_ptr<const LiveUsage> live_usage) {
  offer_live_usage(std::move(live_usage));
  while (take_in_live_usage()) continue;
}

void Planner::offer_live_usage(std::shared_ptr<const LiveUsage> live_usage) {
  offered_usage_ = std::move(live_usage);
  if (built_) snapshot_->start_loads(offered_usage_);
}

bool Planner::take_in_live_usage() {
  if (offered_usage_ == live_usage_) return false;
  if (built_ && snapshot_->measure_loads()) return true;
  live_usage_ = offered_usage_;
  if (built_) tell(kLoadChanged);
  return false;
}

const Profile& Planner::profile_for(const kube::Pod& pod) const {
  const auto found = std::ranges::find(profiles_, pod.shape->scheduler_name, &Profile::name);
  return found == profiles_.end() ? stock_ : *found;
}

Snapshot& Planner::snapshot() {
  while (build_more()) continue;
  return *snapshot_;
}

// Changes are followed from the first step on. It does no harm to read an object that one has brought.
bool Planner::build_more() {
  if (built_) return false;
  if (!snapshot_) {
    snapshot_ = std::make_unique<Snapshot>(cluster_);
    const Walk nodes = walk_over(
        cluster_.nodes.all(), [this](const auto& /*key*/, const NodePtr& node) { on_node(nullptr, node); });
    const Walk pods = walk_over(
        cluster_.pods.all(), [this](const auto& /*key*/, const kube::PodPtr& pod) { on_pod(nullptr, pod); });
    building_ = in_sequence({nodes, pods});
  }
  if (building_()) return true;
  live_usage_ = offered_usage_;
  snapshot_->start_loads(live_usage_);
  while (snapshot_->measure_loads()) continue;
  built_ = true;
  return false;
}

void Planner::assume_resize(kube::Pod pod, kube::PodShape size) {
  CHECK(!snapshot().in_trial());
  if (pod.allocation->by_container.empty() || !snapshot().node_of(pod.meta.key)) return;
  // The snapshot's pod has any earlier resize that the cache does not show yet.
  const auto from = kube::lasting_containers(*snapshot().find(pod.meta.key)->pod->shape);
  const auto into = kube::lasting_containers(size);
  CHECK(from.size() == into.size());
  for (size_t i = 0; i < from.size(); ++i) kube::raise_to(into[i]->requests, from[i]->requests);
  pod.shape = std::move(size);
  snapshot().put_pod(std::make_shared<kube::Pod>(pod), pod.node_name);
}

void Planner::forget_resize(const kube::ObjectKey& pod) {
  CHECK(!snapshot().in_trial());
  const kube::PodPtr cached = cluster_.pods.find(pod);
  if (cached && !cached->node_name.empty() && snapshot().node_of(pod))
    snapshot().put_pod(cached, cached->node_name);
}

bool Planner::awaits_bind(const std::string& node) {
  const std::optional<NodeId> id = snapshot().nodes().find(node);
  return id && std::ranges::any_of(snapshot().pod_infos(*id),
                                   [](const PodInfo& pod_info) { return pod_info.pod->node_name.empty(); });
}

Evaluation& Planner::evaluate(const kube::PodPtr& pod, const std::string& owner) {
  Snapshot& present = snapshot();
  const auto found = std::ranges::find_if(kept_, [&](const Evaluation& kept) {
    return are_twins(*kept.candidate().pod, *pod, live_usage_.get());
  });
  if (found != kept_.end() && found->catch_up()) {
    kept_.splice(kept_.begin(), kept_, found);
  } else {
    if (found != kept_.end()) kept_.erase(found);
    if (kept_.size() == kMostKept) kept_.pop_back();
    kept_.emplace_front(present, profile_for(*pod), pod);
  }
  kept_.front().act_for(owner);
  return kept_.front();
}

void Planner::tell(Changes changes, const kube::Pod* pod) const {
  if (listener_) listener_(changes, pod);
}

void Planner::on_selectors_changed() {
  if (!snapshot_) return;
  snapshot_->on_selectors_changed();
  tell(kSelectorsChanged);
}

void Planner::on_node(const NodePtr& before, const NodePtr& after) {
  CHECK(!snapshot_ || !snapshot_->in_trial());
  if (snapshot_ && snapshot_->put_node((after ? after : before)->meta.key.name, after)) tell(kNodeChanged);
}

void Planner::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  if (!snapshot_) return;
  CHECK(!snapshot_->in_trial());
  const kube::Pod& pod = after ? *after : *before;
  const bool gone = !after || pod.finished();
  const bool waits = !gone && pod.node_name.empty() && !pod.meta.deleting;
  const std::string& nominated = pod.trouble().nominated_node;
  const std::optional<NodeId> held = waits && before && before->shape != pod.shape
                                         ? snapshot_->first_reserved_by(pod.meta.uid)
                                         : std::nullopt;
  if (held) {  // It has been resized as it waits.
    snapshot_->release_all(pod.meta.uid);
    snapshot_->reserve(pod.meta.uid, after, *held);
    tell(kRoomFreed);
  }
  // Until the field changes, a scheduler in this process knows better than the cache where it has nominated.
  if (waits && before && before->trouble().nominated_node == nominated) return;

  const std::optional<NodeId> wanted = waits ? snapshot_->nodes().find(nominated) : std::nullopt;
  if (snapshot_->first_reserved_by(pod.meta.uid) != wanted) {
    if (snapshot_->release_all(pod.meta.uid)) tell(kRoomFreed);
    if (wanted && !snapshot_->node_of(pod.meta.key)) snapshot_->reserve(pod.meta.uid, after, *wanted);
  }
  if (gone && snapshot_->remove_pod(pod.meta.key)) tell(kRoomFreed);
  if (!gone && !pod.node_name.empty()) on_bound_pod(after);
}

void Planner::on_bound_pod(const kube::PodPtr& pod) {
  const PodInfo* known = snapshot_->find(pod->meta.key);
  const PodClassPtr was = known == nullptr ? nullptr : known->pod_class;
  const std::optional<NodeId> was_on = snapshot_->node_of(pod->meta.key);
  if (!snapshot_->put_pod(pod, pod->node_name)) return;
  const PodClass& now = *snapshot_->find(pod->meta.key)->pod_class;
  const auto shrank = [&](const ResourceRequest& old) {
    return now.request_of(old.column).amount < old.amount;
  };
  const bool is_same_pod = was && was_on == snapshot_->node_of(pod->meta.key) && was->labels == now.labels;
  if (!is_same_pod) tell(kPodPlaced, pod.get());
  if (is_same_pod && live_usage_) tell(kLoadChanged);
  if (was && (!is_same_pod || was->deleting != now.deleting || std::ranges::any_of(was->requests, shrank)))
    tell(kRoomFreed);
}

}  // namespace headroom::placement
