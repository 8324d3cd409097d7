#pragma once

#include <optional>

#include "forecast/grid.h"

namespace headroom::forecast {

// What earlier turns of a season suggest for each cell of a grid, and for one more turn after its end.
struct SeasonalProfile {
  int period = 1;
  int notice = 1;  // A cell's value uses nothing that is fewer than this many cells before it.
  Values values;

  // The value for `target`, or for the same phase of an earlier turn if that was not yet known at `origin`.
  float seen_from(int origin, int target) const {
    const int early = target - origin - notice;
    return at(values, early <= 0 ? target : target - round_up(early, period));
  }
};

// Several views of the seasons, since no one suits every series. Those that lack history are all unknown.
struct SeasonalProfiles {
  SeasonalProfiles(const Grid& grid, std::optional<int> cycle_period);

  SeasonalProfile median_day;    // Of the last seven, with all its detail.
  SeasonalProfile smooth_day;    // Of the same, with little noise.
  SeasonalProfile recent_day;    // Of the last three, for habits that change.
  SeasonalProfile week;          // Of the same weekdays.
  SeasonalProfile cycle;         // Of the other cycle's last few turns.
  SeasonalProfile cycle_on_day;  // What that cycle adds to the smooth day.
  SeasonalProfile day_spread;    // How much the days differ at this time.
};

// Many plain forecasts, for a blend to weigh. Most are a seasonal shape, moved to the level that the series
// has held over some recent window. Each uses only the cells up to its origin.
class Experts {
 public:
  // On a coarse grid they are longer than their names, so that each is at least twice the one before.
  enum Window : uint8_t { Last, Minutes, Quarter, Hour, Hours, Day, Windows };
  enum Shape : uint8_t { SmoothDay, SharpDay, RecentDay, Week, Cycle, DayAndCycle, Shapes };

  // The first guesses are the simple rules.
  enum Rule : uint8_t { Yesterday, LastWeek, MedianDay, LastValue, LastHour, Rules };
  // The first two would replay a spike, so they are used only where they win outright.
  static constexpr int kUnblended = 2;
  // The guess that is the level of the last quarter of an hour.
  static constexpr int kRecentLevel = Rules + 1;

  using Levels = std::array<float, Windows>;

  // What was known at one cell, whatever the lead.
  struct Origin {
    int cell = 0;
    Levels levels{};
    std::array<Levels, Shapes> offsets{};  // Of the series from each shape.
    std::array<Levels, Shapes> ratios{};
    float daily_growth = 0;
    float volatility = 0;
    std::optional<Window> since_shift;  // If set, nothing older says anything of the level.
  };

  Experts(Grid grid, std::optional<int> cycle);

  const Grid& grid() const { return grid_; }
  const SeasonalProfiles& profiles() const { return profiles_; }

  // The cell's value must be known.
  Origin origin_at(int cell) const;

  std::array<float, Shapes> shapes_at(int origin, int target) const;

  // Replaces `guesses`. There are always as many, and all are known.
  void guess(const Origin& origin, int target, Values& guesses) const;

 private:
  void measure(Origin& origin, int window) const;
  float daily_growth_at(int cell) const;
  float extrapolate(int origin, int lead) const;

  Grid grid_;
  SeasonalProfiles profiles_;
  RangeMeans means_;
  RangeMeans changes_;
  int day_;
  int hour_;
  std::array<int, Windows> windows_{};
};

}  // namespace headroom::forecast
