#include "forecast/model/experts.h"

namespace headroom::forecast {
namespace {

// Calls `summary(turns, cell)` with each cell's values in the turns before it.
SeasonalProfile over_turns(const Values& values, int period, int turns, auto summary) {
  SeasonalProfile profile{period, period, Values(values.size() + period, kUnknown)};
  for (int cell = period; cell < size_of(profile.values); ++cell) {
    SmallSample earlier;
    for (int i = cell - period; i >= std::max(0, cell - (turns * period)); i -= period)
      earlier.add(values[i]);
    profile.values[cell] = summary(earlier, cell);
  }
  return profile;
}

SeasonalProfile smoothed(SeasonalProfile profile, int radius) {
  const RangeMeans means(profile.values);
  for (int cell = 0; cell < size_of(profile.values); ++cell) {
    if (known(profile.values[cell])) profile.values[cell] = means.between(cell - radius, cell + radius);
  }
  profile.notice -= radius;
  return profile;
}

float midmean(const SmallSample& turns, int /*cell*/) {
  return turns.midmean_or_least();
}

// What the cycle adds to the daily shape.
SeasonalProfile cycle_beside(const Grid& grid, const SeasonalProfile& day, int period) {
  Values rest(grid.values.size());
  for (int cell = 0; cell <= grid.last(); ++cell) rest[cell] = grid.values[cell] - day.values[cell];
  const RangeMeans means(rest);
  for (int cell = 0; cell <= grid.last(); ++cell) rest[cell] -= means.between(cell - period + 1, cell);
  return over_turns(rest, period, 12, midmean);
}

constexpr int kProbes = 13;  // A window's level is judged from this many of its cells.
constexpr float kLargestRatio = 3;

struct Pairing {
  Experts::Shape shape;
  Experts::Window window;
};

// Every pairing of shape and window would be twice as slow, and no more accurate.
using enum Experts::Shape;
using enum Experts::Window;
constexpr auto kBare = std::to_array({SmoothDay, RecentDay, Week, Cycle, DayAndCycle});
constexpr auto kShifted = std::to_array<Pairing>({
    {SmoothDay, Last},   {SmoothDay, Minutes}, {SmoothDay, Quarter},   {SmoothDay, Hour},
    {SmoothDay, Hours},  {SmoothDay, Day},     {SharpDay, Last},       {SharpDay, Quarter},
    {SharpDay, Day},     {RecentDay, Last},    {RecentDay, Hour},      {RecentDay, Day},
    {Week, Last},        {Week, Quarter},      {Week, Hour},           {Week, Day},
    {Cycle, Last},       {Cycle, Hour},        {DayAndCycle, Minutes}, {DayAndCycle, Quarter},
    {DayAndCycle, Hour}, {DayAndCycle, Day},
});
constexpr auto kScaled = std::to_array<Pairing>({{SmoothDay, Last},
                                                 {SmoothDay, Minutes},
                                                 {SmoothDay, Hour},
                                                 {SmoothDay, Day},
                                                 {Week, Minutes},
                                                 {Week, Hour}});

Values sizes_of_changes(const Values& values) {
  Values sizes(values.size(), kUnknown);
  for (size_t i = 1; i < values.size(); ++i) sizes[i] = std::abs(values[i] - values[i - 1]);
  return sizes;
}

}  // namespace

SeasonalProfiles::SeasonalProfiles(const Grid& grid, std::optional<int> cycle_period) {
  const Values& values = grid.values;
  const int day = grid.cells(kDay);
  const auto radius = [&](Duration duration) { return static_cast<int>(duration / grid.step); };

  day_spread = {day, day, Values(values.size() + day, kUnknown)};
  median_day = over_turns(values, day, 7, [&](const SmallSample& days, int cell) {
    if (days.count() > 1)
      day_spread.values[cell] = days.ranked(days.count() * 3 / 4) - days.ranked(days.count() / 4);
    return days.median_near(kUnknown);
  });
  day_spread = smoothed(std::move(day_spread), radius(30min));

  const auto near_median_day = [&](const SmallSample& turns, int cell) {
    return turns.median_near(median_day.seen_from(grid.last(), cell));
  };
  smooth_day = smoothed(over_turns(values, day, 7, midmean), radius(15min));
  recent_day = smoothed(over_turns(values, day, 3, near_median_day), radius(5min));
  // With one week to go by, only a difference that lasted for hours is believed.
  const auto usual_weekday = [&](const SmallSample& weeks, int cell) {
    if (weeks.count() != 1) return near_median_day(weeks, cell);
    SmallSample differences;
    for (int probe = -2; probe <= 2; ++probe) {
      const int shift = probe * radius(45min);
      differences.add(at(values, cell + shift - (7 * day)) - median_day.seen_from(grid.last(), cell + shift));
    }
    return median_day.seen_from(grid.last(), cell) + differences.median();
  };
  week = smoothed(over_turns(values, 7 * day, 4, usual_weekday), radius(5min));
  if (cycle_period) {
    cycle = over_turns(values, *cycle_period, 5, midmean);
    cycle_on_day = cycle_beside(grid, smooth_day, *cycle_period);
  }
}

Experts::Experts(Grid grid, std::optional<int> cycle)
    : grid_(std::move(grid)),
      profiles_(grid_, cycle),
      means_(grid_.values),
      changes_(sizes_of_changes(grid_.values)),
      day_(grid_.cells(kDay)),
      hour_(grid_.cells(1h)) {
  const std::array<Duration, Windows> spans{0s, 3min, 15min, 1h, 5h, kDay};
  for (int i = 0; i < Windows; ++i)
    windows_[i] = std::max(grid_.cells(spans[i]), i == 0 ? 1 : 2 * windows_[i - 1]);
}

std::array<float, Experts::Shapes> Experts::shapes_at(int origin, int target) const {
  const auto seen = [&](const SeasonalProfile& profile) { return profile.seen_from(origin, target); };
  const float day = seen(profiles_.smooth_day);
  return {day,
          seen(profiles_.median_day),
          seen(profiles_.recent_day),
          known_or(seen(profiles_.week), day),
          seen(profiles_.cycle),
          day + known_or(seen(profiles_.cycle_on_day), 0)};
}

void Experts::measure(Origin& origin, int window) const {
  const int length = std::min(windows_[window], origin.cell + 1);
  const int probes = std::min(length, kProbes);
  SmallSample levels;
  std::array<SmallSample, Shapes> offsets;
  std::array<float, Shapes> sums{};
  for (int probe = 0; probe < probes; ++probe) {
    const int then = origin.cell - (probe * length / probes);
    const float value = grid_.values[then];
    if (!known(value)) continue;
    levels.add(value);
    const auto shapes = shapes_at(origin.cell, then);
    for (int shape = 0; shape < Shapes; ++shape) {
      offsets[shape].add(value - shapes[shape]);
      sums[shape] += known_or(shapes[shape], 0);
    }
  }
  origin.levels[window] = levels.midmean();
  for (int shape = 0; shape < Shapes; ++shape) {
    const float offset = offsets[shape].midmean();
    const float size = sums[shape] / static_cast<float>(std::max(1, offsets[shape].count()));
    origin.offsets[shape][window] = offset;
    origin.ratios[shape][window] = size > 0 ? std::clamp(1 + (offset / size), 0.0F, kLargestRatio) : kUnknown;
  }
}

// A median, so that a level shift is not taken for growth.
float Experts::daily_growth_at(int cell) const {
  const auto mean_of_day = [&](int back) {
    return means_.between(cell - ((back + 1) * day_) + 1, cell - (back * day_));
  };
  SmallSample growth;
  for (int back = 0; back < 7 && (back + 2) * day_ <= cell + 1; ++back)
    growth.add(mean_of_day(back) - mean_of_day(back + 1));
  return growth.count() < 3 ? 0 : growth.median();
}

Experts::Origin Experts::origin_at(int cell) const {
  Origin origin{.cell = cell,
                .daily_growth = daily_growth_at(cell),
                .volatility = known_or(changes_.between(cell - windows_[Hour] + 1, cell), 0)};
  for (int window = 0; window < Windows; ++window) measure(origin, window);
  return origin;
}

// Goes on at the pace of the last stretch that is as long as the lead.
float Experts::extrapolate(int origin, int lead) const {
  const int width = std::clamp(lead / 4, 1, origin + 1);
  const int back = std::min(lead, origin - width + 1);
  const float level = means_.between(origin - width + 1, origin);
  const float rise = known_or(level - means_.between(origin - back - width + 1, origin - back), 0);
  const int reach = lead + (width / 2);  // The level is that of the middle of its stretch.
  return level + (rise / static_cast<float>(std::max(back, 1)) * static_cast<float>(reach));
}

void Experts::guess(const Origin& origin, int target, Values& guesses) const {
  const int now = origin.cell;
  const int lead = std::max(1, target - now);
  const auto shapes = shapes_at(now, target);
  const Window longest = origin.since_shift.value_or(Day);

  // A shape that lacks history gives way to a flat line.
  const auto level = [&](Window window) { return origin.levels[std::min(window, longest)]; };
  const auto shifted = [&](Shape shape, Window window) {
    return known_or(shapes[shape] + origin.offsets[shape][std::min(window, longest)], level(window));
  };
  const auto scaled = [&](Shape shape, Window window) {
    return known_or(shapes[shape] * origin.ratios[shape][std::min(window, longest)], shifted(shape, window));
  };
  const auto bare = [&](Shape shape) {
    return origin.since_shift ? shifted(shape, longest) : known_or(shapes[shape], level(Day));
  };
  const auto turn_before = [&](int period) { return at(grid_.values, target - round_up(lead, period)); };

  const float yesterday = known_or(turn_before(day_), level(Last));
  const float whole_days = std::floor(static_cast<float>(lead) / static_cast<float>(day_));
  guesses.assign({yesterday, known_or(turn_before(7 * day_), yesterday), bare(SharpDay), level(Last),
                  means_.between(now - hour_ + 1, now), level(Minutes), level(Quarter), level(Hour),
                  level(Hours), level(Day), origin.since_shift ? level(longest) : extrapolate(now, lead),
                  shifted(SmoothDay, Hours) + (origin.daily_growth * whole_days)});
  // Yesterday, but no further from the usual day than days usually are.
  const float leeway = 3 * known_or(profiles_.day_spread.seen_from(now, target), 0);
  guesses.push_back(bare(SharpDay) + std::clamp(known_or(yesterday - shapes[SharpDay], 0), -leeway, leeway));
  for (const Shape shape : kBare) guesses.push_back(bare(shape));
  for (const auto [shape, window] : kShifted) guesses.push_back(shifted(shape, window));
  for (const auto [shape, window] : kScaled) guesses.push_back(scaled(shape, window));
}

}  // namespace headroom::forecast
