#include "forecast/peak/peak_tracker.h"

#include <Eigen/Cholesky>

#include "forecast/grid.h"
#include "forecast/model/cycle.h"
#include "forecast/outliers.h"

namespace headroom::forecast {
namespace {

constexpr int kNearby = 10;  // Cells.
constexpr int kMostStepsInLead = 20;
constexpr int kRecentCells = 60;
constexpr int kCellsOfCycleCheck = 150;  // Two turns of an hourly job.
constexpr int kFewestPeaks = 20;
constexpr double kMostCases = 2500;
constexpr int kChecksPerLead = 6;
constexpr Duration kLongestFit = 6h;

// For each cell, the highest known value from `from` to `to` cells after it.
Values highest_within(const Values& values, int from, int to) {
  constexpr float kNone = -std::numeric_limits<float>::infinity();
  const int size = size_of(values);
  Values highest(size, kNone);
  for (int shift = from; shift <= to; ++shift) {
    for (int i = std::max(0, -shift); i < std::min(size, size - shift); ++i)
      highest[i] = std::max(highest[i], values[i + shift]);
  }
  std::ranges::replace(highest, kNone, kUnknown);
  return highest;
}

// Gathers `read(then)` for the cells in phase with `cell`, back from `latest`.
SmallSample over_turns(int cell, int latest, int period, int turns, auto read) {
  SmallSample values;
  int then = cell - round_up(cell - latest, period);
  for (int turn = 0; turn < turns && then >= 0; ++turn, then -= period) values.add(read(then));
  return values;
}

// The highest may have been a one-off.
float second_highest(const SmallSample& values) {
  return values.count() < 2 ? kUnknown : values.ranked(values.count() - 2);
}

// What one stretch of time held on earlier days, weeks and cycles. A rise is the stretch's peak less the
// value at its start. Any may be unknown.
struct PastWindow {
  float usual_peak = kUnknown;
  float high_peak_nearby = kUnknown;  // Allows for an event that comes a little early or late.
  float high_cycle_peak = kUnknown;
  float usual_rise = kUnknown;
  float high_rise = kUnknown;
  float weekday_rise = kUnknown;
  float cycle_rise = kUnknown;
};

// Looks up past windows for stretches of `lead` cells. The grid must outlive it.
class PastWindows {
 public:
  PastWindows(const Grid& grid, int lead)
      : values_(grid.values),
        day_(grid.cells(kDay)),
        lead_(lead),
        cycle_(find_cycle(grid)),
        peaks_(highest_within(grid.values, 1, lead)),
        peaks_nearby_(highest_within(grid.values, -kNearby, lead + kNearby)) {}

  float peak_after(int cell) const { return peaks_[cell]; }

  // For the stretch after `cell`, from the cells up to `known_until` alone.
  PastWindow after(int cell, int known_until) const {
    const auto peak = [&](int then) { return peaks_[then]; };
    const auto peak_nearby = [&](int then) { return peaks_nearby_[then]; };
    const auto rise = [&](int then) { return peaks_[then] - values_[then]; };
    const int latest = known_until - lead_;

    const SmallSample rises = over_turns(cell, latest, day_, 7, rise);
    const SmallSample weekday_rises = over_turns(cell, latest, 7 * day_, 3, rise);
    PastWindow past_window{
        .usual_peak = over_turns(cell, latest, day_, 7, peak).midmean_or_least(),
        .high_peak_nearby = second_highest(over_turns(cell, latest - kNearby, day_, 7, peak_nearby)),
        .usual_rise = rises.midmean_or_least(),
        .high_rise = second_highest(rises),
    };
    past_window.weekday_rise = weekday_rises.count() < 2 ? past_window.usual_rise
                                                         : weekday_rises.median_near(past_window.usual_rise);
    if (cycle_) {
      past_window.high_cycle_peak = second_highest(over_turns(cell, latest, *cycle_, 7, peak));
      past_window.cycle_rise = over_turns(cell, latest, *cycle_, 7, rise).midmean_or_least();
    }
    return past_window;
  }

