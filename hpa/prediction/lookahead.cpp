#include "hpa/prediction/lookahead.h"

#include <algorithm>
#include <cmath>

namespace headroom::hpa {

bool Lookahead::update(const kube::AutoscalerPtr& autoscaler, const std::vector<kube::PodPtr>& pods,
                       Readings& readings, Time now, const Task& on_learned) {
  const kube::AutoscalerSpec& spec = autoscaler->spec;
  prediction_ = {};
  if (readings.empty() || (!wants_forecasts(spec, tuning_) && tuning_.schedule.empty())) return false;
  DemandForecaster& forecaster = context_.history_store.forecaster_for(*autoscaler);
  forecaster.observe_pods(pods, now);
  prediction_.lead = forecaster.lead_time(spec, tuning_, context_.settings);
  prediction_.scheduled = schedule_tracker_.floor_at(now, prediction_.lead);
  prediction_.forecasts = forecaster.forecast(spec, tuning_, context_.settings, readings, now,
                                              context_.foresight ? context_.foresight(*autoscaler) : nullptr);
  made_ = context_.loop.uptime();
  answer_from_forecasts(spec, tuning_, prediction_, pods, readings);
  if (context_.load_past)
    context_.history_store.backfill(context_.load_past, autoscaler, prediction_, on_learned);
  return true;
}

const Prediction* Lookahead::fresh_prediction() const {
  const bool fresh = context_.loop.uptime() - made_ <= 2 * context_.settings.sync_period + 30s;
  return fresh && (!prediction_.forecasts.empty() || prediction_.scheduled) ? &prediction_ : nullptr;
}

// Beyond the lead time, the replicas are taken to grow as the median does.
double Lookahead::forecast_count(const kube::Autoscaler& autoscaler, const Prediction& prediction,
                                 Duration further) const {
  constexpr size_t kSteps = 6;
  const DemandForecast* leading = prediction.leading();
  if (leading == nullptr) return 0;
  const forecast::Predictor* predictor = context_.history_store.predictor(autoscaler, leading->series);
  if (further == 0s || predictor == nullptr || leading->peak.median <= 0) return leading->replicas;
  double highest = leading->peak.median;
  for (const forecast::Band& band : predictor->forecast((prediction.lead + further) / kSteps, kSteps, 0.5))
    highest = std::max(highest, band.median);
  return std::round(leading->replicas * highest / leading->peak.median);
}

int32_t Lookahead::predicted_count(const kube::Autoscaler& autoscaler, Duration further) const {
  const Prediction none;
  const Prediction& prediction = fresh_prediction() == nullptr ? none : prediction_;
  const std::optional<ScheduledFloor> floor =
      further == 0s
          ? prediction.scheduled
          : ScheduleTracker(tuning_.schedule, tuning_.zone)
                .floor_at(context_.loop.now(), tuning_.lead_time.value_or(prediction.lead) + further);
  const double count =
      std::max<double>(forecast_count(autoscaler, prediction, further), floor ? floor->replicas : 0);
  return static_cast<int32_t>(std::min<double>(count, autoscaler.spec.max_replicas));
}

}  // namespace headroom::hpa
