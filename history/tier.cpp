#include "history/tier.h"

#include <algorithm>
#include <bit>
#include <iterator>
#include <utility>

#include "base/check.h"
#include "forecast/numbers.h"

namespace headroom::history {
namespace {

// A code is a float with 10 bits of fraction, as in the stored format, from 2^-14 to 2^50.
constexpr uint16_t kUnknownCode = 0;
constexpr uint16_t kZeroCode = 1;
constexpr int kDroppedBits = 13;
constexpr int64_t kCodeOffset = int64_t{127 - 14} << 10;

uint16_t code_of(float value) {
  if (!forecast::known(value)) return kUnknownCode;
  const int64_t bits = value > 0 ? std::bit_cast<uint32_t>(value) : 0;
  const int64_t code = ((bits + (1 << (kDroppedBits - 1))) >> kDroppedBits) - kCodeOffset;
  return static_cast<uint16_t>(std::clamp<int64_t>(code, kZeroCode, UINT16_MAX));
}

float value_of(uint16_t code) {
  if (code == kUnknownCode) return forecast::kUnknown;
  return code == kZeroCode ? 0
                           : std::bit_cast<float>(static_cast<uint32_t>(code + kCodeOffset) << kDroppedBits);
}

}  // namespace

int64_t Tier::slot_of(Time time) const {
  return time.time_since_epoch() / layout_.step;
}

// Its row, or else the count of rows.
size_t Tier::find(int64_t slot) const {
  int64_t before = 0;
  for (const Run& run : runs_) {
    if (slot < run.first_slot) break;
    if (slot < run.first_slot + run.rows) return before + slot - run.first_slot;
    before += run.rows;
  }
  return codes_.rows();
}

size_t Tier::find_or_insert(int64_t slot) {
  if (const size_t found = find(slot); found < codes_.rows()) return found;
  int64_t before = 0;
  auto run = runs_.begin();
  for (; run != runs_.end() && run->first_slot + run->rows < slot; ++run) before += run->rows;
  if (run == runs_.end() || slot < run->first_slot) run = runs_.insert(run, {slot, 0});
  const size_t row = before + run->rows++;
  codes_.insert_row(row);
  return row;
}

// What is too old goes first, and then what lies in the future.
void Tier::trim(int64_t present_slot) {
  while (codes_.rows() > layout_.rows) {
    const bool too_old = runs_.front().first_slot <= present_slot - layout_.rows;
    const auto run = too_old ? runs_.begin() : runs_.end() - 1;
    too_old ? codes_.erase_first_row() : codes_.erase_last_row();
    if (too_old) ++run->first_slot;
    if (--run->rows == 0) runs_.erase(run);
  }
}

void Tier::add(Time now, std::span<const float> values) {
  CHECK(values.size() == columns());
  if (const int64_t slot = slot_of(now); std::exchange(open_slot_, slot) != slot) {
    sums_ = {};
    counts_ = {};
  }
  const size_t row = find_or_insert(open_slot_);
  for (size_t column = 0; column < values.size(); ++column) {
    if (!forecast::known(values[column])) continue;
    if (column < layout_.means) {
      sums_[column] += values[column];
      codes_.set(row, column, code_of(sums_[column] / static_cast<float>(++counts_[column])));
    } else {
      codes_.set(row, column, std::max(codes_.at(row, column), code_of(values[column])));
    }
  }
  trim(open_slot_);
  pack();
}

bool Tier::fill(size_t column, const Series& points, Time now) {
  bool grew = false;
  for (const Point& point : std::span(points).last(std::min<size_t>(points.size(), layout_.rows))) {
    const size_t row = find_or_insert(slot_of(point.time));
    if (codes_.at(row, column) != kUnknownCode) continue;
    codes_.set(row, column, code_of(static_cast<float>(point.value)));
    grew = true;
  }
  trim(slot_of(now));
  return grew;
}

float Tier::at(size_t column, Time time) const {
  const size_t row = find(slot_of(time));
  return row < codes_.rows() ? value_of(codes_.at(row, column)) : forecast::kUnknown;
}

float Tier::at_time_of_week(size_t column, Time time) const {
  float value = at(column, time);
  const int64_t week = std::chrono::weeks(1) / layout_.step;
  int64_t before = 0;
  for (auto run = runs_.begin(); run != runs_.end() && !forecast::known(value); before += run++->rows) {
    const int64_t offset = (((slot_of(time) - run->first_slot) % week) + week) % week;
    // A week after a time of the last week comes the present, which is no precedent for itself.
    if (offset < run->rows && run->first_slot + offset != slot_of(time) + week)
      value = value_of(codes_.at(before + offset, column));
  }
  return value;
}

Series Tier::points(size_t column, Time from, Time to) const {
  Series points;
  size_t row = 0;
  for (const Run& run : runs_) {
    for (int64_t slot = run.first_slot; slot < run.first_slot + run.rows; ++slot, ++row) {
      const Time time(slot * layout_.step);
      const uint16_t code = time >= from && time <= to ? codes_.at(row, column) : kUnknownCode;
      if (code != kUnknownCode) points.push_back({time, value_of(code)});
    }
  }
  return points;
}

Series Tier::chart(const Tier& finer, size_t column, Time from, Time now) const {
  const auto placed = [&](const Tier& tier) {
    const Duration shift = column < layout_.means ? tier.layout_.step / 2 : Duration();
    Series points = tier.points(column, from - shift, now);
    for (Point& point : points) point.time = std::min(point.time + shift, now);
    return points;
  };
  const Series fine = placed(finer);
  auto first = fine.end();  // They stand in for the steps from there on, so they must have no long gap.
  while (first != fine.begin() &&
         (first == fine.end() ? now : first->time) - std::prev(first)->time <= layout_.step)
    --first;
  Series chart = placed(*this);
  if (first != fine.end())
    std::erase_if(chart, [&](const Point& point) { return point.time >= first->time; });
  chart.insert(chart.end(), first, fine.end());
  return chart;
}

}  // namespace headroom::history
