#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/shared.h"
#include "forecast/same_time.h"
#include "history/workload_history.h"
#include "kube/cluster.h"

namespace headroom::colocation {

struct PodSize {
  Resources requested;  // Natively.
  Resources borrowed;
  Resources limit;  // 0 where it has none.

  bool operator<(const PodSize& other) const;
};

// The online pods of one workload, or its offline ones.
class WorkloadUsage {
 public:
  struct Rise {
    Resources likely;
    Resources possible;
  };

  bool offline = false;
  int pods = 0;    // On nodes.
  int coming = 0;  // Replicas that an autoscaler predicts.

  // Totals of the latest usage poll.
  Resources used;
  Resources used_by_settled;
  int settled = 0;

  // Evictions that only sent a pod to heat another node, and until when there are no more of those.
  int moves = 0;
  Time unmoved_until;

  Shared<PodSize> size_of(const kube::Pod& pod);

  // What one of its pods uses once it has started. Nothing if none has.
  std::optional<Resources> typical() const;

  // Each pod's part in the workload's rise within that time.
  Rise rise_of_a_pod(Duration lead) const;

 private:
  friend class WorkloadUsages;
  struct Forecast {
    forecast::Rises cpu;
    forecast::Rises memory;
    std::optional<std::array<float, 24>> day;
    Time day_made;
    uint32_t fills = 0;  // Of the series, as the day was made.
  };

  std::unique_ptr<Forecast> forecast_;
  Shared<kube::PodShape> shape_;  // The last that was asked about.
  Shared<PodSize> size_;
};

// Every workload that has pods on nodes, or had lately.
class WorkloadUsages {
 public:
  WorkloadUsages(const kube::Cluster& cluster, const history::WorkloadHistory& history)
      : cluster_(cluster), history_(history) {}

  // The reference stays valid for as long as the workload's count of pods is above zero.
  WorkloadUsage& of(const kube::Pod& pod);

  // The CPU that one pod of its workload usually takes.
  std::optional<std::array<float, 24>> usual_day(const kube::Pod& pod) const;

  void start_round(Time now);

  std::vector<kube::WorkloadId> with_history() const;

  // Once the round's usage has been added up.
  void update_forecast(const kube::WorkloadId& id);

 private:
  const kube::Cluster& cluster_;
  const history::WorkloadHistory& history_;
  std::map<kube::WorkloadId, WorkloadUsage> online_;
  std::map<kube::WorkloadId, WorkloadUsage> offline_;
};

}  // namespace headroom::colocation
