#include "hpa/prediction/demand_forecaster.h"

#include <algorithm>

#include "base/time/clock_jumps.h"
#include "forecast/stored_format.h"
#include "hpa/decision/behavior.h"
#include "hpa/decision/proposal.h"

namespace headroom::hpa {
namespace {

constexpr size_t kStartupsKept = 20;
constexpr Duration kUnknownStartup = 2min;
constexpr Duration kLongestStartup = 1h;  // A pod that turns ready later than this has been ready before.
constexpr Duration kMetricAge = 30s;
constexpr Duration kQuicklyFitted = 1h;  // So little history is fitted within the sync.
constexpr Duration kExpiredFitServes = 15min;
constexpr Duration kLongestPending =
    30min;  // Then the sync fits for itself, so that no scale-down waits for ever.
constexpr size_t kMostSeries = 10;
constexpr Duration kUnusedSeriesKeptFor = std::chrono::days(14);
constexpr int kFewestIdleSyncs = 240;  // Its age alone may be that of a wrong clock.
constexpr double kNegligibleLoad =
    0.02;  // Of one replica. A forecast of nearly nothing must let a workload go to zero.

constexpr const char* kNothingToForecast = "it needs a reading of another metric, whose demand it forecasts";

// Against 100% of requests, so that Demand::per_replica is a pod's request.
const kube::MetricSpec kWholeCpuRequest{.id = {.name = "cpu"}, .target = {.utilization = 100}};

int32_t replicas_for(const forecast::Peak& peak, const Demand& demand, const kube::AutoscalerSpec& spec,
                     size_t index, Tolerance tolerance) {
  const kube::MetricSpec& metric = spec.metrics[index];
  // A peak is already a cautious figure. Holding it at the very target would make a steady load dearer than
  // under reactive scaling, which lets it drift through the tolerance.
  const double stretch = 1 + tolerance.up;
  const double target = metric.target.value.value_or(kube::Quantity()).approximate();
  double load = peak.at_quantile / (demand.per_replica * stretch);
  if (kube::is_own(kube::kPredictedLoad, metric.id, spec.target)) {
    load = target > 0 ? load * 100 / target : 0;
  } else if (has_value_target(metric)) {
    // This count is a multiple of the present one, so a standing safety margin would compound without end.
    load = peak.median > stretch * stretch * std::max(demand.total, target) ? peak.median / demand.per_replica
                                                                            : 0;
  }
  return ceiling_count(load - kNegligibleLoad);
}

Result<double> value_of(const kube::MetricSpec& metric, const Tuning& tuning, const Prediction& prediction,
                        const std::vector<kube::PodPtr>& pods) {
  if (metric.id.name == kube::kPredictedLoad) {
    if (!has_value_target(metric)) return fail("it is a percentage already, so its target needs type Value");
    return predicted_load(prediction.of("cpu"), tuning, pods);
  }
  if (has_value_target(metric))
    return fail("it counts replicas, so its target needs type AverageValue, and 1");
  return predicted_replicas(prediction, tuning);
}

}  // namespace

Result<double> predicted_load(const DemandForecast* cpu, const Tuning& tuning,
                              const std::vector<kube::PodPtr>& pods) {
  const kube::Pod* newest = nullptr;
  double ready = 0;
  for (const kube::PodPtr& pod : pods) {
    if (!pod->serving()) continue;
    ready += 1;
    if (newest == nullptr || pod->meta.created > newest->meta.created) newest = pod.get();
  }
  const Sum milli_cores = newest == nullptr ? 0 : request_of(*newest, {.name = "cpu"}).value_or(0);
  if (cpu == nullptr || milli_cores <= 0)
    return fail("it needs a ready pod that has a CPU request and a CPU sample");
  const double peak = tuning.lets_forecasts_act() && cpu->reliable() ? cpu->peak.at_quantile : 0;
  return 100 * std::max(cpu->present, peak) / (ready * (static_cast<double>(milli_cores) / 1000));
}

int32_t predicted_replicas(const Prediction& prediction, const Tuning& tuning) {
  const DemandForecast* leading = tuning.lets_forecasts_act() ? prediction.leading() : nullptr;
  return std::max(leading == nullptr ? 0 : leading->replicas,
                  prediction.scheduled ? prediction.scheduled->replicas : 0);
}

bool wants_forecasts(const kube::AutoscalerSpec& spec, const Tuning& tuning) {
  return tuning.asks_for_forecasts() || kube::asks_for(kube::kPredictedLoad, spec) ||
         kube::asks_for(kube::kPredictedReplicas, spec);
}

std::vector<kube::MetricSpec> metrics_to_read(const kube::AutoscalerSpec& spec) {
  std::vector<kube::MetricSpec> metrics = spec.metrics;
  for (kube::MetricSpec& metric : metrics) {
    if (kube::is_own(kube::kPredictedLoad, metric.id, spec.target)) metric = kWholeCpuRequest;
    if (kube::is_own(kube::kPredictedReplicas, metric.id, spec.target))
      metric.id.selector_error = kNothingToForecast;
  }
  return metrics;
}

void answer_from_forecasts(const kube::AutoscalerSpec& spec, const Tuning& tuning,
                           const Prediction& prediction, const std::vector<kube::PodPtr>& pods,
                           std::vector<Result<Reading>>& readings) {
  for (size_t i = 0; i < readings.size(); ++i) {
    const kube::MetricId& id = spec.metrics[i].id;
    const bool answerable = readings[i] ? kube::is_own(kube::kPredictedLoad, id, spec.target)
                                        : kube::is_own(kube::kPredictedReplicas, id, spec.target) &&
                                              (!prediction.forecasts.empty() || prediction.scheduled);
    if (!answerable) continue;
    readings[i] = value_of(spec.metrics[i], tuning, prediction, pods).map([&](double value) {
      Reading reading{.series = {saturate<int64_t>(static_cast<Sum>(value * 1000))}};
      for (const kube::PodPtr& pod : pods) reading.pods.push_back({pod});
      return reading;
    });
  }
}

std::vector<std::string> DemandForecaster::restore(const kube::LoadHistory& saved) {
  if (!saved.damage.empty()) return {saved.damage};
  std::vector<std::string> damage;
  for (const auto& [name, bytes] : saved.series) {
    const Result<Series> past = forecast::decode(bytes);
    if (past) tracks_[name].predictor.fill_from(*past);
    if (!past) damage.push_back(fmt::format("{}: {}", name, past.error().message));
  }
  startups_ = saved.startups;
  std::erase_if(startups_, [](Duration startup) { return startup < 0s || startup > kLongestStartup; });
  return damage;
}

kube::LoadHistory DemandForecaster::save(Time now) const {
  std::vector<const std::pair<const std::string, Track>*> in_use;
  for (const auto& entry : tracks_) {
    const bool recent = entry.second.predictor.last().value_or(Point{}).time > now - kUnusedSeriesKeptFor;
    const bool unused = !recent && entry.second.idle_syncs >= kFewestIdleSyncs;
    if (!unused && in_use.size() < kMostSeries) in_use.push_back(&entry);
  }
  kube::LoadHistory history{.saved = now, .startups = startups_};
  for (const auto* entry : in_use) {
    const size_t share = forecast::Predictor::kLargestSave / in_use.size();
    if (entry->first.size() < share / 2)
      history.series[entry->first] = entry->second.predictor.save(share - entry->first.size());
  }
  return history;
}

bool DemandForecaster::adopt(const std::string& series, const Series& past) {
  Track& track = tracks_[series];
  forecast::Predictor longer(track.zone);
  longer.observe(past);
  if (longer.span() <= track.predictor.span() + 1h) return false;
  longer.fill_from(forecast::decode(track.predictor.save()).value_or(Series()));
  track.predictor = std::move(longer);
  return true;
}

void DemandForecaster::observe_pods(const std::vector<kube::PodPtr>& pods, Time now) {
  departed_pods_.record(pods, now);
  const Time latest = now + kClockTolerance;
  if (newest_ready_ > latest) newest_ready_ = now;
  const Time seen_until = newest_ready_;
  for (const kube::PodPtr& pod : pods) {
    if (!pod->serving() || pod->ready_changed <= seen_until || pod->ready_changed > latest) continue;
    newest_ready_ = std::max(newest_ready_, pod->ready_changed);
    const Duration startup = pod->ready_changed - pod->meta.created;
    if (startup >= 0s && startup <= kLongestStartup) startups_.push_back(startup);
  }
  if (startups_.size() > kStartupsKept) startups_.erase(startups_.begin(), startups_.end() - kStartupsKept);
}

Duration DemandForecaster::lead_time(const kube::AutoscalerSpec& spec, const Tuning& tuning,
                                     const Settings& settings) const {
  if (tuning.lead_time) return *tuning.lead_time;
  Duration startup = kUnknownStartup;
  if (!startups_.empty()) {
    std::vector<Duration> sorted = startups_;
    std::ranges::sort(sorted);
    startup =
        sorted[(sorted.size() - 1) * 4 / 5];  // Most starts, but not the one that waited for a new node.
  }
  return startup + up_window(spec) + settings.sync_period + kMetricAge;
}

DemandForecast DemandForecaster::learn(const std::string& series, const Demand& demand, const Tuning& tuning,
                                       const Settings& settings, Duration lead, Time now) {
  Track& track = tracks_[series];
  if (std::exchange(track.zone, tuning.zone) != tuning.zone) track.predictor.set_zone(tuning.zone);
  track.idle_syncs = 0;
  track.predictor.follow_clock(now);
  // Usage at the limit is only a lower bound, and must not talk the forecast down to what we had room for.
  // Guessing at more than was forecast would be a jump that the predictor extrapolates.
  track.predictor.observe({now, demand.throttled ? std::max(demand.total, track.expected) : demand.total});
  const bool may_queue = settings.fits_on_worker && track.predictor.span() >= kQuicklyFitted;
  if (may_queue &&
      track.predictor.is_fitted(lead, tuning.quantile, kExpiredFitServes + settings.sync_period)) {
    track.pending_since.reset();
  } else if (may_queue && std::chrono::abs(now - track.pending_since.value_or(now)) < kLongestPending) {
    track.pending_since = track.pending_since.value_or(now);
    const Duration span = track.predictor.span();
    return {.series = series,
            .present = demand.total,
            .peak = {demand.total, demand.total},
            .reliability = {.history = span, .history_needed = span},
            .pending = true};
  } else {
    track.predictor.fit_if_due(lead, tuning.quantile);
  }
  const forecast::Peak peak =
      track.predictor.last() ? track.predictor.fitted_peak(lead, tuning.quantile) : forecast::Peak{};
  if (!demand.throttled && !peak.rests_on_outlier) track.expected = peak.median;
  return {series, demand.total, peak, track.predictor.fitted_reliability()};
}

void DemandForecaster::queue_due_fits(FitQueue& queue, Duration lead, double quantile) {
  for (auto& entry : tracks_) {
    Track* const track = &entry.second;
    if (track->idle_syncs > 0 || track->fit || track->predictor.is_fitted(lead, quantile)) continue;
    const auto fit = [lead, quantile](forecast::Predictor copy) {
      copy.fit_if_due(lead, quantile);
      return copy;
    };
    const auto take = [track, lead, quantile](const forecast::Predictor& fitted) {
      track->predictor.take_fits(fitted, lead, quantile);
      track->fit.reset();
    };
    track->fit = queue.add([track] { return &track->predictor; }, fit, take);
  }
}

std::vector<DemandForecast> DemandForecaster::forecast(const kube::AutoscalerSpec& spec, const Tuning& tuning,
                                                       const Settings& settings,
                                                       const std::vector<Result<Reading>>& readings, Time now,
                                                       const Foresight& foresight) {
  const Duration lead = lead_time(spec, tuning, settings);
  const bool learns_all = tuning.asks_for_forecasts() || kube::asks_for(kube::kPredictedReplicas, spec);
  for (auto& [name, track] : tracks_) ++track.idle_syncs;
  std::vector<DemandForecast> forecasts;
  for (size_t i = 0; i < readings.size(); ++i) {
    const bool is_load = kube::is_own(kube::kPredictedLoad, spec.metrics[i].id, spec.target);
    if (!readings[i] || (!is_load && !learns_all)) continue;
    const kube::MetricSpec& metric = is_load ? kWholeCpuRequest : spec.metrics[i];
    const std::optional<Demand> demand = measure_demand(metric, *readings[i], departed_pods_);
    if (!demand) continue;
    DemandForecast& next =
        forecasts.emplace_back(learn(series_name(metric), *demand, tuning, settings, lead, now));
    if (const std::optional<double> truth = foresight ? foresight(next.series, now + lead) : std::nullopt) {
      next.peak = {*truth, *truth};
      next.reliability.verdict = forecast::Reliability::Verdict::Good;
    }
    next.replicas = replicas_for(next.peak, *demand, spec, i, tolerance_of(spec, settings));
    next.metric = i;
    next.per_replica = demand->per_replica;
  }
  return forecasts;
}

}  // namespace headroom::hpa
