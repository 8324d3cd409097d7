#include "kube/owners.h"

#include "base/text.h"

namespace headroom::kube {

// A Job is not cached, and a ReplicaSet may be younger than the cache. Each is named after its owner.
std::vector<Reference> owners_of(const Cluster& cluster, const Pod& pod) {
  constexpr size_t kLongestChain = 5;
  std::vector<Reference> owners;
  Reference owner = *pod.meta.controller;
  while (!owner.name.empty() && owners.size() < kLongestChain) {
    if (owner.kind == "Deployment" && !owners.empty()) owners.pop_back();
    owners.push_back(owner);
    const Store<Scale>* store = cluster.scales_of(owner);
    const size_t dash = owner.name.rfind('-');
    if (const auto cached = store == nullptr ? nullptr : store->find({pod.meta.key.ns, owner.name})) {
      owner = *cached->meta.controller;
    } else if (dash != std::string::npos && owner.kind == "ReplicaSet") {
      owner = {"apps/v1", "Deployment", owner.name.substr(0, dash)};
    } else if (owner.kind == "Job" && dash != std::string::npos &&
               parse_integer(owner.name.substr(dash + 1))) {
      owner = {"batch/v1", "CronJob", owner.name.substr(0, dash)};
    } else {
      break;
    }
  }
  return owners;
}

Reference workload_of(const Cluster& cluster, const Pod& pod) {
  std::vector<Reference> owners = owners_of(cluster, pod);
  return owners.empty() ? Reference{"v1", "Pod", pod.meta.key.name} : std::move(owners.back());
}

}  // namespace headroom::kube
