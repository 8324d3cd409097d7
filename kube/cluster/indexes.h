#pragma once

// kube/cluster/ answers questions from the caches: which workload owns a pod, which pods and autoscalers a
// workload has, and which of Headroom's own writes the caches do not show yet.

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/async/walk.h"
#include "kube/cluster/workload_id.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/pod.h"
#include "kube/store.h"

namespace headroom::kube {

// Pods of one namespace, by name. A map would take five times the memory.
class PodList {
 public:
  const std::vector<PodPtr>& pods() const { return pods_; }
  bool empty() const { return pods_.empty(); }

  // Adds the pod, or replaces the one of its name.
  void put(const PodPtr& pod);
  void erase(const PodPtr& pod);

 private:
  std::vector<PodPtr> pods_;
};

// Finds the pods of a selector at a cost that follows the answer's size, not the namespace's.
// Only the label keys that selectors have asked about are indexed.
class LabelIndex {
 public:
  explicit LabelIndex(Store<Pod>& pods);
  LabelIndex(const LabelIndex&) = delete;
  LabelIndex& operator=(const LabelIndex&) = delete;

  // An empty `ns` means every namespace, which takes a look at each pod.
  std::vector<PodPtr> select(const std::string& ns, const Selector& selector) const;

 private:
  using ValueIndex = std::map<std::string, PodList>;
  using KeyIndex = std::map<std::string, ValueIndex>;

  const ValueIndex& index_for(const std::string& ns, const std::string& key) const;
  std::vector<const PodList*> lists_for(const std::string& ns, const Requirement& requirement) const;
  void update(const PodPtr& before, const PodPtr& after);

  const Store<Pod>& pods_;
  mutable std::map<std::string, KeyIndex> by_namespace_;
  mutable int absent_keys_ = 0;  // Those asked about that no pod had, since such were last forgotten.
};

struct Cluster;

using AutoscalerPtr = std::shared_ptr<const Autoscaler>;
using VpaPtr = std::shared_ptr<const VerticalAutoscaler>;

// Finds a workload's pods and autoscalers at a cost that follows the answer's size. Pods go by their owners,
// so a workload of any kind works without a right to read that kind. They are indexed only from the first
// question about them.
class WorkloadIndex {
 public:
  // What names one workload as its target. Where several compete, the one that acts comes first.
  struct Autoscalers {
    std::vector<AutoscalerPtr> horizontal;  // HPAs first, since an Autoscaler gives way to an HPA.
    std::vector<VpaPtr> vertical;           // The oldest first, but those that are Off or being deleted last.
  };

  explicit WorkloadIndex(Cluster& cluster);
  WorkloadIndex(const WorkloadIndex&) = delete;
  WorkloadIndex& operator=(const WorkloadIndex&) = delete;

  // Does what the first question would. Called before the pods come, it spreads that work over their arrival.
  void index_pods() const;

  // The pods that the workload owns, however indirectly, sorted by name. Finished ones count too.
  std::vector<PodPtr> pods_of(const WorkloadId& workload) const;

  // Gives every pod under its workload_of(), one workload a step. Workloads come in the order of their ids,
  // and pods in that of their names.
  Walk walk(std::function<void(const WorkloadId&, std::vector<PodPtr>)> use) const;

  // These two are valid until a store changes.
  const Autoscalers& autoscalers_of(const WorkloadId& workload) const;
  const std::map<WorkloadId, Autoscalers>& autoscaled() const { return autoscaled_; }

  // The VPAs of all the pod's owners, in the order of `vertical`. The pod need not exist yet.
  std::vector<VpaPtr> vpas_of(const Pod& pod) const;

  // Fills in the group of an id that came without one, if only a custom kind has such a workload.
  WorkloadId with_group(const WorkloadId& workload) const;

 private:
  struct Siblings;
  using ByController = std::multimap<WorkloadId, Siblings*>;

  // The pods of one controller, filed under it and under each controller above it.
  struct Siblings {
    PodList list;
    std::vector<ByController::iterator> entries;
    const WorkloadId* workload = nullptr;  // The key of the top entry. Null if each pod is its own workload.
  };

  void add(const PodPtr& pod) const;
  std::vector<PodPtr> pods_under(const WorkloadId& workload) const;
  void on_pod(const PodPtr& before, const PodPtr& after);
  void on_controller(const WorkloadId& controller);
  void refile(Siblings& siblings) const;

  const Cluster& cluster_;
  std::map<WorkloadId, Autoscalers> autoscaled_;
  mutable bool pods_indexed_ = false;
  // By namespace and controller. Equal references are shared, so the address stands for the value.
  mutable std::map<std::pair<std::string, const Reference*>, Siblings> siblings_;
  mutable ByController by_controller_;
  mutable std::map<WorkloadId, PodPtr> standalone_;  // The pods that are their own workloads.
};

}  // namespace headroom::kube
