#include <algorithm>
#include <span>

#include <gtest/gtest.h>

#include "tests/forecast/generated.h"

namespace headroom::test {
namespace {

using forecast::Predictor;

double expected_peak(Predictor& predictor, double quantile = 0.9) {
  return predictor.peak(6min, quantile).value().at_quantile;
}

double peak_after(const Series& series) {
  Predictor predictor = having_seen(series);
  return expected_peak(predictor);
}

TEST(Peak, IsNothingWithNoPointAndTheValueWithOne) {
  EXPECT_FALSE(Predictor().peak(6min, 0.9));
  EXPECT_EQ(peak_after({{kMonday, 5}}), 5);
}

TEST(Peak, IsTightWhenTheSeriesIsPredictable) {
  EXPECT_NEAR(peak_after(sample(flat(8), 15s, 5h)), 8, 0.01);
  EXPECT_NEAR(peak_after(sample(daily_wave, 15s, 4 * kOneDay + 6h)), daily_wave(6h + 6min), 0.5);
}

TEST(Peak, RisesBeforeADailyStepAndNotLongBefore) {
  const Shape office = [](Duration time) { return time % kOneDay >= 9h && time % kOneDay < 17h ? 100 : 10; };
  for (const int days : {3, 8}) {
    EXPECT_LT(peak_after(sample(noisy(office, 1), 15s, days * kOneDay + 8h + 30min)), 15) << days;
    EXPECT_GT(peak_after(sample(noisy(office, 1), 15s, days * kOneDay + 8h + 55min)), 90) << days;
  }
}

TEST(Peak, RisesBeforeAJobAfterAFewTurns) {
  const Shape job = [](Duration time) { return time % 1h < 5min ? 60 : 20; };
  EXPECT_LT(peak_after(sample(noisy(job, 1), 15s, 6h + 30min)), 25);
  EXPECT_GT(peak_after(sample(noisy(job, 1), 15s, 6h + 55min)), 55);
}

TEST(Peak, SoonStopsExpectingAJobThatHasEnded) {
  constexpr Duration kEnd = 50h;
  const Shape job = [&](Duration time) { return time < kEnd && time % 20min < 2min ? 60 : 20; };
  Predictor predictor = having_seen(sample(job, 1min, kEnd - 2min));
  EXPECT_GT(expected_peak(predictor), 55);
  double highest = 0;
  for (const Point& point : sample(job, 1min, kEnd + 5h, kEnd)) {
    predictor.observe(point);
    const double peak = expected_peak(predictor);
    if (point.time > kMonday + kEnd + 3h) highest = std::max(highest, peak);
  }
  EXPECT_LT(highest, 25);
}

TEST(Peak, DoesNotRepeatTheFallsOfACycleThatHasEnded) {
  constexpr Duration kEnd = 50h;
  const Shape job = [&](Duration time) { return time >= kEnd - 6h && time % 10min < 1min ? 60 : 20; };
  Predictor predictor = having_seen(sample(job, 1min, kEnd - 2min));
  double before = expected_peak(predictor);
  for (const Point& point : sample(flat(5), 1min, kEnd + 4h, kEnd)) {
    predictor.observe(point);
    const double peak = expected_peak(predictor);
    if (point.time > kMonday + kEnd + 3h) EXPECT_NEAR(peak, before, 0.5);
    before = peak;
  }
}

TEST(Peak, DoesNotReplayAOneOffSpike) {
  const Shape spiked = [](Duration time) {
    return time >= 154h && time < 154h + 30min ? 1500 : daily_wave(time);
  };
  EXPECT_LT(peak_after(sample(noisy(spiked, 3), 1min, 178h - 2min)), daily_wave(10h) + 15);
}

TEST(Peak, ReactsWithinAMinuteToARise) {
  Predictor predictor = having_seen(sample(noisy(flat(10), 1), 15s, kOneDay));
  EXPECT_LT(expected_peak(predictor), 12);
  predictor.observe(sample(flat(30), 15s, kOneDay + 1min, kOneDay + 15s));
  EXPECT_GE(expected_peak(predictor), 30);
}

TEST(Peak, IsWiderAtTheTimeOfDayThatIsBursty) {
  const Shape afternoons = [wild = noisy(flat(50), 40), calm = noisy(flat(50), 2)](Duration time) {
    return time % kOneDay > 12h ? wild(time) : calm(time);
  };
  EXPECT_LT(peak_after(sample(afternoons, 1min, 5 * kOneDay + 6h)), 56);
  EXPECT_GT(peak_after(sample(afternoons, 1min, 5 * kOneDay + 18h)), 80);
}

TEST(Peak, HoldsTheMaximumAsOftenAsAsked) {
  const Series series = sample(noisy(daily_wave, 20), 15s, 4 * kOneDay);
  constexpr size_t kLead = 24;
  for (const double quantile : {0.7, 0.9}) {
    Predictor predictor;
    double held = 0;
    double asked = 0;
    for (size_t now = 0; now + kLead < series.size(); ++now) {
      predictor.observe(series[now]);
      if (now < series.size() / 2) continue;
      const auto coming = std::span(series).subspan(now, kLead + 1);
      held += std::ranges::max(coming, {}, &Point::value).value <= expected_peak(predictor, quantile) ? 1 : 0;
      ++asked;
    }
    EXPECT_NEAR(held / asked, quantile, 0.04);
  }
}

TEST(Peak, ACopyAnswersAlikeAndLearnsApart) {
  Predictor original = having_seen(sample(noisy(daily_wave, 5), 1min, kOneDay));
  const double before = expected_peak(original);
  Predictor copy = original;
  EXPECT_EQ(expected_peak(copy), before);
  copy.observe({kMonday + kOneDay + 1min, 500});
  EXPECT_EQ(copy.last().value().value, 500);
  EXPECT_EQ(expected_peak(original), before);
}

}  // namespace
}  // namespace headroom::test
