#include "scheduler/placement/snapshot/snapshot.h"

#include <algorithm>

#include "base/check.h"
#include "scheduler/placement/snapshot/loads.h"

namespace headroom::placement {
namespace {

// Replaying more moves than this costs about as much as starting afresh.
constexpr size_t kLongestJournal = 2048;

void charge(const PodClass& pod_class, NodeId node, int delta) {
  for (const ResourceRequest& request : pod_class.requests) {
    request.column->requested[node] += delta * request.amount;
    request.column->scored[node] += delta * request.scored;
  }
}

}  // namespace

size_t Snapshot::ByKey::operator()(const kube::ObjectKey* key) const {
  const std::hash<std::string> hash;
  return (hash(key->ns) * 31) + hash(key->name);
}

NodeId Snapshot::row_for(const std::string& name) {
  const NodeId id = nodes_.row_for(name);
  pod_infos_.resize(nodes_.rows());
  return id;
}

void Snapshot::free_row_if_unused(NodeId node) {
  if (!nodes_.exists(node) && pod_infos_[node].empty() && !reservations_.contains(node))
    nodes_.free_row(node);
}

bool Snapshot::put_node(const std::string& name, NodePtr node) {
  const NodeId id = row_for(name);
  const bool changed = nodes_.put(id, std::move(node));
  free_row_if_unused(id);
  return changed;
}

size_t Snapshot::index_of(const kube::ObjectKey* key, NodeId node) const {
  const auto is_it = [&](const PodInfo& pod_info) { return &pod_info.pod->meta.key == key; };
  // From the end, where the replicas of a trial are.
  const auto found = std::find_if(pod_infos_[node].rbegin(), pod_infos_[node].rend(), is_it);
  CHECK(found != pod_infos_[node].rend());
  return pod_infos_[node].rend() - found - 1;
}

std::optional<NodeId> Snapshot::node_of(const kube::ObjectKey& pod) const {
  const auto home = node_by_pod_.find(&pod);
  return home == node_by_pod_.end() ? std::nullopt : std::optional(home->second);
}

const PodInfo* Snapshot::find(const kube::ObjectKey& pod) const {
  const auto home = node_by_pod_.find(&pod);
  return home == node_by_pod_.end() ? nullptr
                                    : &pod_infos_[home->second][index_of(home->first, home->second)];
}

bool Snapshot::put_pod(const kube::PodPtr& pod, const std::string& node_name) {
  PodInfo pod_info = pod_info_for(pod);
  if (const auto home = node_by_pod_.find(&pod->meta.key); home != node_by_pod_.end()) {
    PodInfo& old = pod_infos_[home->second][index_of(home->first, home->second)];
    const auto differs_for = [&](const std::shared_ptr<NodeLoads>& loads) {
      return loads && loads->live_usage().is_starting(*old.pod) != loads->live_usage().is_starting(*pod);
    };
    const bool has_started = differs_for(loads_) || differs_for(next_loads_);
    if (old.pod_class == pod_info.pod_class && !has_started && nodes_.name(home->second) == node_name) {
      auto entry = node_by_pod_.extract(home);
      entry.key() = &pod->meta.key;
      node_by_pod_.insert(std::move(entry));
      old.pod = pod;
      return false;
    }
    remove_pod(pod->meta.key);
  }
  const NodeId node = row_for(node_name);
  node_by_pod_.emplace(&pod->meta.key, node);
  add(std::move(pod_info), node);
  return true;
}

bool Snapshot::remove_pod(const kube::ObjectKey& key) {
  const auto home = node_by_pod_.extract(&key);
  if (!home) return false;
  remove_at(home.mapped(), index_of(home.key(), home.mapped()));
  free_row_if_unused(home.mapped());
  return true;
}

void Snapshot::add(PodInfo pod_info, NodeId node) {
  pod_classes_.join(pod_info.pod_class, node);
  record({pod_info.pod_class, node, 1});
  if (loads_) loads_->count(*pod_info.pod, pod_info.pod_class, node, 1);
  if (next_loads_) next_loads_->count(*pod_info.pod, pod_info.pod_class, node, 1);
  put_back(node, std::move(pod_info));
}

void Snapshot::remove_at(NodeId node, size_t index) {
  const PodInfo pod_info = take_off(node, index);
  pod_classes_.leave(pod_info.pod_class, node);
  record({pod_info.pod_class, node, -1});
  if (loads_) loads_->count(*pod_info.pod, pod_info.pod_class, node, -1);
  if (next_loads_) next_loads_->count(*pod_info.pod, pod_info.pod_class, node, -1);
}

void Snapshot::record(Move move) {
  journal_.push_back(std::move(move));
  if (journal_.size() <= kLongestJournal) return;
  journal_.pop_front();
  ++first_move_;
}

PodInfo Snapshot::take_off(NodeId node, size_t index) {
  std::vector<PodInfo>& all = pod_infos_[node];
  std::swap(all[index], all.back());
  PodInfo pod_info = std::move(all.back());
  all.pop_back();
  charge(*pod_info.pod_class, node, -1);
  return pod_info;
}

void Snapshot::put_back(NodeId node, PodInfo pod_info) {
  charge(*pod_info.pod_class, node, 1);
  pod_infos_[node].push_back(std::move(pod_info));
}

void Snapshot::reserve(const std::string& owner, const kube::PodPtr& pod, NodeId node) {
  std::deque<NodeId>& nodes = reserved_by_[owner];
  // The replicas of a batch share their pod class, even if no bound pod has it.
  const PodInfo* last = nodes.empty() ? nullptr : &reservations_.at(nodes.back()).back().pod_info;
  PodInfo pod_info = last != nullptr && last->pod == pod ? *last : pod_info_for(pod);
  reservations_[node].push_back({owner, std::move(pod_info)});
  nodes.push_back(node);
  ++reservation_changes_;
}

std::optional<NodeId> Snapshot::first_reserved_by(std::string_view owner) const {
  const auto found = reserved_by_.find(owner);
  return found == reserved_by_.end() ? std::nullopt : std::optional(found->second.front());
}

std::optional<NodeId> Snapshot::release_first(const std::string& owner) {
  const auto found = reserved_by_.find(owner);
  if (found == reserved_by_.end()) return std::nullopt;
  const NodeId node = found->second.front();
  std::vector<Reservation>& here = reservations_.at(node);
  here.erase(std::ranges::find(here, found->first, &Reservation::owner));
  if (here.empty()) reservations_.erase(node);
  found->second.pop_front();
  if (found->second.empty()) reserved_by_.erase(found);
  free_row_if_unused(node);
  ++reservation_changes_;
  return node;
}

bool Snapshot::release_all(const std::string& owner) {
  bool any = false;
  while (release_first(owner)) any = true;
  return any;
}

void Snapshot::assume_bindings(const std::string& pod_uid, std::vector<ClaimBinding> bindings) {
  if (assumed_bindings_.erase(pod_uid) == 0 && bindings.empty()) return;
  if (!bindings.empty()) assumed_bindings_.emplace(pod_uid, std::move(bindings));
  on_storage_changed();
}

void Snapshot::start_loads(std::shared_ptr<const LiveUsage> live_usage) {
  next_loads_ = live_usage ? std::make_shared<NodeLoads>(std::move(live_usage)) : nullptr;
}

bool Snapshot::measure_loads() {
  if (next_loads_ && next_loads_->measure_next(*this)) return true;
  loads_ = std::exchange(next_loads_, nullptr);
  ++generation_;
  return false;
}

void Snapshot::set_backed_off(const std::string& node_name, bool backed_off) {
  if (backed_off ? backed_off_.insert(node_name).second : backed_off_.erase(node_name) > 0) ++generation_;
}

Trial::~Trial() {
  CHECK(snapshot_.open_trials_ == depth_);
  for (; !replicas_.empty(); replicas_.pop_back()) {
    const auto& [pod, node] = replicas_.back();
    snapshot_.remove_at(node, snapshot_.index_of(&pod->meta.key, node));
  }
  for (; !earlier_.empty(); earlier_.pop_back()) {
    const Earlier& was = earlier_.back();
    was.pod ? snapshot_.put_pod(was.pod, was.node) : snapshot_.remove_pod(was.key);
  }
  --snapshot_.open_trials_;
}

void Trial::remember(const kube::ObjectKey& key) {
  CHECK(snapshot_.open_trials_ == depth_);
  const std::optional<NodeId> home = snapshot_.node_of(key);
  earlier_.push_back(home ? Earlier{key, snapshot_.find(key)->pod, snapshot_.nodes().name(*home)}
                          : Earlier{key});
}

void Trial::put_pod(const kube::PodPtr& pod, const std::string& node) {
  remember(pod->meta.key);
  snapshot_.put_pod(pod, node);
}

void Trial::remove_pod(const kube::ObjectKey& key) {
  remember(key);
  snapshot_.remove_pod(key);
}

void Trial::add_replica(const PodInfo& replica, NodeId node) {
  CHECK(snapshot_.open_trials_ == depth_);
  snapshot_.add(replica, node);
  replicas_.emplace_back(replica.pod, node);
}

}  // namespace headroom::placement
