#pragma once

#include <deque>

#include "forecast/grid.h"
#include "forecast/history.h"
#include "forecast/predictor.h"

namespace headroom::forecast {

// The highest value within one lead time, by quantile regression on how the series moves now and on what it
// did at this time before. It is small, and answers for each new point without a fit.
class PeakModel {
 public:
  // The history must not be empty. The fit serves for `lifetime` after its last point.
  PeakModel(const History& history, const TimeZone& zone, Duration lead, double quantile, Duration lifetime);

  // The history must be the fitted one, with any later points.
  Peak predict(const History& history) const;

  static constexpr int kHints = 7;
  using Hints = std::array<float, kHints>;

 private:
  Duration step_;
  Time fitted_;
  std::vector<Hints> hints_;  // For each step of the lifetime.
  float unit_ = 0;
  Values median_;
  Values upper_;
  float median_shift_ = 0;
  float upper_shift_ = 0;
};

}  // namespace headroom::forecast
