#include "colocation/upkeep/plans.h"

#include <algorithm>
#include <map>

#include "base/text/text.h"
#include "colocation/decision/decide.h"
#include "colocation/webhook/admission.h"
#include "kube/objects/lending.h"
#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::colocation {
namespace {

constexpr int32_t kPlaceholderPriority = kNodeAutoscalerCutoff + 1;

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

bool is_borrower(const kube::Pod& pod) {
  return kube::is_offline(pod) && !pod.finished() && is_on_lent_capacity(*pod.shape);
}

kube::PodPtr as_if_native(kube::Pod pod) {
  pod.shape = on_own_capacity(*pod.shape);
  pod.allocation = {};
  return std::make_shared<kube::Pod>(std::move(pod));
}

// Borrowers take no native room, so each is charged for the while as if it did.
void find_nodes(const std::vector<kube::PodPtr>& orphans, placement::Planner& planner,
                std::vector<Fallback>& fallbacks) {
  placement::Snapshot& snapshot = planner.snapshot();
  placement::Trial trial(snapshot);
  for (const auto& [key, pod] : planner.cluster().pods.all()) {
    if (!pod->node_name.empty() && is_borrower(*pod)) trial.put_pod(as_if_native(*pod), pod->node_name);
  }
  for (const kube::PodPtr& pod : orphans) {
    if (fallbacks.size() == kMostFallbacksAtOnce) break;
    if (snapshot.node_of(pod->meta.key)) continue;  // Its bind is on its way.
    const kube::PodPtr native = as_if_native(*pod);
    const placement::Fit fit = placement::fit_replacement(planner, *native);
    if (!fit || lent_by(*planner.cluster().nodes.find({"", fit.node}))) continue;
    trial.put_pod(native, fit.node);
    fallbacks.push_back({pod, fit.node});
  }
}

}  // namespace

std::vector<kube::PriorityClass> classes_for(const Config& config) {
  if (!config.enabled) return {};
  const auto named = [](const char* name, int32_t value, bool may_preempt) {
    return kube::PriorityClass{{.key = {"", name}, .labels = kMadeByHeadroom}, value, may_preempt};
  };
  const ClassDefaults& offline = config.offline;
  std::vector classes{
      named(kOfflineClass, std::min(offline.priority, kNodeAutoscalerCutoff - 1), offline.may_preempt),
      named(kFallbackClass, offline.priority, offline.may_preempt)};
  if (config.most_placeholders > 0) classes.push_back(named(kPlaceholderClass, kPlaceholderPriority, false));
  return classes;
}

ClassChanges class_changes(const Config& config, const kube::Store<kube::PriorityClass>& present) {
  const std::vector<kube::PriorityClass> classes = classes_for(config);
  ClassChanges changes;
  for (const char* name : {kOfflineClass, kFallbackClass, kPlaceholderClass, kOnlineClass}) {
    if (config.enabled && std::string_view(name) == kOnlineClass) continue;
    const auto wanted = std::ranges::find(classes, name, [](const auto& one) { return one.meta.key.name; });
    const auto found = present.find({"", name});
    if (!found) {
      if (wanted != classes.end()) changes.missing.push_back(*wanted);
      continue;
    }
    const bool is_right =
        wanted != classes.end() && wanted->value == found->value && wanted->may_preempt == found->may_preempt;
    if (!is_right && std::ranges::includes(*found->meta.labels, kMadeByHeadroom))
      changes.unwanted.push_back(*found);
  }
  return changes;
}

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

std::vector<Fallback> plan_fallbacks(const Config& config, placement::Planner& planner, Time now) {
  if (config.enabled && !config.falls_back) return {};
  std::vector<Fallback> fallbacks;
  std::vector<kube::PodPtr> orphans;
  for (const auto& [key, pod] : planner.unbound_pods()) {
    if (!is_borrower(*pod) || pod->meta.deleting || fallbacks.size() == kMostFallbacksAtOnce) continue;
    if (pod->meta.controller->name.empty()) {
      orphans.push_back(pod);
    } else if (!config.enabled || (pod->unscheduled && now - pod->meta.created >= kFallBackAfter &&
                                   !placement::fit_replacement(planner, *pod))) {
      fallbacks.push_back({pod});
    }
  }
  if (!config.enabled && !orphans.empty()) find_nodes(orphans, planner, fallbacks);
  return fallbacks;
}

}  // namespace headroom::colocation
