#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>
#include <vector>

#include <gmock/gmock.h>

#include "vpa/decision/hpa_target.h"
#include "vpa/recommender/hour_series.h"
#include "vpa/recommender/packed_columns.h"

namespace headroom::test {
namespace {

TEST(PackedColumns, GivesBackNumbersOfAnyWidth) {
  std::mt19937 random(1);
  for (const size_t rows : {1, 2, 24, 25, 100}) {
    std::vector<uint32_t> cells(rows);
    for (uint32_t shift = 0; shift < 32; ++shift) {
      for (size_t row = 0; row < rows; ++row) cells.push_back(static_cast<uint32_t>(random()) >> shift);
    }
    for (size_t row = 0; row < rows; ++row) cells.push_back(row == 90 ? 1U << 31U : 0);
    for (size_t row = 0; row < rows; ++row) cells.push_back(row % 24 == 3 ? 30'000 : 7);
    const vpa::PackedColumns packed(cells, rows);
    EXPECT_EQ(packed.rows(), rows);
    EXPECT_EQ(packed.unpack(), cells);
  }
  EXPECT_TRUE(vpa::PackedColumns({}, 0).unpack().empty());
}

TEST(PackedColumns, AColumnTakesAsManyBitsAsItVariesBy) {
  std::mt19937 random(1);
  std::vector<uint32_t> cells(720, 30'000);
  EXPECT_LE(vpa::PackedColumns(cells, 720).bytes(), 32);
  for (uint32_t& cell : cells) cell += static_cast<uint32_t>(random() % 16);
  EXPECT_LE(vpa::PackedColumns(cells, 720).bytes(), 720 * 6 / 8);
}

TEST(HourSeries, HoldsWhatAPlainListWould) {
  std::mt19937 random(1);
  const auto below = [&](int64_t end) { return static_cast<int64_t>(random() % end); };
  const auto byte = [&] { return static_cast<uint8_t>(random()); };
  std::vector<vpa::Hour> plain(50);
  vpa::HourSeries series(plain);
  for (int step = 1; step <= 300; ++step) {
    const int64_t dropped = step % 100 == 0 ? 80 : below(2);
    plain.erase(plain.begin(), plain.begin() + std::min<int64_t>(dropped, std::ssize(plain)));
    plain.resize(plain.size() + 1);
    series.advance(dropped, std::ssize(plain));
    if (step % 70 == 0) {
      plain.insert(plain.begin(), 3, vpa::Hour());
      series.prepend(3);
    }
    const int64_t index = step % 30 == 0 ? below(std::ssize(plain)) : std::ssize(plain) - 1;
    plain[index] = {{static_cast<uint16_t>(1 + below(60'000)), byte()}, {byte(), byte(), byte()}, byte()};
    series.at(index) = plain[index];

    const std::vector<vpa::Hour> all = series.all();
    ASSERT_EQ(all.size(), plain.size());
    ASSERT_EQ(std::memcmp(all.data(), plain.data(), all.size() * sizeof(vpa::Hour)), 0) << step;
    double peak = 0;
    int64_t sampled = 0;
    for (const vpa::Hour& hour : plain) {
      peak = std::max(peak, hour.peak(Resource::Cpu));
      sampled += hour.has(Resource::Cpu) ? 1 : 0;
    }
    ASSERT_EQ(series.peak(Resource::Cpu), peak);
    ASSERT_EQ(series.sampled(Resource::Cpu), sampled);
  }
}

TEST(HourlyDemand, KeepsFiveDigitsAndNeverLowersAPeak) {
  const Time start(20'454 * 24h);
  const auto amount = [](int hour) { return static_cast<float>(1e-4 * std::pow(1.7, hour)); };
  vpa::HourlyDemand demand;
  for (int hour = 0; hour < 80; ++hour) demand.add(start + (hour * 2h), amount(hour), 1);
  const std::vector<kube::DemandHour> hours = demand.hours();
  ASSERT_EQ(hours.size(), 80);
  for (int hour = 0; hour < 80; ++hour) {
    EXPECT_EQ(hours[hour].start, start + (hour * 2h));
    EXPECT_EQ(hours[hour].samples, 1);
    EXPECT_GE(hours[hour].peak, amount(hour));
    EXPECT_LE(hours[hour].peak, 1.00011 * amount(hour));
    EXPECT_NEAR(hours[hour].mean / amount(hour), 1, 0.00006);
  }
}

TEST(HourlyDemand, KeepsRoundAmountsExact) {
  for (const double amount : {0.0, 0.001, 0.4, 12.345, 400 * kMebibyte, 12 * kGibibyte}) {
    vpa::HourlyDemand demand;
    for (int hour = 0; hour < 5; ++hour) demand.add(Time(20'454 * 24h) + (hour * 1h), amount, 1);
    const auto exact = static_cast<float>(amount);
    EXPECT_EQ(demand.hours().front(), (kube::DemandHour{Time(20'454 * 24h), 1, exact, exact, exact}));
  }
}

}  // namespace
}  // namespace headroom::test
