#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include <gmock/gmock.h>

#include "forecast/same_time.h"
#include "history/legacy_colocation.h"
#include "history/workload_format.h"
#include "tests/support/must.h"
#include "tests/support/objects.h"
#include "tests/support/property.h"
#include "tests/support/wrong_clock.h"

namespace headroom::history {
namespace {

using Curve = WorkloadSeries::Curve;
using test::Excursion;
using test::kNow;
using testing::HasSubstr;

constexpr Time kFault = kNow - 3h;

std::string sealed(const WorkloadSeries& series) {
  return kWorkloadsEnvelope.seal(encode_workload({"shop", "Deployment", "web"}, 5min, series));
}

// 2 cores, and more for 45 minutes that begin a quarter of an hour after the present time of day.
double daily(Time time, double busy = 10) {
  return (time - kNow + (30 * 24h) - 15min) % 24h < 45min ? busy : 2;
}

void record_cores(WorkloadSeries& series, Point point) {
  series.record(point.time, {.used = Resources{point.value, 0}, .measured = 1, .wants_peaks = true});
}

// It is saved and read again an hour before the end.
WorkloadSeries series_of(const std::function<Point(Time)>& point_at, int days = 5) {
  WorkloadSeries series;
  for (Time time = kNow - (days * 24h); time <= kNow; time += 1min) {
    if (time == kNow - 1h) series = test::must(decode_workloads(sealed(series), time)).at(0).series;
    record_cores(series, point_at(time));
  }
  return series;
}

forecast::Rises::Rise rise_of(const WorkloadSeries& series, Time now = kNow, Duration lead = 20min) {
  const auto peaks = [&](Time time) { return series.at_time_of_week(Curve::PeakCpu, time); };
  return forecast::Rises(peaks, now, 0).within(lead);
}

TEST(Rises, ExpectWhatRecursAndNotWhatHappenedOnce) {
  const auto busy_on_last = [](int days) {
    return series_of([&](Time time) { return Point{time, time > kNow - (days * 24h) ? daily(time) : 2}; }, 8);
  };
  EXPECT_NEAR(rise_of(busy_on_last(8), kNow, 10min).likely, 0, 0.1);
  EXPECT_NEAR(rise_of(busy_on_last(8)).likely, 8, 0.1);
  EXPECT_NEAR(rise_of(busy_on_last(2)).likely, 0, 0.1);
  EXPECT_NEAR(rise_of(busy_on_last(2)).possible, 8, 0.1);
  EXPECT_NEAR(rise_of(busy_on_last(1)).possible, 0, 0.1);
}

TEST(WorkloadSeries, KeepsNoMarkOfAWrongClock) {
  for (const Excursion& excursion : test::excursions(1min)) {
    const WorkloadSeries series =
        series_of([&](Time time) { return Point{excursion.clock_at(time, kFault), daily(time)}; });
    EXPECT_NEAR(rise_of(series).likely, 8, 0.1) << excursion;
    EXPECT_GE(series.points(Curve::PeakCpu).size(), (5 * 96) - 1) << excursion;
  }
}

TEST(WorkloadSeries, KeepsItsDayThroughADowntimeOrAClockThatIsSetRightForGood) {
  for (const Duration jump : {60 * 24h, -730 * 24h}) {
    WorkloadSeries series = series_of([](Time time) { return Point{time, daily(time)}; });
    record_cores(series, {kNow + jump, 2});
    EXPECT_NEAR(rise_of(series, kNow + jump).likely, 8, 0.1);
    EXPECT_THAT(series.chart(Curve::CpuUsed, kNow + jump - 24h, kNow + jump), testing::SizeIs(1));
  }
}

TEST(WorkloadSeries, KeepsNoMarkOfABadSample) {
  for (const Time bad : {kFault, kNow - (5 * 24h)}) {
    for (const double value : {2e3, 1e10}) {
      const WorkloadSeries series = series_of(
          [&](Time time) { return Point{time, time >= bad && time < bad + 2min ? value : daily(time)}; });
      EXPECT_NEAR(rise_of(series).likely, 8, 0.1) << value;
      EXPECT_NEAR(rise_of(series).possible, 8, 0.1) << value;
    }
  }
}

TEST(WorkloadSeries, KeepsNoMarkOfABadFirstSample) {
  const WorkloadSeries series =
      series_of([](Time time) { return Point{time, time == kNow - 24h ? 2000.0 : 2}; }, 1);
  for (const Curve curve : {Curve::CpuUsed, Curve::PeakCpu})
    EXPECT_EQ(std::ranges::max(series.points(curve), {}, &Point::value).value, 2);
}

TEST(WorkloadSeries, LearnsAGreatRiseThatLastsOrRecurs) {
  const auto lasting = [](Time time) { return Point{time, daily(time, time < kNow - 49h ? 2 : 2000)}; };
  EXPECT_NEAR(rise_of(series_of(lasting, 3)).possible, 2000, 20);
  const auto brief = [](Time time) { return Point{time, (kNow + 20min - time) % 24h == 0s ? 2000.0 : 2}; };
  EXPECT_NEAR(rise_of(series_of(brief, 3)).possible, 2000, 20);
}

TEST(WorkloadSeries, ChartsAGreatRiseOnlyIfItLasted) {
  const auto highest = [](Duration high) {
    const WorkloadSeries series = series_of(
        [&](Time time) { return Point{time, time >= kFault && time < kFault + high ? 2000.0 : 2}; }, 1);
    return std::ranges::max(series.chart(Curve::CpuUsed, kNow - 24h, kNow), {}, &Point::value).value;
  };
  EXPECT_EQ(highest(1min), 2);
  EXPECT_EQ(highest(30min), 2000);
}

TEST(WorkloadSeries, ChartsTheLastHourByTheMinuteAndTheDayByTheQuarter) {
  WorkloadSeries series;
  for (Time time = kNow - 48h; time <= kNow; time += 30s)
    series.record(time, {.used = Resources{3, 1e9}, .pods = 7});
  const Series cores = series.chart(Curve::CpuUsed, kNow - 24h, kNow);
  EXPECT_EQ(cores.size(), (23 * 4) + 61);
  EXPECT_EQ(std::ranges::adjacent_find(cores, std::greater_equal(), &Point::time), cores.end());
  EXPECT_THAT(series.chart(Curve::Pods, kNow - 24h, kNow), testing::Each(testing::Field(&Point::value, 7)));
  EXPECT_NEAR(series.chart(Curve::MemoryUsed, kNow - 24h, kNow).at(0).value, 1e9, 1e6);
  EXPECT_THAT(series.chart(Curve::CpuRequested, kNow - 24h, kNow), testing::IsEmpty());
}

TEST(WorkloadSeries, LacksAWeekWhenItIsShortAndADowntimeWhenItHasAGap) {
  const auto steady = [](Time time) { return Point{time, 2}; };
  EXPECT_EQ(series_of(steady, 3).lacks_since(kNow), kNow - WorkloadSeries::kSpan);
  WorkloadSeries series = series_of(steady, 8);
  EXPECT_EQ(series.lacks_since(kNow), std::nullopt);
  record_cores(series, {kNow + 5h, 2});
  EXPECT_EQ(series.lacks_since(kNow + 5h), kNow);
}

TEST(WorkloadFormat, ComesBackWholeAndDamageIsNamed) {
  const std::string bytes = sealed(series_of([](Time time) { return Point{time, daily(time)}; }, 8));
  const StoredWorkload read = test::must(decode_workloads(bytes, kNow)).at(0);
  EXPECT_EQ(read.id.text(), "shop/Deployment/web");
  EXPECT_EQ(read.idle, 5min);
  EXPECT_EQ(sealed(read.series), bytes);
  EXPECT_NEAR(rise_of(read.series).likely, 8, 0.1);
  EXPECT_THAT(test::error_of(decode_workloads(bytes.substr(0, 900), kNow)), HasSubstr("damaged"));
  const std::string content(test::must(kWorkloadsEnvelope.open(bytes)));
  for (size_t size = 1; size < content.size(); size += 7) {
    EXPECT_FALSE(decode_workloads(kWorkloadsEnvelope.seal(content.substr(0, size)), kNow)) << size;
    EXPECT_FALSE(decode_legacy_colocation(kLegacyColocationEnvelope.seal(content.substr(0, size)), kNow))
        << size;
  }
}

// The series of the workloads "a", "b" and "c" are the same.
std::string sealed_three(const WorkloadSeries& series) {
  std::string content;
  for (const char* name : {"a", "b", "c"}) content += encode_workload({"shop", "Job", name}, {}, series);
  return kWorkloadsEnvelope.seal(content);
}

WorkloadSeries two_hours() {
  WorkloadSeries series;
  for (Time time = kNow - 2h; time <= kNow; time += 15min) record_cores(series, {time, 2});
  return series;
}

TEST(WorkloadFormat, ADamagedByteCostsAtMostOneWorkload) {
  const WorkloadSeries series = two_hours();
  const std::string bytes = sealed_three(series);
  const auto is_whole = [&](const StoredWorkload& each) { return sealed(each.series) == sealed(series); };
  for (size_t i = 0; i < bytes.size(); ++i) {
    for (const int bit : {0x10, 0x80}) {
      std::string damaged = bytes;
      damaged[i] = static_cast<char>(damaged[i] ^ bit);
      ASSERT_FALSE(has_newer_workloads(damaged)) << i;
      ASSERT_GE(std::ranges::count_if(salvage_workloads(damaged, kNow), is_whole), 2) << i;
    }
  }
}

TEST(WorkloadFormat, ADamagedCurveCostsNoOther) {
  const WorkloadSeries series = two_hours();
  std::string bytes = sealed_three(series);
  ++bytes[bytes.find("HRF") + 5];
  const StoredWorkload first = salvage_workloads(bytes, kNow).at(0);
  EXPECT_EQ(first.id.name, "a");
  EXPECT_THAT(first.series.points(Curve::CpuUsed), testing::IsEmpty());
  EXPECT_EQ(first.series.points(Curve::PeakCpu), series.points(Curve::PeakCpu));
}

TEST(WorkloadFormat, ANameThatIsDamagedIntoAnotherGetsNeitherSeries) {
  std::string bytes = sealed_three(two_hours());
  bytes[bytes.find("Job") + 5] = 'b';
  const std::vector<StoredWorkload> found = salvage_workloads(bytes, kNow);
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].id.name, "c");
}

