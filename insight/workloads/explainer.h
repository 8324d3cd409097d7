#pragma once

// insight/workloads/ answers `status` and `explain`: what each workload's autoscalers do and why, what is
// wrong, and the remedy. scaling/ covers HPAs and Autoscalers.

#include <functional>
#include <memory>

#include "base/async/walk.h"
#include "insight/workloads/status.h"
#include "kube/store.h"

namespace headroom {
class Loop;
}
namespace headroom::forecast {
class Predictor;
}
namespace headroom::hpa {
class Controller;
struct Decision;
}  // namespace headroom::hpa
namespace headroom::kube {
struct Autoscaler;
struct Cluster;
}  // namespace headroom::kube
namespace headroom::placement {
class Planner;
}

namespace headroom::insight {

class DecisionLog;
struct AutoscalerFacts;
struct ClusterFacts;

// Answers for every workload that an HPA, an Autoscaler or a VPA names. It keeps only what the HPA's
// controller decides, and works out all else from the caches when it is asked.
class WorkloadExplainer {
 public:
  struct Sources {
    Loop& loop;
    kube::Cluster& cluster;
    hpa::Controller* hpa = nullptr;         // Without it, an autoscaler's status is all that is known.
    placement::Planner* planner = nullptr;  // Without it, no remedy is found for a pending pod.

    // False for one that was started only to answer. Its readings are used, but not its windows.
    bool hpa_knows_past = true;

    ControllerLiveness controller_liveness;  // Of the controllers, where only a status tells of their work.
  };

  // The HPA's controller must not sync once this is gone.
  explicit WorkloadExplainer(Sources sources);
  ~WorkloadExplainer();

  using UseStatus = std::function<void(WorkloadStatus)>;

  // The troubled ones first, and then by name. An empty `ns` means every namespace.
  Walk walk_statuses(const std::string& ns, const UseStatus& use) const;
  std::vector<WorkloadStatus> statuses(const std::string& ns = "") const;

  // Those of every namespace, for less work.
  Walk walk_statuses_in_any_order(const UseStatus& use) const;

  // Their troubles, without those that the conditions of a VPA tell of.
  Walk walk_scaling_troubles(const UseTrouble& use) const;

  // The workloads that statuses() leaves out, if their pods are in trouble.
  Walk walk_troubled_without_autoscaler(const UseStatus& use) const;

  // The pauses that are in force and have an effect. Neither function looks at a pod.
  std::vector<std::pair<kube::WorkloadId, Paused>> pauses() const;
  std::optional<Paused> cluster_pause() const;

  // Explains any workload, autoscaled or not. The kinds HorizontalPodAutoscaler, Autoscaler and
  // VerticalPodAutoscaler give that one object's part. It fails with 404 if there is no such thing.
  Result<Explanation> explain(const kube::WorkloadId& named) const;

  // Fills `groups` with the pending pods of every workload, the oldest first.
  Walk walk_pending(std::vector<PendingPods>& groups) const;

  // The latest of the workload's first autoscaler, with its forecasts in `prediction`. It is null if the last
  // sync reached none, and valid until control returns to the loop, as is the predictor.
  const hpa::Decision* decision(const kube::WorkloadId& id) const;

  // Null unless that series of the workload is being learned.
  const forecast::Predictor* predictor(const kube::WorkloadId& id, const std::string& series) const;

 private:
  struct Workload;
  using UseWorkload = std::function<void(const Workload&)>;

  AutoscalerFacts facts_of(const kube::Autoscaler& autoscaler) const;
  Workload find(const kube::WorkloadId& id) const;
  bool is_listed(const kube::WorkloadId& id) const;
  std::function<void(const kube::WorkloadId&)> visitor(const UseWorkload& use) const;
  Walk walk_listed(const std::string& ns, const UseWorkload& use) const;
  Workload examine(Workload workload, const ClusterFacts& cluster_facts) const;
  WorkloadStatus status_of(const Workload& workload) const;
  Explanation explanation_of(Workload workload) const;

  Sources sources_;
  std::unique_ptr<DecisionLog> decision_log_;
};

}  // namespace headroom::insight
