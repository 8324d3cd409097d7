#pragma once

// insight/anomalies/ finds a pod that is unlike its siblings, usage outside its usual band, and memory that
// only grows.

#include <array>
#include <cmath>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/async/walk.h"
#include "base/time/time.h"
#include "forecast/same_time.h"
#include "history/workload_series.h"
#include "insight/anomalies/anomaly.h"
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

// Usage is compared by ratio, on a scale that is flat near zero so that an idle pod's jitter counts for
// little.
class LogScale {
 public:
  explicit LogScale(Resource resource) : slight_(resource == Resource::Cpu ? 0.05F : 64.F * (1 << 20)) {}

  float level_of(double amount) const { return static_cast<float>(std::log1p(amount / slight_)); }
  double amount_at(float level) const { return std::fmax(std::expm1(level), 0.F) * slight_; }

 private:
  float slight_;
};

struct PodUsage {
  std::string_view name;
  std::string_view revision;  // Pods that share one are interchangeable. Empty for a pod that has no like.
  Time started;
  Resources used;
};

// For how long one pod has stood apart, on the same side.
class Deviation {
 public:
  void observe(float distance);
  bool lasting() const;

 private:
  int8_t steps_ = 0;  // Negative below.
};

// Tells whether one pod's memory only grows. It follows the least that was used in each span of time, which
// garbage and bursts do not raise.
class Growth {
 public:
  struct Climb {
    double from = 0;
    double to = 0;
    Duration over{};
  };

  void observe(Time now, double bytes);
  std::optional<Climb> climb() const;

 private:
  // Every pod has 24 amounts, so each is packed into 16 bits. Packing keeps their order.
  struct Floors {
    std::array<uint16_t, 7> of_span{};  // Oldest first, and last the span that has not ended. 0 is not known.
    uint16_t highest_past = 0;          // Of those that have left.

    void add(uint16_t packed, bool starts_span);
    std::optional<Climb> climb(Duration length) const;
  };

  static constexpr std::array<Duration, 3> kSpans{12h, 3h, 1h};

  std::array<Floors, kSpans.size()> floors_;
  int32_t hour_ = 0;  // Of the last sample, since 1970.
};

// Finds one workload's anomalies in its usage, as that comes or from the past. It reads no clock.
class WorkloadDetector {
 public:
  // How often it expects to see the pods.
  static constexpr Duration kStep = forecast::UsualBand::kStep;

  // What the total is judged by: the workload's series, and the time by that series' clock.
  struct Past {
    const history::WorkloadSeries* series = nullptr;  // Null unless the pods are the whole workload.
    Time now;
  };

  void observe(Time now, std::span<const PodUsage> pods, const Past& past);

  // As of the last step. At most one of each kind for a resource: that of the worst pod. They do not name the
  // workload.
  const std::vector<Anomaly>& present() const { return present_; }

 private:
  struct Member {
    size_t identity = 0;
    Growth growth;
    PerResource<Deviation> deviation;
  };

  std::vector<Member> members_for(std::span<const PodUsage> pods) const;
  void judge_totals(const Past& past, std::span<const PodUsage> pods, std::vector<Anomaly>& found);
  void judge_siblings(Time now, std::span<const PodUsage> pods, std::vector<Anomaly>& found);
  void judge_growth(Time now, std::span<const PodUsage> pods, std::vector<Anomaly>& found);

  PerResource<forecast::UsualBand> bands_;
  uint32_t fills_ = 0;           // Of the series, as last seen.
  std::vector<Member> members_;  // One for each pod of the last step, in their order.
  std::vector<Anomaly> present_;
};

// Watches every workload of a cluster for anomalies, but for those that run to an end.
class AnomalyDetector {
 public:
  // Of the workloads that have no running pod, those that had one last are remembered.
  static constexpr size_t kMostAbsent = 10'000;

  // Run one of these after each usage poll. Only every tenth poll is examined, which is every 5 minutes by
  // default. The present anomalies change at the walk's end.
  Walk walk(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
            const history::WorkloadHistory& history, Time now);
  void observe(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
               const history::WorkloadHistory& history, Time now) {
    run_to_end(walk(cluster, poller, history, now));
  }

  size_t remembered() const { return workloads_.size(); }

  // The present anomalies, sorted by namespace and workload.
  const std::vector<Anomaly>& present() const { return present_; }

 private:
  struct Watched {
    WorkloadDetector detector;
    int64_t last_round = 0;  // Rounds are counted, since the clock may jump.
  };

  void forget_absent(Duration period);

  int64_t rounds_ = 0;
  std::map<kube::WorkloadId, Watched> workloads_;
  std::vector<Anomaly> present_;
};

}  // namespace headroom::insight
