#pragma once

#include <map>

#include "hpa/prediction/archive.h"
#include "metrics-adapter/history.h"

namespace headroom::hpa {

// Gives a Learner the past that Prometheus has and it lacks, so that forecasts are ready at once.
class Backfill {
 public:
  Backfill(Loop& loop, metrics::History* history, Archive& archive)
      : loop_(loop), history_(history), archive_(archive) {}

  // After each forecast. `on_learned` runs if a history grows.
  void consider(const std::shared_ptr<const kube::Autoscaler>& autoscaler, const Outlook& outlook,
                const Task& on_learned);

 private:
  struct Attempt {
    Duration next{};
    int failures = 0;
  };
  using Subject = std::pair<kube::ObjectKey, std::string>;  // A workload, and the name of a series.

  void forget_old_attempts();

  Loop& loop_;
  metrics::History* history_;  // May be null.
  Archive& archive_;
  std::map<Subject, Attempt> attempts_;
  Duration next_sweep_{};
};

}  // namespace headroom::hpa