 private:
  std::span<const float> values_;
  int day_;
  int lead_;
  std::optional<int> cycle_;
  Values peaks_;
  Values peaks_nearby_;
};

// The cells just before one cell, as they stand against its value.
struct Window {
  float mean = 0;
  float highest = 0;
  float movement = 0;
};

Window window_before(const Values& values, int cell, int length) {
  Window window;
  float later = 0;
  int count = 0;
  for (int then = cell - 1; then >= std::max(0, cell - length); --then) {
    const float value = values[then] - values[cell];
    if (!known(value)) continue;
    window.mean += value;
    window.highest = std::max(window.highest, value);
    window.movement += std::abs(value - later);
    later = value;
    ++count;
  }
  const auto divisor = static_cast<float>(std::max(count, 1));
  return {window.mean / divisor, window.highest, window.movement / divisor};
}

// What may explain the rise from a cell's value. All are in the series' unit, so a fit holds at any scale.
auto inputs_at(const Values& values, int cell, const PastWindow& before, float usual_size) {
  const float now = values[cell];
  const Window latest = window_before(values, cell, 1);
  const Window near = window_before(values, cell, 5);
  const Window middle = window_before(values, cell, 15);
  const Window far = window_before(values, cell, kRecentCells);
  const auto above_now = [&](float level) { return std::max(0.0F, known_or(level - now, 0)); };
  return std::array{usual_size,
                    std::abs(now),
                    latest.mean,
                    latest.movement,
                    near.mean,
                    near.movement,
                    middle.mean,
                    middle.highest,
                    middle.movement,
                    far.mean,
                    far.highest,
                    far.movement,
                    above_now(before.usual_peak),
                    above_now(before.high_peak_nearby),
                    above_now(before.high_cycle_peak),
                    known_or(before.usual_rise, 0),
                    known_or(before.high_rise, 0),
                    known_or(before.weekday_rise, 0),
                    known_or(before.cycle_rise, 0)};
}

// A fit would repeat its cycle for as long as it lasts, even one that has stopped. So once the same peak has
// been due before, no more is expected of the cycle than has come since. `so_far` is from the fit to now.
PastWindow with_cycle_checked(std::span<const PastWindow> so_far, const TieredSeries& history,
                              Duration step) {
  PastWindow present = so_far.back();
  const auto lately = so_far.last(std::min<size_t>(so_far.size(), kCellsOfCycleCheck));
  if (size_of(lately) <= kCellsOfCycleCheck / 2) return present;
  const auto was_due = [&](const PastWindow& then) {
    return then.high_cycle_peak >= present.high_cycle_peak;
  };
  if (std::ranges::none_of(lately.first(lately.size() - (kCellsOfCycleCheck / 2)), was_due)) return present;
  const auto [lowest, highest] =
      std::ranges::minmax(history.recent(step * (size_of(lately) - 1)), {}, &Point::value);
  present.high_cycle_peak = std::min(present.high_cycle_peak, static_cast<float>(highest.value));
  const auto swing = static_cast<float>(highest.value - lowest.value);
  present.cycle_rise = std::clamp(present.cycle_rise, -swing, swing);
  return present;
}

// Coefficients whose product with a case's inputs is at least its outcome in that share of the cases. They
// are shrunk towards zero, so inputs that repeat each other, or never vary, do no harm.
// Reweighted least squares: a squared miss, divided by the size that it had in the last pass, is an absolute
// one.
Values fit_quantile(const TrainingSet& cases, double quantile) {
  using Eigen::ArrayXf;
  using Eigen::MatrixXf;
  using Eigen::VectorXf;
  constexpr int kPasses = 10;
  constexpr float kLeastFloor = 0.05F;
  constexpr float kSlopeRidge = 0.001F;
  const Eigen::Map<const MatrixXf> inputs(cases.inputs.data(), cases.width, cases.count());
  const Eigen::Map<const ArrayXf> outcomes(cases.outcomes.data(), cases.count());
  const Eigen::Map<const ArrayXf> weights(cases.weights.data(), cases.count());

  Values coefficients(cases.width);
  const float size = outcomes.abs().mean();
  if (size == 0) return coefficients;
  Eigen::Map<VectorXf> solution(coefficients.data(), cases.width);
  const ArrayXf cost_if_above = weights * static_cast<float>(quantile);
  MatrixXf scaled(cases.width, cases.count());
  for (int pass = 0; pass < kPasses; ++pass) {
    const ArrayXf misses = outcomes - (inputs.transpose() * solution).array();
    // Small misses count as this large, and less so with each pass, or the first near hits would pin the fit.
    const float floor = size * std::max(kLeastFloor, std::ldexp(1.0F, -pass));
    const ArrayXf pull =
        (misses > 0).select(cost_if_above, weights - cost_if_above) / misses.abs().max(floor);
    scaled = inputs * pull.sqrt().matrix().asDiagonal();
    MatrixXf products = MatrixXf::Zero(cases.width, cases.width);
    products.selfadjointView<Eigen::Lower>().rankUpdate(scaled);
    products.diagonal().array() = (products.diagonal().array() * (1 + kSlopeRidge)) + size;
    solution = products.ldlt().solve(inputs * (pull * outcomes).matrix());
  }
  return coefficients;
}

// A step up for each miss and down for each hit, which balance at the quantile.
void correct(double& correction, bool exceeded, double quantile) {
  constexpr double kStep = 0.03;
  correction = std::clamp(correction + (kStep * (exceeded ? quantile : quantile - 1)), -0.5, 3.0);
}

}  // namespace

// The highest value within one lead time, by quantile regression on how the series moves now and on what it
// did at this time before. It is small, and answers for each new point without a fit.
class PeakModel {
 public:
  struct Estimate {
    double median = 0;
    double at_quantile = 0;
    double movement = 0;  // The mean size of recent changes.
    bool rests_on_outlier = false;
  };

