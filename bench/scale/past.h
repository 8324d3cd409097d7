#pragma once

#include <string>
#include <vector>

#include "history/workload_series.h"
#include "kube/objects/autoscaling/histories.h"

namespace headroom::bench {

// The histories, as JSON text, that months of a daily cycle leave of one workload: the largest there are.
class Past {
 public:
  // Each of its containers now uses these amounts, at the top of the cycle.
  Past(const std::vector<std::string>& containers, int replicas, double cores, double bytes, Time now);

  std::string usage_of(const kube::ObjectKey& deployment, Duration saved_ago) const;
  std::string load_of(const kube::ObjectKey& deployment) const;

  // The Secret that holds the series of these Deployments.
  std::string series_of(const kube::ObjectKey& secret, const std::vector<kube::ObjectKey>& deployments) const;

 private:
  kube::UsageHistory usage_;
  kube::LoadHistory load_;
  history::WorkloadSeries series_;
};

}  // namespace headroom::bench
