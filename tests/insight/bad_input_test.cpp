#include <cmath>
#include <numbers>

#include <gmock/gmock.h>

#include "base/async/virtual_loop.h"
#include "insight/anomalies/detector.h"
#include "insight/capacity/history.h"
#include "insight/capacity/tracker.h"
#include "insight/usage_summary.h"
#include "tests/support/memory_storage.h"
#include "tests/support/objects.h"
#include "tests/support/wrong_clock.h"

namespace headroom::insight {
namespace {

using test::Excursion;
using test::kNow;

double daily_cores(Time time) {
  return 4 - (2 * std::cos(to_seconds(time - kNow) / to_seconds(12h) * std::numbers::pi));
}

// Something goes wrong after five days. Half a day later, use triples.
void expect_band_unmarked(const Excursion& excursion, double factor) {
  history::WorkloadSeries series;
  forecast::UsualBand band;
  const LogScale scale(Resource::Cpu);
  const auto observe = [&](Time now, double cores) {
    series.record(now, {.used = Resources{cores, 0}, .measured = 1});
    const auto past = [&](Time time) {
      return scale.level_of(series.at(history::WorkloadSeries::Curve::TypicalCpu, time));
    };
    return band.observe(past, now, scale.level_of(cores));
  };
  Time time = kNow - (5 * 24h);
  for (; time < kNow + 12h; time += 5min)
    ASSERT_FALSE(observe(excursion.clock_at(time, kNow), daily_cores(time) * (time == kNow ? factor : 1)));
  std::optional<forecast::UsualBand::Edges> outside;
  for (int step = 0; step < 6; ++step, time += 5min) outside = observe(time, 3 * daily_cores(time));
  EXPECT_NEAR(scale.amount_at(outside.value_or(forecast::UsualBand::Edges()).upper), 9, 1);
}

TEST(AnomalyBand, KeepsNoMarkOfAWrongClockOrABadSample) {
  for (const Excursion& excursion : test::excursions(5min)) {
    SCOPED_TRACE(excursion);
    expect_band_unmarked(excursion, 1);
  }
  for (const double factor : {0.0, 1e3, 1e10}) expect_band_unmarked({}, factor);
}

TEST(MemoryGrowth, IsFoundThroughAWrongClockAndABadSample) {
  for (const Excursion& excursion : test::excursions(5min)) {
    Growth growth;
    for (Time time = kNow - 4h; time < kNow + 4h; time += 5min) {
      const double bytes = 1e9 + (1e8 * to_seconds(time - kNow) / 3600);
      growth.observe(excursion.clock_at(time, kNow), time == kNow - 1h ? 1000 * bytes : bytes);
    }
    EXPECT_NEAR(growth.climb().value_or(Growth::Climb()).to, 1.2e9, 1e7) << excursion;
  }
}

UsageSummary usage_summary_at(Time time, double cores) {
  UsageSummary usage_summary{.time = time};
  usage_summary.cluster.nodes = usage_summary.cluster.measured_nodes = 1;
  usage_summary.cluster.allocatable = usage_summary.cluster.measured_allocatable = {10, 1e10};
  usage_summary.cluster.measured_use = {cores, 1e9};
  return usage_summary;
}

using MemoryStorage = test::MemoryStorage<kube::LoadHistory>;

TEST(CapacityHistory, IsNotErasedByAProcessWhoseClockIsWrong) {
  ClusterHistory month;
  for (Time time = kNow - kHistoryKept; time < kNow; time += kHistoryStep)
    month[{}].cpu.used.push_back({time, 4});
  for (const Excursion& excursion : test::excursions(1min)) {
    VirtualLoop loop(kNow + 1h);
    MemoryStorage api;
    api.put("cluster", store_history(month, kNow));
    CapacityTracker({loop, [] { return true; }, api.storage()})
        .record(usage_summary_at(kNow + excursion.error, 4));
    ASSERT_EQ(api.writes, 1);

    CapacityTracker tracker({loop, [] { return true; }, api.storage()});
    for (Time time = kNow; time < kNow + 1h; time += 5min)
      tracker.record(usage_summary_at(excursion.clock_at(time, kNow + 5min), 4));
    const Series shown = tracker.recorder().chart(kHistoryKept).cpu.used;
    EXPECT_GE(std::ssize(shown), (kHistoryKept / kHistoryStep) - 4) << excursion;
    EXPECT_EQ(shown.back().time, kNow + 55min) << excursion;
    EXPECT_GE(restore_history(api.objects.at("cluster")).at({}).cpu.used.size(), month[{}].cpu.used.size())
        << excursion;
  }
}

TEST(CapacityOutlook, ShowsAShortageInTheRoundInWhichNodesAreLost) {
  ClusterHistory week;
  for (Time time = kNow - (8 * 24h); time < kNow; time += kHistoryStep)
    week[{}].cpu.used.push_back({time, 6});
  VirtualLoop loop(kNow);
  MemoryStorage api;
  api.put("cluster", store_history(week, kNow));
  CapacityTracker tracker({loop, [] { return true; }, api.storage()});
  UsageSummary usage_summary = usage_summary_at(kNow, 6);
  tracker.record(usage_summary);
  loop.run_for(0s);
  EXPECT_FALSE(tracker.outlook().cpu.used.shortage);
  usage_summary.cluster.allocatable.cpu = usage_summary.cluster.measured_allocatable.cpu = 5;
  tracker.record(usage_summary);
  loop.run_for(0s);
  EXPECT_EQ(tracker.outlook().cpu.used.shortage.value_or(Shortage()).likely, kNow);
}

TEST(CapacityHistory, LeavesOutUseThatTheNodesCannotHave) {
  CapacityRecorder recorder;
  for (const double cores : {4, 4000, 6}) recorder.record(usage_summary_at(kNow, cores));
  EXPECT_THAT(recorder.history().at({}).cpu.used, testing::ElementsAre(Point{kNow, 5}));
}

}  // namespace
}  // namespace headroom::insight
