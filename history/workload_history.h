#pragma once

#include <map>
#include <set>

#include "base/async/loop.h"
#include "history/workload_series.h"
#include "kube/cluster/workload_id.h"

namespace headroom::kube {
struct Cluster;
}

namespace headroom::metrics {
class UsagePoller;
}

namespace headroom::history {

// The series of every workload, which grow after each usage poll. Construct it before the poller's observers
// that read it.
class WorkloadHistory {
 public:
  static constexpr size_t kMostWorkloads = 12'000;

  struct Entry {
    WorkloadSeries series;
    Duration idle{};          // For how long it has had no pod.
    int part = -1;            // The stored object that holds it.
    bool backfilled = false;  // Whether Prometheus has been asked for what it lacks.
    bool has_pods = false;    // As far as the poll that is being recorded has shown.
  };

  // Only colocation reads peaks, and they double the memory.
  WorkloadHistory(Loop& loop, const kube::Cluster& cluster, metrics::UsagePoller& poller, bool keeps_peaks);
  WorkloadHistory(const WorkloadHistory&) = delete;
  WorkloadHistory& operator=(const WorkloadHistory&) = delete;

  // The time by which to read the series. After the clock has jumped, it runs on as before for an hour, in
  // case the clock is put right.
  Time now() const { return boot_ + loop_.uptime(); }

  // Null if it has none. Valid until the loop runs again.
  const WorkloadSeries* find(const kube::WorkloadId& id) const;

  // For the last `span`, in the times that the clock shows.
  Series chart(const kube::WorkloadId& id, WorkloadSeries::Curve curve, Duration span) const;

  // An empty one, to record a past in.
  WorkloadSeries new_series() const { return WorkloadSeries(2 * period_); }
  bool keeps_peaks() const { return keeps_peaks_; }

  // Takes the points that the workload's series lacks. It gives null if there is no room for another.
  Entry* fill(const kube::WorkloadId& id, const WorkloadSeries& past, Duration idle = {});

  std::map<kube::WorkloadId, Entry>& entries() { return entries_; }
  const std::map<kube::WorkloadId, Entry>& entries() const { return entries_; }

 private:
  Entry* find_or_add(const kube::WorkloadId& id, Duration idle);
  void follow_clock();
  void record(const kube::Cluster& cluster, const metrics::UsagePoller& poller, const Task& done);
  void record_sample(const kube::WorkloadId& id, WorkloadSeries::Sample sample, Time time);
  void record_idle(const kube::Cluster& cluster, const metrics::UsagePoller& poller, Time time);

  Loop& loop_;
  Duration period_;
  bool keeps_peaks_;
  Time boot_ = loop_.now() - loop_.uptime();
  Duration clock_agreed_ = loop_.uptime();  // When it last gave that time of boot.
  std::map<kube::WorkloadId, Entry> entries_;
  // Filled from version 0.1 since the last poll. The next one moves them, or else gives them a count of pods.
  std::set<kube::WorkloadId> legacy_;
  Handle recording_;
};

}  // namespace headroom::history
