#include "insight/workload_walk.h"

#include <map>
#include <memory>

#include "kube/cluster.h"
#include "kube/cluster/owners.h"

namespace headroom::insight {

Walk walk_workloads(const kube::Cluster& cluster,
                    std::function<void(const kube::WorkloadId&, std::vector<kube::PodPtr>)> use) {
  using Groups = std::map<kube::WorkloadId, std::vector<kube::PodPtr>>;
  const auto groups = std::make_shared<Groups>();
  // Siblings have neighbouring names, so their owner is looked up once.
  auto file = [&cluster, groups, last = static_cast<Groups::value_type*>(nullptr)](
                  const kube::ObjectKey& key, const kube::PodPtr& pod) mutable {
    const bool is_sibling = last != nullptr && last->first.kind != kube::kPods.kind &&
                            last->first.ns == key.ns &&
                            last->second.back()->meta.controller == pod->meta.controller;
    if (!is_sibling) last = &*groups->try_emplace(kube::workload_of(cluster, *pod)).first;
    last->second.push_back(pod);
  };
  auto give = [each = std::move(use)](Groups::node_type group) {
    each(group.key(), std::move(group.mapped()));
  };
  const Walk grouping = walk_over(cluster.pods.all(), std::move(file));
  const Walk giving = walk_emptying(groups, std::move(give));
  return in_sequence({grouping, giving});
}

}  // namespace headroom::insight
