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

// Takes the oldest samples that fall in one step of so many seconds, and gives their mean.
template <class Queue>
Sample take_oldest_step(Queue& samples, uint32_t width) {
  const uint32_t first = samples.front().second;
  uint32_t count = 1;
  uint32_t delays = 0;
  double sum = samples.front().value;
  for (samples.pop_front(); samples.front().second / width == first / width; samples.pop_front()) {
    ++count;
    delays += samples.front().second - first;
    sum += samples.front().value;
  }
  return {first + (delays / count), static_cast<float>(sum / count)};
}

}  // namespace

bool TieredSeries::add(Point point) {
  if (!std::isfinite(point.value) || (last_ && point.time <= last_->time)) return false;
  if (last_ && point.time - kOldest > last_->time) *this = {};
  point.value = std::clamp(point.value, -kLargestValue, kLargestValue);
  last_ = point;

  const Sample sample{static_cast<uint32_t>(unix_seconds(point.time)), static_cast<float>(point.value)};
  if (!newest_.empty() && newest_.back().second == sample.second) newest_.pop_back();
  newest_.push_back(sample);

  const auto trim = [this](auto& samples, size_t tier) {
    if (samples.size() > kLayout[tier].capacity) {
      if (tier + 1 < kTiers) {
        older_[tier].push_back(take_oldest_step(samples, kLayout[tier + 1].seconds));
      } else {
        samples.pop_front();
      }
    }
    while (!samples.empty() && age_of(samples.front()) > kOldest) samples.pop_front();
  };
  trim(newest_, 0);
  for (size_t tier = 1; tier < kTiers; ++tier) trim(older_[tier - 1], tier);
  return true;
}

Duration TieredSeries::age_of(Sample sample) const {
  return std::chrono::seconds(newest_.back().second - sample.second);
}

Duration TieredSeries::span_of(size_t tiers) const {
  while (--tiers > 0) {
    if (!older_[tiers - 1].empty()) return age_of(older_[tiers - 1].front());
  }
  return newest_.empty() ? Duration() : age_of(newest_.front());
}

Series TieredSeries::recent(Duration age) const {
  Series series;
  if (!last_) return series;
  series.reserve(2 * kLayout[0].capacity);
  const auto take = [&, end = last_->time](Sample sample) {
    const Duration its_age = age_of(sample);
    if (its_age <= age) series.push_back({end - its_age, sample.value});
    return its_age <= age;
  };
  for (auto sample = newest_.rbegin(); sample != newest_.rend() && take(*sample);) ++sample;
  for (const PackedSamples& samples : older_) samples.visit_backwards(take);
  std::ranges::reverse(series);
  return series;
}

Duration lifetime_of_fit(const TieredSeries& history, Duration longest) {
  return std::clamp<Duration>(history.span() / 8, 5min, longest);
}

}  // namespace headroom::forecast
