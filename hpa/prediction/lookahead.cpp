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
  if (context_.settings.fits_on_worker)
    forecaster.queue_due_fits(context_.fit_queue, prediction_.lead, tuning_.quantile);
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

// Each answer is a whole fit. So with a worker it gives the last one, or zero before the first.
double Lookahead::highest_median(const kube::Autoscaler& autoscaler, const std::string& series,
                                 Duration span) const {
  constexpr Duration kOutlookServesFor = 2min;
  const auto work = [span](const forecast::Predictor& predictor) {
    constexpr size_t kSteps = 6;
    double highest = 0;
    for (const forecast::Band& band : predictor.forecast(span / kSteps, kSteps, 0.5))
      highest = std::max(highest, band.median);
    return highest;
  };
  if (!context_.settings.fits_on_worker) {
    const forecast::Predictor* predictor = context_.history_store.predictor(autoscaler, series);
    return predictor == nullptr ? 0 : work(*predictor);
  }
  const Duration uptime = context_.loop.uptime();
  if (outlook_.series != series || uptime > outlook_.due + 1h) outlook_ = {.series = series, .due = uptime};
  if (!outlook_.fit && uptime >= outlook_.due) {
    const auto find = [this, autoscaler, series] {
      return context_.history_store.predictor(autoscaler, series);
    };
    outlook_.fit =
        context_.fit_queue.add(find, work, [this, due = uptime + kOutlookServesFor](double highest) {
          outlook_.highest = highest;
          outlook_.due = due;
          outlook_.fit.reset();
        });
  }
  return outlook_.highest;
}

// Beyond the lead time, the replicas are taken to grow as the median does.
double Lookahead::forecast_count(const kube::Autoscaler& autoscaler, const Prediction& prediction,
                                 Duration further) const {
  const DemandForecast* leading = prediction.leading();
  if (leading == nullptr) return 0;
  if (further == 0s || leading->peak.median <= 0) return leading->replicas;
  const double highest =
      std::max(leading->peak.median, highest_median(autoscaler, leading->series, prediction.lead + further));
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
