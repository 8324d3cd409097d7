#pragma once

// forecast/ takes a series and gives a distribution of its future, and knows nothing of Kubernetes. Start
// with `Predictor`, which uses model/ for whole forecasts and peak/ for the peak within a lead time.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/series.h"
#include "base/time/time_zone.h"
#include "forecast/peak/peak_tracker.h"
#include "forecast/tiered_series.h"

namespace headroom::forecast {

struct Band {
  Time time;
  double lower = 0;
  double median = 0;
  double upper = 0;
};

// Whether forecasts can be relied on, judged only by what could be known when each was made.
struct Reliability {
  enum class Verdict : uint8_t { Good, ShortHistory, Poor };

  Verdict verdict = Verdict::ShortHistory;
  Duration history{};             // How much there is.
  Duration history_needed{};      // The least for a verdict other than ShortHistory.
  std::optional<double> error;    // Recent absolute error, as a share of the values.
  std::optional<double> skill;    // That error over the best simple rule's. Below 1 is better.
  std::vector<Duration> seasons;  // The cycles that it has found.
};

// Learns one series as it comes, and forecasts it. It reads no clock, and is deterministic.
class Predictor {
 public:
  explicit Predictor(TimeZone zone = {}) : zone_(std::move(zone)) {}

  // A point that is not later than the last, or not finite, is ignored.
  void observe(Point point) { history_.add(point); }
  void observe(const Series& series);

  // Call it before `observe` where times come from a clock that may be wrong. Points after `now` are set
  // aside: they are saved but not used, and come back if the clock jumps forward past them.
  void follow_clock(Time now);

  // Takes the points of `past` from before and after its own, and from its long gaps.
  void fill_from(const Series& past);

  void set_zone(TimeZone zone);
  std::optional<Point> last() const { return history_.last(); }
  Duration span() const { return history_.span(); }

  // This and `peak` refit when that is due, so they are not const. Between fits they take microseconds.
  Reliability reliability();

  // `count` rows, `step` apart, after the last point. `interval` is the share of values that the band should
  // hold. Each call is a whole fit. No rows if there is no point.
  std::vector<Band> forecast(Duration step, size_t count, double interval) const;

  // From the last point on. Nothing if there is no point.
  std::optional<Peak> peak(Duration lead, double quantile);

  // To fit elsewhere: copy the predictor, call `fit_if_due` on the copy, and give that to `take_fits`, which
  // ignores it if the history has been rebuilt meanwhile. `grace` is how long ago a fit may have expired.
  bool is_fitted(Duration lead, double quantile, Duration grace = {}) const;
  void fit_if_due(Duration lead, double quantile);
  void take_fits(const Predictor& fitted, Duration lead, double quantile);

  // These never fit. The second needs `is_fitted`, with any grace.
  Reliability fitted_reliability() const;
  Peak fitted_peak(Duration lead, double quantile) { return tracker_for(lead, quantile).peak(history_); }

  // The predictor's history as bytes, with a version, in at most `most_bytes`.
  static constexpr size_t kLargestSave = size_t{20} * 1024;
  std::string save(size_t most_bytes = kLargestSave) const;
  static Result<Predictor> restore(std::string_view saved, TimeZone zone = {});

 private:
  void start_from(const Series& series);
  void drop_fits();
  const PeakTracker* find_tracker(Duration lead, double quantile) const;
  PeakTracker& tracker_for(Duration lead, double quantile);

  TimeZone zone_;
  TieredSeries history_;
  Reliability reliability_;
  Time reliability_expires_ = Time::min();
  std::vector<PeakTracker> peaks_;
  std::shared_ptr<const int> lineage_ = std::make_shared<int>();  // Shared by copies whose fits suit it.
  Series aside_;                                                  // Points that do not fit the clock.
  std::optional<Time> jumped_;                                    // When that was found.
};

}  // namespace headroom::forecast
