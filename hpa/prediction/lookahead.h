#pragma once

// hpa/prediction/ is predictive scaling: it learns each workload's demand and start-up time, stores them, and
// forecasts the replicas that the lead time calls for.

#include <memory>
#include <string>
#include <vector>

#include "hpa/context.h"
#include "hpa/readings.h"

namespace headroom::hpa {

// What one autoscaler expects of the time to come, from its forecasts and its schedule.
class Lookahead {
 public:
  // The tuning must outlive it.
  Lookahead(Context& context, const Tuning& tuning) : context_(context), tuning_(tuning) {}

  void on_tuning_changed() { schedule_tracker_ = {tuning_.schedule, tuning_.zone}; }

  // Learns from one sync's readings, and answers those that are Headroom's own metrics. Returns whether
  // there was anything to learn. `on_learned` runs if the past arrives later.
  bool update(const kube::AutoscalerPtr& autoscaler, const std::vector<kube::PodPtr>& pods,
              Readings& readings, Time now, const Task& on_learned);

  const Prediction& prediction() const { return prediction_; }
  const Prediction* fresh_prediction() const;  // Null unless a recent sync made one.

  // The replicas that it will ask for within its lead time and `further`, as far as it can tell.
  int32_t predicted_count(const kube::Autoscaler& autoscaler, Duration further) const;

 private:
  struct Outlook {
    std::string series;
    double highest = 0;
    Duration due{};  // In uptime.
    Handle fit;
  };

  double highest_median(const kube::Autoscaler& autoscaler, const std::string& series, Duration span) const;
  double forecast_count(const kube::Autoscaler& autoscaler, const Prediction& prediction,
                        Duration further) const;

  Context& context_;
  const Tuning& tuning_;
  ScheduleTracker schedule_tracker_{tuning_.schedule, tuning_.zone};
  Prediction prediction_;
  Duration made_{};  // In uptime.
  mutable Outlook outlook_;
};

}  // namespace headroom::hpa