  // The history must not be empty. The fit serves for `lifetime` after its last point.
  PeakModel(const TieredSeries& history, const TimeZone& zone, Duration lead, double quantile,
            Duration lifetime)
      : step_(step_for(lead / kMostStepsInLead)) {
    Series series = history.recent((3 * kWeek) + kDay);
    outlier_threshold_ = outlier_threshold(series);
    series = without_outliers(std::move(series), outlier_threshold_);
    fitted_ = series.back().time;
    const Grid grid(series, step_, zone);
    const int lead_cells = grid.cells(lead);
    const PastWindows past_windows(grid, lead_cells);
    past_windows_.reserve((lifetime / step_) + 1);
    for (Duration ahead{}; ahead <= lifetime; ahead += step_) {
      const auto cell = static_cast<int>(std::lround(grid.position(fitted_ + ahead)));
      past_windows_.push_back(past_windows.after(std::max(cell, grid.last()), grid.last()));
    }

    // Averaged history has lost its short peaks, so only a long lead learns from it.
    const Duration useful = std::max(std::min(history.detailed_span(), kWeek), 100 * lead);
    const int first = std::max(0, grid.last() - grid.cells(useful));
    const double stride = std::max(1.0, (grid.last() - first) / kMostCases);
    usual_size_ = std::abs(RangeMeans(grid.values).between(first, grid.last()));
    TrainingSet cases;
    for (int turn = 0; first + (turn * stride) <= grid.last() - lead_cells; ++turn) {
      const int cell = first + static_cast<int>(turn * stride);
      const float rise = past_windows.peak_after(cell) - grid.values[cell];
      if (known(rise))
        cases.add(inputs_at(grid.values, cell, past_windows.after(cell, cell), usual_size_), rise, 1);
    }
    if (cases.count() < kFewestPeaks) return;
    median_ = fit_quantile(cases, 0.5);
    at_quantile_ = fit_quantile(cases, quantile);
  }

