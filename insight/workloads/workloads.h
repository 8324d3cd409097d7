#pragma once

#include <memory>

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
struct VerticalAutoscaler;
}  // namespace headroom::kube
namespace headroom::placement {
class Planner;
}

namespace headroom::insight {

class Logbook;
struct ScalingCase;

// Answers for every workload that an HPA, an Autoscaler or a VPA names. It keeps only what the HPA's
// controller decides, and works out all else from the caches when it is asked.
class Workloads {
 public:
  struct Sources {
    Loop& loop;
    kube::Cluster& cluster;
    const kube::Store<kube::VerticalAutoscaler>& vpas;
    hpa::Controller* hpa = nullptr;         // Without it, an autoscaler's status is all that is known.
    placement::Planner* planner = nullptr;  // Without it, no remedy is found for a pending pod.

    // False for one that was started only to answer. Its readings are used, but not its windows.
    bool hpa_knows_past = true;
  };

  // The HPA's controller must not sync once this is gone.
  explicit Workloads(Sources sources);
  ~Workloads();

  // The troubled ones first, and then by name. An empty `ns` means every namespace, which takes a look at
  // each pod of the cluster.
  std::vector<WorkloadStatus> statuses(const std::string& ns = "") const;

  // Those of the HPAs and Autoscalers alone, at a fraction of that cost.
  std::vector<std::pair<WorkloadId, Trouble>> scaling_troubles() const;

  // Of any workload, autoscaled or not. The kinds HorizontalPodAutoscaler, Autoscaler and
  // VerticalPodAutoscaler give that one object's part. It fails with 404 if there is no such thing.
  Result<Explanation> explain(const WorkloadId& id) const;

  // Those of every workload, the oldest first.
  std::vector<PendingPods> pending() const;

  // The latest of the workload's first autoscaler, with its forecasts in `outlook`. It is null if the last
  // sync reached none, and valid until control returns to the loop, as is the predictor.
  const hpa::Decision* decision(const WorkloadId& id) const;

  // Null unless that series of the workload is being learned.
  const forecast::Predictor* predictor(const WorkloadId& id, const std::string& series) const;

 private:
  struct Parts;

  ScalingCase case_of(const kube::Autoscaler& autoscaler) const;
  WorkloadStatus status_of(const WorkloadId& id, const Parts& parts) const;
  void add_statuses_in(const std::string& ns, std::vector<WorkloadStatus>& statuses) const;
  Explanation explain(const WorkloadId& id, Parts parts) const;

  Sources sources_;
  std::unique_ptr<Logbook> logbook_;
};

}  // namespace headroom::insight
