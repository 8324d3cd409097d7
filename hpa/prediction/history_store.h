#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>

#include "history/backfill.h"
#include "history/persister.h"
#include "hpa/actions.h"
#include "hpa/prediction/demand_forecaster.h"
#include "kube/cluster/workload_id.h"
#include "kube/events.h"
#include "kube/store.h"

namespace headroom::hpa {

// The total of a metric over a workload's pods, past ones too, for each minute from then until now.
using LoadPast =
    std::function<void(const kube::WorkloadId&, const kube::MetricId&, Time from, Callback<Series>)>;

// Keeps a DemandForecaster for each workload, in memory and in its LoadHistory object, so that it outlives
// both the autoscaler and the process. It takes the series out of a cached object once the forecaster has
// them.
class LoadHistoryStore {
 public:
  LoadHistoryStore(Loop& loop, kube::Store<kube::LoadHistory>& stored, Actions& actions,
                   kube::EventRecorder& events, std::function<bool()> leading);

  // Valid until control returns to the loop.
  DemandForecaster& forecaster_for(const kube::Autoscaler& autoscaler) {
    return entry_for(autoscaler).forecaster;
  }

  // Likewise, but null unless that series is being learned.
  const forecast::Predictor* predictor(const kube::Autoscaler& autoscaler, const std::string& series) const {
    const auto entry = entries_.find(key_for(autoscaler));
    return entry == entries_.end() ? nullptr : entry->second.forecaster.predictor(series);
  }

  // Gives a DemandForecaster the past that Prometheus has and it lacks, so that forecasts are ready at once.
  // Call it after each forecast. `on_learned` runs if a history grows.
  void backfill(const LoadPast& load_past, const std::shared_ptr<const kube::Autoscaler>& autoscaler,
                const Prediction& prediction, const Task& on_learned);

  // For the one replica that writes, after forecaster_for().
  void save_if_due(const kube::Autoscaler& autoscaler, const kube::ObjectMeta& workload);

  void add_final_saves(history::FinalSaves& saves) const { group_.add_final_saves(saves); }

 private:
  struct Entry final : history::Persister<kube::LoadHistory> {
    Entry(LoadHistoryStore& history_store, const kube::ObjectKey& name);

    bool is_newer(const kube::LoadHistory& stored) const override;
    std::string merge(const kube::LoadHistory& stored) override;
    std::optional<kube::LoadHistory> snapshot(Time now) override;
    bool is_ready_for_final_save() const override { return !workload.name.empty(); }

    DemandForecaster forecaster;
    std::map<std::string, history::Backfill> backfills;  // By series.
    kube::Reference workload;
    std::string workload_uid;
    std::string damage;  // Until it has been reported.
    Duration last_used{};
  };

  static kube::ObjectKey key_for(const kube::Autoscaler& autoscaler);
  Entry& entry_for(const kube::Autoscaler& autoscaler);
  history::Backfill& backfill_of(const kube::Autoscaler& autoscaler, const std::string& series) {
    return entry_for(autoscaler).backfills.try_emplace(series, 6h).first->second;
  }
  void forget_unused();

  kube::Store<kube::LoadHistory>& stored_;
  Actions& actions_;
  kube::EventRecorder& events_;
  history::PersisterGroup group_;
  std::map<kube::ObjectKey, Entry> entries_;
  Handle sweep_;
};

}  // namespace headroom::hpa
