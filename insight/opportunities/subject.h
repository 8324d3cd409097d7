#pragma once

#include <map>
#include <set>

#include "base/series.h"
#include "insight/usage_summary.h"
#include "insight/workloads/status.h"
#include "kube/cluster.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "vpa/decision/workload_advice.h"

namespace headroom::insight {

// A workload's own past load, replayed with and without prediction.
struct PredictionTrial {
  struct Outcome {
    double unserved = 0;  // As a share of the demand.
    Duration short_of_pods{};
    double pod_hours = 0;
  };

  Duration span{};
  Outcome reactive;
  Outcome predictive;
  double most_pods_lacking = 0;  // When reactive.
};

// All that is known of one workload, in which to look for opportunities.
struct ReviewSubject {
  // The total of one of the autoscaler's metrics.
  struct Demand {
    size_t metric = 0;
    Series total;
  };

  kube::WorkloadId id;
  PodTotals totals;
  kube::PodPtr pod;                      // The newest.
  Duration startup = 1min;               // The median of its pods', if any tells.
  std::map<std::string, Resources> use;  // By container: the most that a pod used in the last sample.

  std::shared_ptr<const kube::Autoscaler> autoscaler;
  std::vector<kube::VpaPtr> vpas;  // The first that advises on a container decides its size.

  bool left_to_another = false;  // The autoscaler is an HPA that another controller serves.
  bool counts_foreign_pods = false;
  std::optional<kube::ObjectKey> observing_release;  // Headroom's Helm release, if that may not scale.

  // From the inventory that `headroom recommend` sizes by.
  vpa::WorkloadFacts facts;
  std::set<std::string> injected;  // Containers that are in no template.
  bool opted_out = false;          // Of advice on its requests.

  // From its past, where that is known.
  std::map<std::string, vpa::Advice> advice;
  std::optional<Demand> demand;
  std::vector<Rescale> rescales;
  std::optional<PredictionTrial> trial;

  // Sets the advice, and the demand if the autoscaler has a resource metric.
  void learn(const vpa::PastUsage& past);

  // The share of that request which the autoscaler aims to use, or 1 if it does not divide by it.
  double utilization_target(const std::string& container, Resource resource) const;
};

// One for each workload in the summary, with no inventory or past yet.
std::map<kube::WorkloadId, ReviewSubject> subjects_of(const kube::Cluster& cluster,
                                                      const metrics::UsagePoller& poller,
                                                      const UsageSummary& usage_summary);

}  // namespace headroom::insight
