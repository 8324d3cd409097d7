#pragma once

// insight/anomalies/ finds a pod that is unlike its siblings, usage outside its usual band, and memory that
// only grows.

#include <map>
#include <vector>

#include "insight/anomalies/workload_detector.h"
#include "kube/cluster/workload_id.h"

namespace headroom::history {
class WorkloadHistory;
}

namespace headroom::kube {
struct Cluster;
}

namespace headroom::metrics {
class UsagePoller;
}

namespace headroom::insight {

// Watches every workload of a cluster for anomalies, but for those that run to an end.
class AnomalyDetector {
 public:
  // Call it after each usage poll. Only every tenth poll is examined, which is every 5 minutes by default.
  void observe(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
               const history::WorkloadHistory& history, Time now);

  // The present anomalies, sorted by namespace and workload.
  const std::vector<Anomaly>& present() const { return present_; }

 private:
  struct Watched {
    WorkloadDetector detector;
    int64_t last_round = 0;  // Rounds are counted, since the clock may jump.
  };

  int64_t rounds_ = 0;
  std::map<kube::WorkloadId, Watched> workloads_;
  std::vector<Anomaly> present_;
};

}  // namespace headroom::insight
