#include "forecast/grid.h"

namespace headroom::forecast {
namespace {

constexpr int kMostCells = 30 * 24 * 60;

// A stretch with no points is a gap if it is longer than this, and much longer than the stretch beside it.
constexpr Duration kLongestBridge = 30min;

void bridge(Grid& grid) {
  const int longest = grid.cells(kLongestBridge);
  int previous = -1;
  int previous_stretch = kMostCells;
  for (int cell = 0; cell <= grid.last(); ++cell) {
    if (!grid.observed[cell]) continue;
    const int stretch = cell - previous;
    if (previous >= 0) {
      if (stretch <= std::max(longest, 3 * previous_stretch)) {
        const float slope = (grid.values[cell] - grid.values[previous]) / static_cast<float>(stretch);
        for (int i = 1; i < stretch; ++i)
          grid.values[previous + i] = grid.values[previous] + (slope * static_cast<float>(i));
      }
      previous_stretch = stretch;
    }
    previous = cell;
  }
}

}  // namespace

Grid::Grid(const Series& series, Duration cell_step, TimeZone local_zone)
    : step(cell_step),
      zone(std::move(local_zone)),
      local_end(series.back().time + zone.offset_at(series.back().time)) {
  // Newest first, so that the later of two passes through a repeated hour is kept.
  const double cells_per_tick = 1.0 / static_cast<double>(step.count());
  values.reserve(std::min<int64_t>(kMostCells, ((series.back().time - series.front().time) / step) + 2));
  int count = 0;
  for (size_t i = series.size(); i-- > 0;) {
    const Duration age = local_end - series[i].time - zone.offset_at(series[i].time);
    const double back = (static_cast<double>(age.count()) * cells_per_tick) + 0.5;
    if (back >= kMostCells) break;
    if (back < last()) continue;
    const auto value = static_cast<float>(series[i].value);
    if (back < size_of(values)) {
      values.back() += (value - values.back()) / static_cast<float>(++count);
      continue;
    }
    values.resize(static_cast<size_t>(back), kUnknown);
    values.push_back(value);
    count = 1;
  }
  std::ranges::reverse(values);
  observed.resize(values.size());
  for (size_t i = 0; i < values.size(); ++i) observed[i] = known(values[i]);
  bridge(*this);
}

int Grid::cells(Duration duration) const {
  return static_cast<int>(
      std::clamp<int64_t>((duration + step / 2) / step, 1, std::numeric_limits<int>::max()));
}

double Grid::position(Time time) const {
  return last() + (to_seconds(time + zone.offset_at(time) - local_end) / to_seconds(step));
}

Duration spacing_of(const Series& series) {
  constexpr int kLatest = 100;
  Values gaps;
  for (int i = std::max(1, size_of(series) - kLatest); i < size_of(series); ++i)
    gaps.push_back(static_cast<float>(to_seconds(series[i].time - series[i - 1].time)));
  return gaps.empty() ? 1min : from_seconds(quantile_of(gaps, 0.49));
}

Duration step_for(Duration spacing) {
  Duration best = 1min;
  for (Duration step = 2min; step <= kDay; step += 1min) {
    if (kDay % step == 0s && std::chrono::abs(step - spacing) < std::chrono::abs(best - spacing)) best = step;
  }
  return best;
}

}  // namespace headroom::forecast
