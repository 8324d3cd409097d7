#include "colocation/upkeep/placeholders.h"

#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "kube/objects/lending.h"

namespace headroom::colocation {
namespace {

using Pods = std::vector<kube::PodPtr>;

struct Need {
  int placeholders = 0;
  bool replicas_wait = false;
};

// A replica that is Pending speaks for itself.
Need need_of(const placement::NewReplicas& replicas, placement::Planner& planner) {
  const auto waiting = static_cast<int>(std::ranges::count_if(
      planner.cluster().by_label.select(replicas.example->meta.key.ns, replicas.selector),
      [](const kube::PodPtr& pod) { return pod->node_name.empty() && pod->active(); }));
  const placement::ReplicaPlan batch = placement::plan_replicas(planner, replicas);
  // A placeholder has only the replica's size and choice of nodes, so it cannot stand for any other lack.
  const int waiting_for_room = std::max(waiting - static_cast<int>(batch.nodes.size()), 0);
  return {std::max(batch.lacking_room - waiting_for_room, 0), waiting > 0};
}

// Where replicas wait, those that hold a node make way first.
void drop_surplus(Pods& present, int wanted, bool replicas_wait, Pods& unwanted) {
  std::ranges::stable_partition(present,
                                [&](const auto& pod) { return pod->node_name.empty() == replicas_wait; });
  for (; std::ssize(present) > wanted; present.pop_back()) unwanted.push_back(present.back());
}

}  // namespace

PlaceholderChanges plan_placeholders(const Config& config, const std::vector<placement::NewReplicas>& coming,
                                     const std::string& ns, placement::Planner& planner) {
  const kube::Store<kube::Pod>& pods = planner.cluster().pods;
  PlaceholderChanges changes;
  std::map<std::string, Pods> by_workload;
  for (const kube::PodPtr& pod : pods.all_in(ns)) {
    const auto label = pod->meta.labels->find(kPlaceholderLabel);
    if (label == pod->meta.labels->end() || pod->meta.deleting) continue;
    (pod->finished() ? changes.unwanted : by_workload[label->second]).push_back(pod);
  }
  int allowed = config.enabled ? config.most_placeholders : 0;
  for (const placement::NewReplicas& replicas : coming) {
    if (allowed == 0) break;
    if (kube::borrows(*replicas.example->shape)) continue;  // No node is added for a borrower.
    const std::string workload = fmt::format("{:08x}", stable_hash(replicas.owner()));
    const Need need = need_of(replicas, planner);
    const int wanted = std::min(need.placeholders, allowed);
    allowed -= wanted;
    Pods present = std::exchange(by_workload[workload], {});
    drop_surplus(present, wanted, need.replicas_wait, changes.unwanted);
    for (int number = 0, count = static_cast<int>(present.size()); count < wanted; ++number) {
      const std::string name = fmt::format("placeholder-{}-{}", workload, number);
      if (pods.find({ns, name})) continue;
      changes.missing.push_back({name, workload, replicas.example});
      ++count;
    }
  }
  for (auto& [workload, present] : by_workload) drop_surplus(present, 0, false, changes.unwanted);
  return changes;
}

}  // namespace headroom::colocation
