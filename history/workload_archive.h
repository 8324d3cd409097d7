#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "base/async/lifetime.h"
#include "history/backfill.h"
#include "history/persister.h"
#include "history/workload_history.h"

namespace headroom::history {

// Gives a WorkloadHistory its past, and stores it in numbered parts. The past is those parts; what colocation
// stored in version 0.1; and, for what they lack, Prometheus.
class WorkloadArchive {
 public:
  // A part then stays under the 1 MiB that a Secret holds.
  static constexpr int kWorkloadsInPart = 100;
  static constexpr int kMostParts = WorkloadHistory::kMostWorkloads / kWorkloadsInPart;

  struct World {
    Loop& loop;
    metrics::UsagePoller& poller;
    WorkloadHistory& history;
    std::function<bool()> leading;
    std::string ns;
    Storage<Blob> storage;
    Storage<Blob> legacy_colocation;
    // Empty without Prometheus.
    std::function<void(const kube::WorkloadId&, Time from, Callback<WorkloadSeries>)> load_past;
  };

  explicit WorkloadArchive(World world);

  void add_final_saves(FinalSaves& saves) const { group_.add_final_saves(saves); }

 private:
  class Part final : public Persister<Blob> {
   public:
    Part(WorkloadArchive& archive, int number, bool is_legacy);

   private:
    bool is_newer(const Blob& stored) const override;
    std::string merge(const Blob& stored) override;
    std::optional<Blob> snapshot(Time now) override;
    bool is_ready_for_final_save() const override;

    WorkloadHistory& history_;
    int number_;
    bool is_legacy_;
  };

  void sync();
  void load_parts();
  void add_part();
  void assign_parts();
  void backfill_next();

  World world_;
  PersisterGroup group_;
  std::deque<Part> parts_;
  std::deque<Part> legacy_parts_;
  Backfill backfill_;
  kube::WorkloadId last_asked_;
  bool has_logged_fill_ = false;
  Lifetime lifetime_;
};

}  // namespace headroom::history
