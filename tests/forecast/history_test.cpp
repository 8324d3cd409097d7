#include <array>
#include <cmath>
#include <deque>
#include <random>

#include <gmock/gmock.h>

#include "forecast/packed_samples.h"
#include "forecast/stored_format.h"
#include "forecast/tiered_series.h"
#include "tests/forecast/generated.h"
#include "tests/support/must.h"

namespace headroom::test {
namespace {

using forecast::Predictor;
using testing::HasSubstr;
using namespace std::string_view_literals;

constexpr std::string_view kVersionOne =
    "HRF\x01\xc8\x82\xd8\x95\x0d\xc0\xb2\x21\x3f\x3c\xfe\xb9\x41\x81\x88\x20\xac\x02\x15\x9a\x11\x5f"sv;

TEST(History, KeepsWeeksInBoundedRoomAndRecentHoursInDetail) {
  forecast::TieredSeries history;
  for (const Point& point : sample(daily_wave, 15s, 50 * kOneDay)) history.add(point);
  EXPECT_GT(history.span(), 28 * kOneDay);
  EXPECT_LT(history.all().size(), 10'000);
  EXPECT_EQ(history.recent(10min).size(), 41);
  for (const Point& point : history.all()) ASSERT_NEAR(point.value, daily_wave(point.time - kMonday), 0.05);
}

TEST(PackedSamples, HoldWhatADequeWouldButForRounding) {
  constexpr std::array kScales{0.0F, 1e-20F, 1.0F, -1.0F, 1e20F};
  constexpr std::array kGaps{60U, 60U, 61U, 30'000'000U};
  std::mt19937 random(1);
  forecast::PackedSamples packed;
  std::deque<forecast::Sample> twin;
  uint32_t second = 0;
  for (int step = 0; step < 2000; ++step) {
    if (!twin.empty() && random() % 2 == 0) {
      ASSERT_EQ(packed.front().second, twin.front().second);
      ASSERT_NEAR(packed.front().value, twin.front().value, std::abs(twin.front().value) / 2000);
      packed.pop_front();
      twin.pop_front();
    } else {
      second += kGaps[random() % kGaps.size()];
      const float scale = kScales[random() % kScales.size()];
      twin.push_back({second, scale * static_cast<float>(random() % 1000) / 7});
      packed.push_back(twin.back());
    }
    size_t left = twin.size();
    packed.visit_backwards([&](forecast::Sample actual) {
      const forecast::Sample expected = twin.at(--left);
      EXPECT_EQ(actual.second, expected.second);
      EXPECT_NEAR(actual.value, expected.value, std::abs(expected.value) / 2000);
      return true;
    });
    ASSERT_EQ(left, 0);
  }
}

TEST(PackedSamples, TakeAtMostTwoBytesEachOfANoisyLoad) {
  forecast::PackedSamples packed;
  for (const Point& point : sample(noisy(flat(100), 10), 1min, kOneDay))
    packed.push_back({static_cast<uint32_t>(unix_seconds(point.time)), static_cast<float>(point.value)});
  EXPECT_LE(packed.bytes(), 2 * packed.size());
}

TEST(SavedHistory, ForecastsNearlyAsTheOriginal) {
  Predictor original = having_seen(sample(noisy(daily_wave, 10), 15s, 35 * kOneDay));
  const std::string saved = original.save();
  EXPECT_LE(saved.size(), Predictor::kLargestSave);
  Predictor restored = must(Predictor::restore(saved));
  EXPECT_GT(restored.reliability().history, 28 * kOneDay);
  const auto expected = original.forecast(5min, 72, 0.9);
  const auto actual = restored.forecast(5min, 72, 0.9);
  for (size_t i = 0; i < expected.size(); ++i) {
    ASSERT_EQ(actual[i].time, expected[i].time);
    ASSERT_NEAR(actual[i].median, expected[i].median, 0.5);
    ASSERT_NEAR(actual[i].upper, expected[i].upper, 1);
  }
}

TEST(SavedHistory, DropsTheOldestToFit) {
  const Predictor original = having_seen(sample(noisy(daily_wave, 10), 1min, 5 * kOneDay));
  const std::string saved = original.save(1000);
  EXPECT_LE(saved.size(), 1000);
  Predictor restored = must(Predictor::restore(saved));
  EXPECT_EQ(restored.last().value_or(Point{}).time, kMonday + 5 * kOneDay);
  EXPECT_GT(restored.reliability().history, 6h);
  EXPECT_EQ(original.save(3), "");
}

TEST(SavedHistory, MayBeEmpty) {
  EXPECT_FALSE(must(Predictor::restore(Predictor().save())).last());
}

TEST(SavedHistory, VersionOneStaysReadable) {
  const Series series{{kMonday, 0}, {kMonday + 5min, -2.5}, {kMonday + 6min, 100}, {kMonday + 7min, 101}};
  EXPECT_EQ(must(forecast::decode(kVersionOne)), series);
  EXPECT_EQ(having_seen(series).save(), kVersionOne);
}

TEST(SavedHistory, RefusesEveryCutAndEveryFlippedBit) {
  for (size_t i = 0; i < kVersionOne.size(); ++i) {
    EXPECT_THAT(error_of(Predictor::restore(kVersionOne.substr(0, i))), HasSubstr("damaged"));
    for (int bit = 0; bit < 8; ++bit) {
      std::string flipped(kVersionOne);
      flipped[i] = static_cast<char>(flipped[i] ^ (1 << bit));
      EXPECT_THAT(error_of(Predictor::restore(flipped)), HasSubstr("damaged"));
      EXPECT_FALSE(forecast::has_newer_version(flipped));
    }
  }
}

TEST(SavedHistory, NamesAVersionThatItCannotRead) {
  const auto newer = "HRF\x02\xfb\x73\x92\x36"sv;
  EXPECT_TRUE(forecast::has_newer_version(newer));
  EXPECT_FALSE(forecast::has_newer_version(kVersionOne));
  EXPECT_THAT(error_of(Predictor::restore(newer)), HasSubstr("has version 2"));
}

}  // namespace
}  // namespace headroom::test