TEST(WorkloadFormat, ANewerVersionIsKnownEvenIfDamagedOrOfOneCurve) {
  std::string damaged = Envelope{"HRS", 2}.seal("new");
  damaged[5] = 'x';
  EXPECT_TRUE(has_newer_workloads(damaged));
  const std::string curve = Envelope{"HRF", 2}.seal("");
  const std::string length{static_cast<char>(curve.size()), '\0'};
  EXPECT_TRUE(has_newer_workloads(kWorkloadsEnvelope.seal(length + curve)));
}

TEST(WorkloadFormat, IsBoundedHoweverWildTheSeries) {
  WorkloadSeries series;
  for (const Curve curve : WorkloadSeries::kCurves) {
    Series points;
    for (int i = 0; i < 700; ++i) points.push_back({kNow + (((i * 3) + (i % 2)) * 24h), i % 2 * 1e14});
    series.fill(curve, points, kNow);
  }
  const std::string name(300, 'x');
  EXPECT_LE(encode_workload({name, name, name, name}, 72h, series).size(), 9 * 1024);
}

// A map is the plain twin: over its size, it drops what is too old, and else the latest.
TEST(Tier, HoldsWhatAMapWouldWhateverTheClockDoes) {
  test::expect_property([](const std::vector<uint8_t>& steps) {
    constexpr int kRows = 6;
    Tier tier({.step = 1h, .rows = kRows, .maxima = 1});
    std::map<Time, double> twin;
    for (const uint8_t step : steps) {
      const Time now = kNow + (step % 16 * 1h);
      tier.add(now, std::array{static_cast<float>(step)});
      twin[now] = std::max<double>(twin[now], step);
      if (twin.size() > kRows)
        twin.erase(twin.begin()->first <= now - (kRows * 1h) ? twin.begin() : std::prev(twin.end()));
      Series expected;
      for (const auto& [time, value] : twin) expected.push_back({time, value});
      RC_ASSERT(tier.points(0) == expected);
      RC_ASSERT(tier.at(0, now) == twin.at(now));
    }
  });
}

}  // namespace
}  // namespace headroom::history
