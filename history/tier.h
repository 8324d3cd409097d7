#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "base/series.h"
#include "history/code_table.h"

namespace headroom::history {

// A bounded table with a row of figures for each step of time. A figure takes about a byte and keeps three
// digits, and NaN stands for one that is not known. A row goes only when a new one needs its room, so a wrong
// clock erases no more than it writes.
class Tier {
 public:
  static constexpr size_t kMostColumns = 6;

  struct Layout {
    Duration step;
    uint16_t rows = 0;
    uint8_t means = 0;   // The first columns hold the mean of each step,
    uint8_t maxima = 0;  // and the rest its highest value.
  };

  explicit Tier(Layout layout) : layout_(layout), codes_(columns()) {}

  const Layout& layout() const { return layout_; }
  size_t columns() const { return size_t{layout_.means} + layout_.maxima; }
  bool empty() const { return runs_.empty(); }

  // One value for each column.
  void add(Time now, std::span<const float> values);

  // Takes the points that it lacks, and tells whether there were any.
  bool fill(size_t column, const Series& points, Time now);

  // Frees the room that fill() has taken to work in. So does add().
  void pack() { codes_.pack(); }

  float at(size_t column, Time time) const;

  // Failing that, the figure for that time of the week in any other week that it holds.
  float at_time_of_week(size_t column, Time time) const;

  // Each at the start of its step.
  Series points(size_t column, Time from = Time::min(), Time to = Time::max()) const;

  // The latest points of a `finer` tier with the same columns, and before those its own. A mean stands in the
  // middle of its step, and a maximum at the start.
  Series chart(const Tier& finer, size_t column, Time from, Time now) const;

 private:
  // Rows that follow each other in time. A slot is a count of steps since 1970.
  struct Run {
    int64_t first_slot = 0;
    int64_t rows = 0;
  };

  int64_t slot_of(Time time) const;
  size_t find(int64_t slot) const;
  size_t find_or_insert(int64_t slot);
  void trim(int64_t present_slot);

  Layout layout_;
  std::vector<Run> runs_;  // In order of time.
  CodeTable codes_;
  int64_t open_slot_ = 0;  // The one that these two are of.
  std::array<float, kMostColumns> sums_{};
  std::array<uint16_t, kMostColumns> counts_{};
};

}  // namespace headroom::history
