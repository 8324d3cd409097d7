#pragma once

#include <map>
#include <string>

#include "hpa/decision/prediction.h"
#include "hpa/decision/settings.h"
#include "hpa/prediction/demand.h"
#include "hpa/prediction/fit_queue.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/histories.h"
#include "kube/objects/pod.h"

namespace headroom::hpa {

// The values of kube::kPredictedLoad and kube::kPredictedReplicas. `cpu` is null when there was no reading to
// learn from.
Result<double> predicted_load(const DemandForecast* cpu, const Tuning& tuning,
                              const std::vector<kube::PodPtr>& pods);
int32_t predicted_replicas(const Prediction& prediction, const Tuning& tuning);

// Whether an autoscaler's workload is worth learning.
bool wants_forecasts(const kube::AutoscalerSpec& spec, const Tuning& tuning);

// The spec's metrics, with CPU in the place of predicted_load, and nothing to fetch for predicted_replicas.
std::vector<kube::MetricSpec> metrics_to_read(const kube::AutoscalerSpec& spec);

// Puts the values of those two in the place of their readings.
void answer_from_forecasts(const kube::AutoscalerSpec& spec, const Tuning& tuning,
                           const Prediction& prediction, const std::vector<kube::PodPtr>& pods,
                           std::vector<Result<Reading>>& readings);

// In the simulator's perfect foresight: the true peak of a series until that time.
using Foresight = std::function<std::optional<double>(const std::string& series, Time until)>;

// What is known of one workload: its demand over the weeks, and how long its pods take to start.
class DemandForecaster {
 public:
  // Adds what can be read to what it knows, and tells what could not.
  std::vector<std::string> restore(const kube::LoadHistory& saved);
  kube::LoadHistory save(Time now) const;

  // If it is longer than what was learned of that series, it counts where both know. Returns whether it was.
  bool adopt(const std::string& series, const Series& past);

  void observe_pods(const std::vector<kube::PodPtr>& pods, Time now);

  // Null if nothing was learned of that series.
  const forecast::Predictor* predictor(const std::string& series) const {
    const auto track = tracks_.find(series);
    return track == tracks_.end() ? nullptr : &track->second.predictor;
  }

  // With `fits_on_worker`, call it after each forecast. The queue must outlive the forecaster.
  void queue_due_fits(FitQueue& queue, Duration lead, double quantile);

  // From asking for a pod until it helps.
  Duration lead_time(const kube::AutoscalerSpec& spec, const Tuning& tuning, const Settings& settings) const;

  // Learns from the readings of metrics_to_read().
  std::vector<DemandForecast> forecast(const kube::AutoscalerSpec& spec, const Tuning& tuning,
                                       const Settings& settings, const std::vector<Result<Reading>>& readings,
                                       Time now, const Foresight& foresight = {});

 private:
  struct Track {
    forecast::Predictor predictor;
    TimeZone zone;
    double expected = 0;  // The median peak, as last forecast before any throttling.
    int idle_syncs = 0;   // Since it was last measured.
    std::optional<Time> pending_since;
    Handle fit;
  };

  DemandForecast learn(const std::string& series, const Demand& demand, const Tuning& tuning,
                       const Settings& settings, Duration lead, Time now);

  std::map<std::string, Track> tracks_;
  DepartedPods departed_pods_;
  std::vector<Duration> startups_;  // Oldest first.
  Time newest_ready_;
};

}  // namespace headroom::hpa
