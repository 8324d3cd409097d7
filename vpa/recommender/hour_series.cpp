#include "vpa/recommender/hour_series.h"

#include <algorithm>
#include <utility>

namespace headroom::vpa {
namespace {

constexpr int32_t kPlainOldest = 8;
constexpr int32_t kPlainNewest = 2;  // A sample may be an hour late.
constexpr size_t kMostPlain = 16;
constexpr size_t kHourColumns = 6;

}  // namespace

HourSeries::HourSeries(std::vector<Hour> hours) : plain_(std::move(hours)) {
  pack();
}

std::vector<Hour> HourSeries::all() const {
  const size_t rows = packed_.rows();
  if (rows == 0) return plain_;
  const std::vector<uint32_t> cells = packed_.unpack();
  std::vector<Hour> hours = plain_;
  hours.insert(hours.begin() + before_packed_, rows, Hour());
  for (size_t row = 0; row < rows; ++row) {
    const auto code = [&](size_t column) { return static_cast<uint16_t>(cells[(column * rows) + row]); };
    const auto byte = [&](size_t column) { return static_cast<uint8_t>(code(column)); };
    hours[before_packed_ + row] = {{code(0), code(1)}, {byte(2), byte(3), byte(4)}, byte(5)};
  }
  return hours;
}

double HourSeries::peak(Resource resource) const {
  Hour highest{packed_peak_codes_};
  for (const Hour& hour : plain_)
    highest.peak_codes[resource] = std::max(highest.peak_codes[resource], hour.peak_codes[resource]);
  return highest.peak(resource);
}

int64_t HourSeries::sampled(Resource resource) const {
  return packed_samples_[resource] +
         std::ranges::count_if(plain_, [&](const Hour& hour) { return hour.has(resource); });
}

Hour& HourSeries::at(int64_t index) {
  const auto rows = static_cast<int64_t>(packed_.rows());
  if (index >= before_packed_ + rows) return plain_[index - rows];
  if (index >= before_packed_) unpack();
  return plain_[index];
}

void HourSeries::prepend(int64_t count) {
  unpack();
  plain_.insert(plain_.begin(), count, Hour());
}

void HourSeries::advance(int64_t dropped, int64_t count) {
  if (dropped > before_packed_) {
    unpack();
  } else {
    before_packed_ -= static_cast<int32_t>(dropped);
  }
  plain_.erase(plain_.begin(), plain_.begin() + std::min<int64_t>(dropped, std::ssize(plain_)));
  plain_.reserve(count - packed_.rows());  // Or it would double.
  plain_.resize(count - packed_.rows());
  pack();
}

void HourSeries::pack() {
  if (plain_.size() <= kMostPlain) return;
  unpack();
  const size_t rows = plain_.size() - kPlainOldest - kPlainNewest;
  std::vector<uint32_t> cells(kHourColumns * rows);
  for (size_t row = 0; row < rows; ++row) {
    const Hour& hour = plain_[kPlainOldest + row];
    cells[row] = hour.peak_codes.cpu;
    cells[rows + row] = hour.peak_codes.memory;
    for (size_t i = 0; i < hour.cpu_drops.size(); ++i) cells[((2 + i) * rows) + row] = hour.cpu_drops[i];
    cells[(5 * rows) + row] = hour.throttled_code;
    for (const Resource resource : kResources) {
      packed_peak_codes_[resource] = std::max(packed_peak_codes_[resource], hour.peak_codes[resource]);
      packed_samples_[resource] += hour.has(resource) ? 1 : 0;
    }
  }
  packed_ = PackedColumns(cells, rows);
  before_packed_ = kPlainOldest;
  plain_.erase(plain_.begin() + kPlainOldest, plain_.end() - kPlainNewest);
  plain_ = std::vector<Hour>(plain_.begin(), plain_.end());  // With no spare capacity.
}

void HourSeries::unpack() {
  if (packed_.rows() == 0) return;
  std::vector<Hour> hours = all();
  *this = HourSeries();
  plain_ = std::move(hours);
}

}  // namespace headroom::vpa
