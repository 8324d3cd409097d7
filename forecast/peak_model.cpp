#include "forecast/peak_model.h"

#include "forecast/cycle.h"
#include "forecast/quantile_regression.h"

namespace headroom::forecast {
namespace {

constexpr int kRecentCells = 60;
constexpr int kFewestCases = 20;
using Hints = PeakModel::Hints;
using Inputs = std::array<float, 19>;

// For each cell, the highest value from `from` to `to` cells after it.
Values highest_within(const Values& values, int from, int to) {
  Values highest(values.size(), -INFINITY);
  const int size = size_of(values);
  for (int shift = from; shift <= to; ++shift) {
    for (int i = std::max(0, -shift); i < std::min(size, size - shift); ++i)
      highest[i] = std::max(highest[i], values[i + shift]);
  }
  std::ranges::replace(highest, -INFINITY, kUnknown);
  return highest;
}

// What the same stretch of earlier days, weeks and cycles held.
class Precedents {
 public:
  Precedents(const Grid& grid, int lead)
      : values_(grid.values),
        day_(grid.cells(kDay)),
        reach_(lead + 10),
        cycle_(find_cycle(grid)),
        peaks_(highest_within(values_, 1, lead)),
        wide_peaks_(highest_within(values_, -10, reach_)),
        lead_(lead) {}

  float peak_after(int cell) const { return peaks_[cell]; }

  // From the cells up to `known_until` alone.
  Hints at_cell(int cell, int known_until) const {
    Few peaks, wide, rises, week_rises, cycle_peaks, cycle_rises;
    for_turns(cell, known_until - reach_, day_, 7, [&](int then) {
      peaks.add(peaks_[then]);
      wide.add(wide_peaks_[then]);
      rises.add(peaks_[then] - values_[then]);
    });
    for_turns(cell, known_until - lead_, 7 * day_, 3,
              [&](int then) { week_rises.add(peaks_[then] - values_[then]); });
    if (cycle_) {
      for_turns(cell, known_until - lead_, *cycle_, 7, [&](int then) {
        cycle_peaks.add(peaks_[then]);
        cycle_rises.add(peaks_[then] - values_[then]);
      });
    }
    // The second highest, since the highest may have been a one-off.
    const auto high = [](const Few& few) { return few.ranked(few.count() - 2); };
    const float rise = rises.midmean();
    return {peaks.midmean(),      high(wide),
            high(cycle_peaks),    rise,
            high(rises),          week_rises.count() < 2 ? rise : week_rises.median_near(rise),
            cycle_rises.midmean()};
  }

 private:
  static void for_turns(int cell, int latest, int period, int turns, auto visit) {
    int then = cell - ((cell - latest + period - 1) / period * period);
    for (int turn = 0; turn < turns && then >= 0; ++turn, then -= period) visit(then);
  }

  const Values& values_;
  int day_;
  int reach_;
  std::optional<int> cycle_;
  Values peaks_;
  Values wide_peaks_;
  int lead_;
};

// All are in the series' unit, and explain the rise from the present value.
Inputs inputs_at(const Values& values, int cell, const Hints& hints, float unit) {
  const float now = values[cell];
  struct Window {
    float mean, highest, movement;
  };
  float sum = 0, highest = now, movement = 0, later = now;
  int count = 0, back = 1;
  const auto extend_to = [&](int cells) {
    for (; back <= std::min(cells, cell); ++back) {
      const float value = values[cell - back];
      if (!known(value)) continue;
      sum += value - now;
      highest = std::max(highest, value);
      movement += std::abs(value - later);
      later = value;
      ++count;
    }
    const auto divisor = static_cast<float>(std::max(count, 1));
    return Window{sum / divisor, highest - now, movement / divisor};
  };
  const Window latest = extend_to(1);
  const Window near = extend_to(5);
  const Window middle = extend_to(15);
  const Window far = extend_to(kRecentCells);
  const auto above_now = [&](float level) { return std::max(0.0F, known_or(level - now, 0)); };
  return {unit,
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
          above_now(hints[0]),
          above_now(hints[1]),
          above_now(hints[2]),
          known_or(hints[3], 0),
          known_or(hints[4], 0),
          known_or(hints[5], 0),
          known_or(hints[6], 0)};
}

}  // namespace

PeakModel::PeakModel(const History& history, const TimeZone& zone, Duration lead, double quantile,
                     Duration lifetime)
    : step_(step_for(lead / 20)) {
  const Series series = history.recent(3 * kWeek + kDay);
  fitted_ = series.back().time;
  const Grid grid(series, step_, zone);
  const int lead_cells = grid.cells(lead);
  const Precedents precedents(grid, lead_cells);
  for (Duration ahead{}; ahead <= lifetime + step_; ahead += step_)
    hints_.push_back(
        precedents.at_cell(static_cast<int>(std::lround(grid.position(fitted_ + ahead))), grid.last()));

  // Averaged history has lost its peaks, so it teaches nothing about them.
  const int oldest =
      std::min(grid.last(), std::max(grid.cells(std::min(history.detailed_span(), kWeek)), 100 * lead_cells));
  const int first = grid.last() - oldest;
  unit_ = known_or(RangeMeans(grid.values).between(first, grid.last()), 0);
  Cases cases;
  const double stride = std::max(1.0, oldest / double(2500));
  for (double position = first; position <= grid.last() - lead_cells; position += stride) {
    const int cell = static_cast<int>(position);
    const float rise = precedents.peak_after(cell) - grid.values[cell];
    if (known(rise)) cases.add(inputs_at(grid.values, cell, precedents.at_cell(cell, cell), unit_), rise, 1);
  }
  if (cases.count() < kFewestCases) return;
  median_ = fit_quantile(cases, 0.5);
  upper_ = fit_quantile(cases, quantile);
}

Peak PeakModel::predict(const History& history) const {
  const Series series = history.recent(step_ * kRecentCells);
  const Grid grid(series, step_);
  const auto index = std::min<size_t>((series.back().time - fitted_ + step_ / 2) / step_, hints_.size() - 1);
  const Inputs inputs = inputs_at(grid.values, grid.last(), hints_[index], unit_);
  const double now = grid.values.back();
  const double median = std::max(series.back().value, now + dot(median_, inputs));
  return {median, std::max(median, now + dot(upper_, inputs))};
}

}  // namespace headroom::forecast
