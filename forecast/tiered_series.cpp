#include "forecast/tiered_series.h"

#include <algorithm>
#include <cmath>

namespace headroom::forecast {
namespace {

struct Tier {
  uint32_t seconds;
  size_t capacity;
};

// Sampled every 15 s, that is half an hour, 3 days, 12 days and 15 days.
constexpr std::array<Tier, 4> kLayout{{{1, 120}, {60, 4320}, {300, 3456}, {900, 1440}}};

}  // namespace

bool TieredSeries::add(Point point) {
  if (!std::isfinite(point.value) || (last_ && point.time <= last_->time)) return false;
  if (last_ && point.time - kOldest > last_->time) tiers_ = {};
  point.value = std::clamp(point.value, -kLargestValue, kLargestValue);
  last_ = point;

  const Sample sample{static_cast<uint32_t>(unix_seconds(point.time)), static_cast<float>(point.value)};
  if (!tiers_[0].empty() && tiers_[0].back().second == sample.second) tiers_[0].pop_back();
  tiers_[0].push_back(sample);

  for (size_t tier = 0; tier < kTiers; ++tier) {
    if (tiers_[tier].size() > kLayout[tier].capacity) coarsen_oldest(tier);
    while (!tiers_[tier].empty() && age_of(tiers_[tier].front()) > kOldest) tiers_[tier].pop_front();
  }
  return true;
}

void TieredSeries::coarsen_oldest(size_t tier) {
  auto& samples = tiers_[tier];
  if (tier + 1 == kTiers) return samples.pop_front();
  const uint32_t width = kLayout[tier + 1].seconds;
  const uint32_t first = samples.front().second;
  uint32_t count = 1;
  uint32_t delays = 0;
  double sum = samples.front().value;
  for (samples.pop_front(); samples.front().second / width == first / width; samples.pop_front()) {
    ++count;
    delays += samples.front().second - first;
    sum += samples.front().value;
  }
  tiers_[tier + 1].push_back({first + (delays / count), static_cast<float>(sum / count)});
}

Duration TieredSeries::age_of(Sample sample) const {
  return std::chrono::seconds(tiers_[0].back().second - sample.second);
}

Duration TieredSeries::span_of(size_t tiers) const {
  while (tiers-- > 0) {
    if (!tiers_[tiers].empty()) return age_of(tiers_[tiers].front());
  }
  return {};
}

Series TieredSeries::recent(Duration age) const {
  Series series;
  if (!last_) return series;
  series.reserve(2 * kLayout[0].capacity);
  for (const auto& samples : tiers_) {
    for (auto sample = samples.rbegin(); sample != samples.rend() && age_of(*sample) <= age; ++sample) {
      series.push_back({last_->time - age_of(*sample), sample->value});
    }
  }
  std::ranges::reverse(series);
  return series;
}

Duration lifetime_of_fit(const TieredSeries& history, Duration longest) {
  return std::clamp<Duration>(history.span() / 8, 5min, longest);
}

}  // namespace headroom::forecast
