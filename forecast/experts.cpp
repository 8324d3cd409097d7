#include "forecast/experts.h"

namespace headroom::forecast {
namespace {

constexpr int kProbes = 13;  // A window's level is judged from this many of its cells.

Values sizes_of_changes(const Values& values) {
  Values sizes(values.size(), kUnknown);
  for (size_t i = 1; i < values.size(); ++i) sizes[i] = std::abs(values[i] - values[i - 1]);
  return sizes;
}

}  // namespace

Experts::Experts(Grid grid, std::optional<int> cycle)
    : grid_(std::move(grid)),
      profiles_(grid_, cycle),
      means_(grid_.values),
      changes_(sizes_of_changes(grid_.values)),
      day_(grid_.cells(kDay)),
      hour_(grid_.cells(1h)) {
  const std::array<Duration, kWindows> spans{0s, 3min, 15min, 1h, 5h, kDay};
  for (int i = 0; i < kWindows; ++i)
    windows_[i] = std::max(grid_.cells(spans[i]), i == 0 ? 1 : 2 * windows_[i - 1]);
}

std::array<float, Experts::kShapes> Experts::shapes_at(int origin, int target) const {
  const auto seen = [&](const Profile& profile) { return profile.seen_from(origin, target); };
  const float day = seen(profiles_.smooth_day);
  return {day,
          seen(profiles_.median_day),
          seen(profiles_.recent_day),
          known_or(seen(profiles_.week), day),
          seen(profiles_.cycle),
          day + known_or(seen(profiles_.cycle_on_day), 0)};
}

Experts::Origin Experts::origin_at(int cell) const {
  Origin origin{.cell = cell};
  for (int window = 0; window < kWindows; ++window) {
    const int length = std::min(windows_[window], cell + 1);
    const int probes = std::min(length, kProbes);
    Few levels;
    std::array<Few, kShapes> offsets;
    std::array<float, kShapes> sizes{};
    for (int probe = 0; probe < probes; ++probe) {
      const int then = cell - (probe * length / probes);
      const float value = grid_.values[then];
      if (!known(value)) continue;
      levels.add(value);
      const auto shapes = shapes_at(cell, then);
      for (int shape = 0; shape < kShapes; ++shape) {
        offsets[shape].add(value - shapes[shape]);
        sizes[shape] += known_or(shapes[shape], 0);
      }
    }
    origin.levels[window] = levels.count() < 3 ? levels.median() : levels.midmean();
    for (int shape = 0; shape < kShapes; ++shape) {
      const float offset = offsets[shape].count() < 3 ? offsets[shape].median() : offsets[shape].midmean();
      origin.offsets[shape][window] = offset;
      origin.ratios[shape][window] =
          sizes[shape] > 0
              ? std::clamp(1 + (offset * static_cast<float>(offsets[shape].count()) / sizes[shape]), 0.0F,
                           3.0F)
              : kUnknown;
    }
  }
  Few growth;
  const auto mean_of_day = [&](int back) {
    return means_.between(cell - ((back + 1) * day_) + 1, cell - (back * day_));
  };
  for (int back = 0; back < 7 && (back + 2) * day_ <= cell + 1; ++back)
    growth.add(mean_of_day(back) - mean_of_day(back + 1));
  origin.daily_growth = growth.count() < 3 ? 0 : growth.median();
  origin.volatility = known_or(changes_.between(cell - windows_[3] + 1, cell), 0);
  return origin;
}

void Experts::guess(const Origin& origin, int target, Values& guesses) const {
  const int now = origin.cell;
  const int lead = std::max(1, target - now);
  const float last = origin.levels[0];
  const auto turn_before = [&](int period) {
    return at(grid_.values, target - ((lead + period - 1) / period * period));
  };
  const auto shapes = shapes_at(now, target);

  const float yesterday = known_or(turn_before(day_), last);
  guesses.assign({yesterday, known_or(turn_before(7 * day_), yesterday), known_or(shapes[1], last), last,
                  means_.between(now - hour_ + 1, now)});
  for (int window = 1; window < kWindows; ++window) guesses.push_back(origin.levels[window]);

  for (int shape = 0; shape < kShapes; ++shape) {
    if (shape != 1) guesses.push_back(known_or(shapes[shape], origin.levels.back()));
    for (int window = 0; window < kWindows; ++window) {
      const float shifted = known_or(shapes[shape] + origin.offsets[shape][window], origin.levels[window]);
      if (int(63) >> window & 1) guesses.push_back(shifted);
      if (int((shape == 0 || shape == 3 ? 63 : 0)) >> window & 1)
        guesses.push_back(known_or(shapes[shape] * origin.ratios[shape][window], shifted));
    }
  }

  // Trends: the pace of the last stretch as long as the lead, and the growth from day to day.
  const int width = std::max(1, lead / 4);
  const int back = std::min(lead, now - width + 1);
  const float level = means_.between(now - width + 1, now);
  const float rise = back > 0 ? known_or(level - means_.between(now - back - width + 1, now - back), 0) /
                                    static_cast<float>(back)
                              : 0;
  guesses.push_back(level + (rise * static_cast<float>(lead + (width / 2))));
  guesses.push_back(known_or(shapes[0] + origin.offsets[0][4], origin.levels[4]) +
                    (origin.daily_growth * std::floor(static_cast<float>(lead) / static_cast<float>(day_))));
}

}  // namespace headroom::forecast
