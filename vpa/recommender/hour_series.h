#pragma once

#include <cstdint>
#include <vector>

#include "base/resources.h"
#include "vpa/recommender/hour.h"
#include "vpa/recommender/packed_columns.h"

namespace headroom::vpa {

// Consecutive hours, oldest first. All but a few at each end are compressed, so that samples can be added and
// hours can age out without unpacking the rest.
class HourSeries {
 public:
  HourSeries() = default;
  explicit HourSeries(std::vector<Hour> hours);

  int64_t size() const { return static_cast<int64_t>(plain_.size() + packed_.rows()); }
  bool empty() const { return plain_.empty(); }
  const Hour& back() const { return plain_.back(); }
  std::vector<Hour> all() const;

  double peak(Resource resource) const;
  int64_t sampled(Resource resource) const;  // How many hours have a sample.

  // These two may unpack all hours, until the next `advance` or `pack`.
  Hour& at(int64_t index);
  void prepend(int64_t count);

  // Drops the oldest, and adds empty hours until there are `count`.
  void advance(int64_t dropped, int64_t count);

  void pack();

 private:
  void unpack();

  std::vector<Hour> plain_;
  PackedColumns packed_;
  int32_t before_packed_ = 0;  // So many of `plain_` are older than `packed_`.
  PerResource<uint16_t> packed_peak_codes_;
  PerResource<int32_t> packed_samples_;
};

}  // namespace headroom::vpa
