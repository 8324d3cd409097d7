#include "insight/anomalies/band.h"

#include <algorithm>

#include "forecast/numbers.h"

namespace headroom::insight {
namespace {

constexpr float kStoredUnit = 1.F / 2048;
constexpr int kDaysOfErrorsNeeded = 3;  // Today's among them.

// Beyond the worst error so far.
constexpr float kMargin = 0.35F;

// An episode that lasts four hours is the new normal, and widens the band.
constexpr int kLongestEpisode = 48;

}  // namespace

std::optional<Band::Outside> Band::see(Time now, double amount) {
  advance_to(std::chrono::floor<std::chrono::hours>(now).time_since_epoch().count());
  const float level = scale_.level_of(amount);
  hour_sum_ += level;
  ++hour_count_;
  if (!expected_) return std::nullopt;
  recent_errors_[steps_++ % recent_errors_.size()] = level - *expected_;
  if (steps_ < recent_errors_.size()) return std::nullopt;

  const Errors lasting = lasting_errors();
  const Errors tolerated = tolerated_errors();
  const bool outside =
      tolerated.measured && (lasting.above > tolerated.above || lasting.below > tolerated.below);
  if (outside && ++steps_outside_ <= kLongestEpisode)
    return Outside{scale_.amount_at(*expected_ - tolerated.below),
                   scale_.amount_at(*expected_ + tolerated.above)};
  steps_outside_ = 0;
  Errors& today = days_[hour_ / 24 % days_.size()];
  today = {std::max(today.above, lasting.above), std::max(today.below, lasting.below), true};
  return std::nullopt;
}

void Band::advance_to(int64_t hour) {
  if (hour <= hour_) return;
  if (hour > hour_ + 1) steps_ = 0;
  const float mean = hour_count_ == 0 ? 0 : 1 + (hour_sum_ / static_cast<float>(hour_count_) / kStoredUnit);
  hours_[hour_ % hours_.size()] = static_cast<uint16_t>(std::min<float>(mean, UINT16_MAX));
  for (int64_t missed = std::max(hour_ + 1, hour - std::ssize(hours_)); missed < hour; ++missed)
    hours_[missed % hours_.size()] = 0;
  for (int64_t day = std::max(hour_ / 24, (hour / 24) - std::ssize(days_)) + 1; day <= hour / 24; ++day)
    days_[day % days_.size()] = {};
  hour_ = hour;
  hour_sum_ = 0;
  hour_count_ = 0;
  expected_ = forecast();
  if (!expected_) steps_ = 0;
}

std::optional<float> Band::forecast() const {
  forecast::Few precedents;
  for (size_t slot = hour_ % 24; slot < hours_.size(); slot += 24) {
    if (hours_[slot] != 0) precedents.add(static_cast<float>(hours_[slot] - 1) * kStoredUnit);
  }
  return precedents.count() == 0 ? std::nullopt : std::optional(precedents.median());
}

Band::Errors Band::lasting_errors() const {
  const auto [least, most] = std::ranges::minmax(recent_errors_);
  return {least, -most, true};
}

Band::Errors Band::tolerated_errors() const {
  Errors worst;
  for (const Errors& day : days_)
    worst = {std::max(worst.above, day.above), std::max(worst.below, day.below)};
  return {worst.above + kMargin, worst.below + kMargin,
          std::ranges::count(days_, true, &Errors::measured) >= kDaysOfErrorsNeeded};
}

}  // namespace headroom::insight
