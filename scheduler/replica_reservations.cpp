#include "scheduler/replica_reservations.h"

#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::scheduler {
namespace {

// Time enough for a workload controller to create a large batch, and little harm if it never does.
constexpr Duration kReserveFor = 10s;

}  // namespace

void ReplicaReservations::reserve(const placement::NewReplicas& replicas) {
  placement::Snapshot& snapshot = world_.planner.snapshot();
  const kube::ObjectKey key{replicas.example->meta.key.ns, replicas.owner()};
  release(key);
  const kube::PodPtr replica = placement::next_replica(*replicas.example);
  for (const std::string& node : placement::plan_replicas(world_.planner, replicas).nodes)
    snapshot.reserve(key.name, replica, *snapshot.nodes().find(node));
  reservations_[key] = {replicas.selector, world_.loop.after(kReserveFor, [this, key] { release(key); })};
}

void ReplicaReservations::release(const kube::ObjectKey& key) {
  world_.planner.snapshot().release_all(key.name);
  if (reservations_.erase(key) > 0) on_released_();
}

std::string ReplicaReservations::owner_for(const kube::Pod& pod) const {
  const std::string& ns = pod.meta.key.ns;
  for (auto it = reservations_.lower_bound({ns, ""}); it != reservations_.end() && it->first.ns == ns; ++it) {
    if (it->second.selector.matches(*pod.meta.labels)) return it->first.name;
  }
  return "";
}

}  // namespace headroom::scheduler
