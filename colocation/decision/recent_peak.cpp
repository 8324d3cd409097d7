#include "colocation/decision/recent_peak.h"

#include <algorithm>
#include <cmath>

#include "base/time/clock_jumps.h"

namespace headroom::colocation {

void RecentPeak::observe(Time time, Resources usage, Duration half_life) {
  constexpr Duration kLeastSpacing = 25s;  // Between closer samples, a slope is mostly noise.
  constexpr double kFarAbove = 100;
  constexpr Duration kLongestBadSample = 1min;
  if (time < last_ - kClockTolerance) {
    last_ = time - 1s;
    spaced_ = {};
  }
  if (time <= last_) return;
  const bool far_above = std::ranges::any_of(
      kResources, [&](auto part) { return peak_[part] > 0 && usage[part] > kFarAbove * peak_[part]; });
  if (far_above && spike_filter_.holds_back(time, kLongestBadSample)) return;
  const double kept = std::exp2(-to_seconds(time - std::exchange(last_, time)) / to_seconds(half_life));
  for (const auto part : kResources)
    peak_[part] = usage[part] + (kept * std::max(peak_[part] - usage[part], 0.0));
  if (time - spaced_[0].time >= kLeastSpacing) spaced_ = {Sample{time, usage}, spaced_[0], spaced_[1]};
}

Resources RecentPeak::climb(Duration lead) const {
  constexpr Duration kLongestClimb = 2min;
  if (spaced_.back().time == Time()) return {};
  const auto slope_before = [&](size_t i) {
    return (spaced_[i].usage - spaced_[i + 1].usage) *
           (1 / to_seconds(spaced_[i].time - spaced_[i + 1].time));
  };
  Resources slope;
  for (const auto part : kResources)
    slope[part] = std::max(std::min(slope_before(0)[part], slope_before(1)[part]), 0.0);
  return slope * to_seconds(std::min(lead, kLongestClimb));
}

}  // namespace headroom::colocation