  // The history must be the fitted one, with any later points.
  Estimate estimate(const TieredSeries& history) const {
    Series series = history.recent(step_ * kRecentCells);
    std::optional<double> threshold = outlier_threshold_;
    const auto is_outlier = [&](const Point& point) {
      return threshold && std::abs(point.value) > *threshold;
    };
    if (std::ranges::any_of(series, is_outlier)) threshold = std::max(threshold, outlier_threshold(series));
    // While it goes on, it may be the start of a real surge.
    const bool rests_on_outlier = is_outlier(series.back());
    if (!rests_on_outlier) series = without_outliers(std::move(series), threshold);
    const Grid grid(series, step_);
    const auto age =
        std::min<size_t>((series.back().time - fitted_ + step_ / 2) / step_, past_windows_.size() - 1);
    const PastWindow before = with_cycle_checked(std::span(past_windows_).first(age + 1), history, step_);
    const auto inputs = inputs_at(grid.values, grid.last(), before, usual_size_);
    const double now = grid.values.back();
    return {now + dot(median_, inputs), now + dot(at_quantile_, inputs),
            window_before(grid.values, grid.last(), 15).movement, rests_on_outlier};
  }

 private:
  Duration step_;
  Time fitted_;
  std::optional<double> outlier_threshold_;
  std::vector<PastWindow> past_windows_;  // For each step of the lifetime.
  float usual_size_ = 0;
  Values median_;  // Coefficients. With too little history there are none, and the estimate is the present.
  Values at_quantile_;
};

void PeakTracker::check_answers(const TieredSeries& history) {
  const Time now = history.last().value_or(Point{}).time;
  for (; !unchecked_.empty() && unchecked_.front().time + lead_ <= now;
       unchecked_.erase(unchecked_.begin())) {
    const Answer& answer = unchecked_.front();
    double highest = std::numeric_limits<double>::lowest();
    for (const Point& point : history.recent(now - answer.time)) {
      if (point.time <= answer.time + lead_) highest = std::max(highest, point.value);
    }
    // History is in single precision, so its rounding is no miss.
    highest -= 1e-6 * std::abs(highest);
    correct(corrections_.median, highest > answer.peak.median, 0.5);
    correct(corrections_.at_quantile, highest > answer.peak.at_quantile, quantile_);
  }
}

void PeakTracker::fit_if_due(const TieredSeries& history, const TimeZone& zone) {
  const Time now = history.last().value_or(Point{}).time;
  if (is_fitted_for(now)) return;
  const Duration lifetime = lifetime_of_fit(history, kLongestFit);
  model_ = std::make_shared<const PeakModel>(history, zone, lead_, quantile_, lifetime);
  model_expires_ = now + lifetime;
}

void PeakTracker::take_fit(const PeakTracker& fitted) {
  model_ = fitted.model_;
  model_expires_ = fitted.model_expires_;
}

Peak PeakTracker::peak(const TieredSeries& history) {
  const Point last = history.last().value_or(Point{});
  const PeakModel::Estimate estimate = model_->estimate(history);
  check_answers(history);

  const double uncertainty = std::abs(estimate.at_quantile - estimate.median) + estimate.movement;
  Peak peak{std::max(last.value, estimate.median + (corrections_.median * uncertainty)),
            std::max(last.value, estimate.at_quantile + (corrections_.at_quantile * uncertainty)),
            estimate.rests_on_outlier};
  peak.at_quantile =
      quantile_ < 0.5 ? std::min(peak.median, peak.at_quantile) : std::max(peak.median, peak.at_quantile);
  if (unchecked_.empty() || last.time >= unchecked_.back().time + lead_ / kChecksPerLead)
    unchecked_.push_back({last.time, peak});
  return peak;
}

}  // namespace headroom::forecast
