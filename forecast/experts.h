#pragma once

#include "forecast/profiles.h"

namespace headroom::forecast {

// Many plain forecasts, for a blend to weigh. Most are a seasonal shape, moved to the level that the series
// has held over some recent window. Each uses only the cells up to its origin.
class Experts {
 public:
  static constexpr int kWindows = 6;
  static constexpr int kShapes = 6;

  // The first guesses are the simple rules.
  enum Rule : uint8_t { Yesterday, LastWeek, MedianDay, LastValue, LastHour, Rules };
  // These two would replay a spike, so they are used only where they win outright.
  static constexpr int kUnblended = 2;

  using Levels = std::array<float, kWindows>;

  // What was known at one cell, whatever the lead.
  struct Origin {
    int cell = 0;
    Levels levels{};
    std::array<Levels, kShapes> offsets{};  // Of the series from each shape.
    std::array<Levels, kShapes> ratios{};
    float daily_growth = 0;
    float volatility = 0;
  };

  Experts(Grid grid, std::optional<int> cycle);

  const Grid& grid() const { return grid_; }
  const Profiles& profiles() const { return profiles_; }

  // The cell's value must be known.
  Origin origin_at(int cell) const;

  // Replaces `guesses`. There are always as many, and all are known.
  void guess(const Origin& origin, int target, Values& guesses) const;

 private:
  std::array<float, kShapes> shapes_at(int origin, int target) const;

  Grid grid_;
  Profiles profiles_;
  RangeMeans means_;
  RangeMeans changes_;
  int day_;
  int hour_;
  std::array<int, kWindows> windows_{};
};

}  // namespace headroom::forecast
