#include "forecast/predictor.h"

#include "base/time/clock_jumps.h"
#include "forecast/model/model.h"
#include "forecast/outliers.h"
#include "forecast/stored_format.h"

namespace headroom::forecast {
namespace {

constexpr Duration kLeastHistory = 1h;
constexpr int kFewestSteps = 12;
constexpr Duration kScoredLead = 10min;
constexpr double kPoorSkill = 2;
constexpr double kPoorError = 1;  // Forecasting zero would do as well.
constexpr size_t kMostPeakTrackers = 2;
constexpr Duration kLongestGap = 32 * kDay;  // No fit looks back so far, on a series that a clock feeds.
constexpr Duration kShortestGap = 5min;
constexpr Duration kGapWorthFilling = 30min;  // The oldest points are a quarter of an hour apart.

Reliability assess(const TieredSeries& history, const TimeZone& zone) {
  const Series series = without_outliers(history.all());
  Reliability reliability{.history_needed =
                              std::max(kLeastHistory, kFewestSteps * step_for(spacing_of(series)))};
  const Model model(series, zone);
  const auto score = model.score(kScoredLead);
  if (!score) return reliability;
  // Below a thousandth of the values, an error is as good as none.
  const double negligible = (score->size / 1000) + std::numeric_limits<double>::min();
  reliability.error = score->error / std::max(score->size, negligible);
  reliability.skill = (score->error + negligible) / (score->best_rule_error + negligible);
  reliability.seasons = model.seasons();
  // On a load that repeats exactly, a simple rule is perfect, and being many times worse than that is
  // harmless.
  constexpr double kHarmlessError = 0.1;
  const bool poor = reliability.error > (reliability.skill > kPoorSkill ? kHarmlessError : kPoorError);
  reliability.verdict = poor ? Reliability::Verdict::Poor : Reliability::Verdict::Good;
  return reliability;
}

Series newest_within(const Series& series, size_t most_bytes) {
  return {series.end() - std::ssize(decode(encode(series, most_bytes)).value_or(Series())), series.end()};
}

// A learned lead time moves a little with every pod, which is not worth a fit.
std::pair<Duration, double> rounded_question(Duration lead, double quantile) {
  return {std::chrono::ceil<std::chrono::minutes>(std::clamp<Duration>(lead, 1min, kWeek)),
          std::clamp(quantile, 0.001, 0.999)};
}

}  // namespace

void Predictor::start_from(const Series& series) {
  history_ = {};
  observe(series);
  drop_fits();
}

void Predictor::drop_fits() {
  reliability_expires_ = Time::min();
  peaks_.clear();
  lineage_ = std::make_shared<int>();
}

void Predictor::observe(const Series& series) {
  for (const Point& point : series) observe(point);
}

void Predictor::follow_clock(Time now) {
  const Time before = last().value_or(Point{}).time;
  const Duration gap = now - before;
  const bool jumped = gap < -kClockTolerance || gap > kLongestGap;
  const auto was_passed = [&](const Point& point) { return point.time > before && point.time < now; };
  if (jumped || (gap > kShortestGap && std::ranges::any_of(aside_, was_passed))) {
    Series used = history_.all();
    set_aside(used, aside_, &Point::time, now - kLongestGap, now - 1s, SIZE_MAX);
    start_from(used);
  }
  if (jumped) jumped_ = now;
  if (aside_.empty()) return;
  // What was really seen takes the place of what a wrong clock put at that time.
  std::erase_if(aside_,
                [&](const Point& point) { return point.time >= now - kShortestGap && point.time <= now; });
  jumped_ = jumped_.value_or(now);
  if (now - *jumped_ <= kKeptAsideFor) return;
  aside_ = Series();
  jumped_.reset();
}

void Predictor::fill_from(const Series& past) {
  const Series own = joined_by_time(history_.all(), aside_, &Point::time);
  Series lacking;
  std::ranges::copy_if(past, std::back_inserter(lacking), [&](const Point& point) {
    const auto next = std::ranges::upper_bound(own, point.time, {}, &Point::time);
    return next == own.begin() || next == own.end() || next->time - std::prev(next)->time > kGapWorthFilling;
  });
  if (lacking.empty()) return;
  Series all = joined_by_time(own, lacking, &Point::time);
  start_from(all);
  // What the history has dropped for its age is kept, since the last point's time may be the wrong one.
  all.erase(std::ranges::lower_bound(all, all.back().time - TieredSeries::kOldest, {}, &Point::time),
            all.end());
  aside_ = Series(all.begin(), all.end());
}

void Predictor::set_zone(TimeZone zone) {
  if (zone == zone_) return;
  zone_ = std::move(zone);
  drop_fits();
}

Reliability Predictor::reliability() {
  const std::optional<Point> point = last();
  if (!point) return {.history_needed = kLeastHistory};
  if (point->time >= reliability_expires_) {
    reliability_ = assess(history_, zone_);
    const bool good = reliability_.verdict == Reliability::Verdict::Good;
    reliability_expires_ = point->time + lifetime_of_fit(history_, good ? 12h : 2h);
  }
  return fitted_reliability();
}

Reliability Predictor::fitted_reliability() const {
  Reliability reliability = reliability_;
  reliability.history = history_.span();
  if (reliability.history < reliability.history_needed)
    reliability.verdict = Reliability::Verdict::ShortHistory;
  return reliability;
}

std::vector<Band> Predictor::forecast(Duration step, size_t count, double interval) const {
  if (!last() || step <= 0s) return {};
  return Model(without_outliers(history_.all()), zone_).forecast(step, count, std::clamp(interval, 0.0, 1.0));
}

std::optional<Peak> Predictor::peak(Duration lead, double quantile) {
  if (!last()) return std::nullopt;
  tracker_for(lead, quantile).fit_if_due(history_, zone_);
  return fitted_peak(lead, quantile);
}

const PeakTracker* Predictor::find_tracker(Duration lead, double quantile) const {
  const std::pair<Duration, double> asked = rounded_question(lead, quantile);
  const auto found = std::ranges::find_if(
      peaks_, [&](const PeakTracker& t) { return t.answers(asked.first, asked.second); });
  return found == peaks_.end() ? nullptr : &*found;
}

PeakTracker& Predictor::tracker_for(Duration lead, double quantile) {
  if (const PeakTracker* found = find_tracker(lead, quantile)) return peaks_[found - peaks_.data()];
  if (peaks_.size() == kMostPeakTrackers) peaks_.erase(peaks_.begin());
  const std::pair<Duration, double> asked = rounded_question(lead, quantile);
  return peaks_.emplace_back(asked.first, asked.second);
}

bool Predictor::is_fitted(Duration lead, double quantile, Duration grace) const {
  const PeakTracker* tracker = find_tracker(lead, quantile);
  const Time time = last().value_or(Point{}).time - grace;
  return tracker != nullptr && tracker->is_fitted_for(time) && time < reliability_expires_;
}

void Predictor::fit_if_due(Duration lead, double quantile) {
  if (!last()) return;
  tracker_for(lead, quantile).fit_if_due(history_, zone_);
  reliability();
}

void Predictor::take_fits(const Predictor& fitted, Duration lead, double quantile) {
  const PeakTracker* tracker = fitted.find_tracker(lead, quantile);
  if (fitted.lineage_ != lineage_ || tracker == nullptr) return;
  tracker_for(lead, quantile).take_fit(*tracker);
  reliability_ = fitted.reliability_;
  reliability_expires_ = fitted.reliability_expires_;
}

std::string Predictor::save(size_t most_bytes) const {
  const Series used = history_.all();
  if (aside_.empty()) return encode(used, most_bytes);
  // Either may be the true past, so each has half of the room, and whatever the other leaves.
  const Series kept = newest_within(used, most_bytes - encode(aside_, most_bytes / 2).size());
  const Series aside = newest_within(aside_, most_bytes - encode(kept, most_bytes).size());
  return encode(joined_by_time(kept, aside, &Point::time), most_bytes);
}

Result<Predictor> Predictor::restore(std::string_view saved, TimeZone zone) {
  const auto series = decode(saved);
  if (!series) return fail(series.error());
  Predictor predictor(std::move(zone));
  predictor.fill_from(*series);
  return predictor;
}

}  // namespace headroom::forecast
