#pragma once

// insight/capacity/ records the CPU and memory of the cluster, its pools and its zones, and forecasts when
// they will run out.

#include <functional>
#include <optional>
#include <string>

#include "base/async/lifetime.h"
#include "base/async/loop.h"
#include "base/async/worker.h"
#include "history/backfill.h"
#include "history/persister.h"
#include "insight/capacity/outlook.h"

namespace headroom::insight {

// What a running process remembers of the cluster's CPU and memory, and expects of them.
class CapacityTracker {
 public:
  struct World {
    Loop& loop;
    std::function<bool()> leading;
    history::Storage<kube::LoadHistory> storage;
    std::string ns;                                           // Of the stored object.
    Duration period = 15min;                                  // Of saves, and of fresh forecasts.
    std::function<void(Callback<ClusterHistory>)> load_past;  // From Prometheus, if there is one.
  };

  explicit CapacityTracker(World world);

  // After each usage poll.
  void record(const UsageSummary& usage_summary);

  void add_final_saves(history::FinalSaves& saves) const { group_.add_final_saves(saves); }

  const CapacityRecorder& recorder() const { return stored_.recorder; }

  // Of the whole cluster. It is empty until the first forecast is ready.
  const NodeGroupOutlook& outlook() const { return outlook_; }

 private:
  struct Stored final : history::Persister<kube::LoadHistory> {
    using Persister::Persister;

    bool is_newer(const kube::LoadHistory& stored) const override;
    std::string merge(const kube::LoadHistory& stored) override;
    std::optional<kube::LoadHistory> snapshot(Time now) override;

    CapacityRecorder recorder;
  };

  void refresh_outlook();

  World world_;
  history::PersisterGroup group_;
  Stored stored_;
  history::Backfill backfill_;
  Resources allocatable_;  // As of the last forecast.
  NodeGroupOutlook outlook_;
  Duration next_outlook_{};  // In uptime.
  Worker worker_{world_.loop};
  Handle forecasting_;
  Lifetime lifetime_;
};

}  // namespace headroom::insight
