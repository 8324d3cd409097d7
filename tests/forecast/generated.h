#pragma once

#include <cmath>
#include <functional>
#include <numbers>
#include <random>

#include "forecast/predictor.h"

// Generated load for the predictor's tests.
namespace headroom::test {

constexpr Duration kOneDay = 24h;
constexpr Time kMonday = std::chrono::sys_days(std::chrono::January / 5 / 2026);

// A value for each time since kMonday.
using Shape = std::function<double(Duration)>;

inline Series sample(const Shape& shape, Duration step, Duration until, Duration from = {}) {
  Series series;
  for (Duration time = from; time <= until; time += step) series.push_back({kMonday + time, shape(time)});
  return series;
}

// From 50 at midnight to 150 at noon.
inline double daily_wave(Duration time) {
  return 100 - (50 * std::cos(2 * std::numbers::pi * to_seconds(time) / to_seconds(kOneDay)));
}

inline Shape flat(double value) {
  return [value](Duration) { return value; };
}

// Adds even noise of at most `size` either way, the same on every platform.
inline Shape noisy(Shape shape, double size) {
  return [shape = std::move(shape), size, random = std::mt19937(1)](Duration time) mutable {
    return shape(time) + (size * ((2.0 * static_cast<double>(random()) / std::mt19937::max()) - 1));
  };
}

inline forecast::Predictor having_seen(const Series& series, const TimeZone& zone = {}) {
  forecast::Predictor predictor(zone);
  predictor.observe(series);
  return predictor;
}

inline double mean_miss(const std::vector<forecast::Band>& bands, const Shape& truth) {
  double sum = 0;
  for (const auto& band : bands) sum += std::abs(band.median - truth(band.time - kMonday));
  return sum / static_cast<double>(bands.size());
}

inline double worst_miss(const std::vector<forecast::Band>& bands, const Shape& truth) {
  double worst = bands.empty() ? INFINITY : 0;
  for (const auto& band : bands) worst = std::max(worst, std::abs(band.median - truth(band.time - kMonday)));
  return worst;
}

}  // namespace headroom::test
