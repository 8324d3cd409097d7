#include "metrics-adapter/prometheus/past/resampler.h"

#include <gmock/gmock.h>

#include "metrics-adapter/prometheus/past/steps.h"

namespace headroom::test {
namespace {

using metrics::Resampler;
using metrics::Step;

constexpr Time kBegin(20'000 * 24h);
const metrics::Instance kApp{"web-0", "app"};

// Each sample is a second since kBegin, and a value.
metrics::LabelledSeries series(const std::vector<std::pair<int, double>>& samples,
                               const std::string& id = "") {
  metrics::LabelledSeries one{{{"pod", "web-0"}, {"container", "app"}, {"id", id}}};
  for (const auto& [second, value] : samples) one.points.push_back({kBegin + (second * 1s), value});
  return one;
}

metrics::LabelledSeries steady(int from, int to, double first, double cores, const std::string& id = "") {
  std::vector<std::pair<int, double>> samples;
  for (int second = from; second <= to; second += 30)
    samples.emplace_back(second, first + (cores * (second - from)));
  return series(samples, id);
}

class CpuTimeline : public testing::Test {
 protected:
  void take(const std::vector<metrics::LabelledSeries>& all) {
    for (const auto& one : all) resampler.add(one);
    steps = resampler.take(kBegin + 24h)[kApp];
  }

  double seconds_used() const {
    double sum = 0;
    for (const Step& step : steps) sum += 60 * step.amount;
    return sum;
  }

  double peak() const { return std::ranges::max(steps, {}, &Step::peak).peak; }
  std::optional<Time> last_start() const { return resampler.start_before(kApp, kBegin + 24h); }

  Resampler resampler{Resampler::Kind::Counter, 1min, kBegin};
  std::vector<Step> steps;
};

TEST_F(CpuTimeline, CountsUnevenScrapesAndResetsOnce) {
  take({series({{7, 5000}, {81, 5074}, {95, 5088}, {200, 5193}, {230, 20}, {260, 50}})});
  EXPECT_NEAR(seconds_used(), 193 + 50, 1e-6);
  EXPECT_EQ(last_start(), kBegin + 210s);
}

TEST_F(CpuTimeline, CountsTwinsOnceAndEachFillsTheOthersGaps) {
  take({steady(0, 1200, 9000, 2, "a"), steady(611, 3611, 9000 + 1222, 2, "b"),
        steady(3000, 4200, 15'000, 2, "a")});
  EXPECT_NEAR(seconds_used(), 2 * 4200, 1e-6);
  EXPECT_NEAR(peak(), 2, 1e-9);
  EXPECT_FALSE(last_start());
}

TEST_F(CpuTimeline, ADeadContainerThatLingersHidesNothing) {
  take({series({{0, 900}, {30, 930}, {60, 930}, {90, 930}, {120, 930}}, "old"),
        steady(70, 130, 10, 1, "new")});
  EXPECT_NEAR(seconds_used(), 30 + 70, 1e-6);
}

TEST_F(CpuTimeline, KeepsThePeakBetweenTwoScrapesBesideTheMean) {
  take({series({{0, 900}, {15, 900}, {30, 930}, {45, 930}, {60, 930}})});
  ASSERT_EQ(steps.size(), 1);
  EXPECT_EQ(steps[0].sample, 0.5);
  EXPECT_EQ(steps[0].peak, 2);
}

TEST_F(CpuTimeline, NeitherTheBeginningOfDataNorTheEndOfAGapIsAStart) {
  take({steady(100, 700, 86, 0.001), steady(4000, 4600, 90, 0.001)});
  EXPECT_FALSE(last_start());
  EXPECT_NEAR(peak(), 0.001, 1e-9);
  EXPECT_NEAR(seconds_used(), 1.2, 1e-6);
}

TEST_F(CpuTimeline, NewLabelsOnAnOldContainerAreNoStart) {
  take({steady(0, 3000, 86, 0.001, "before"), steady(3030, 4000, 89.03, 0.001, "after")});
  EXPECT_FALSE(last_start());
  EXPECT_NEAR(peak(), 0.001, 1e-9);
}

TEST_F(CpuTimeline, AStartThatIsOverByTheFirstScrapeIsStillSeen) {
  take({steady(0, 3000, 5000, 0.02, "old"), steady(3060, 4000, 45, 0.02, "new")});
  EXPECT_EQ(last_start(), kBegin + 3030s);
  EXPECT_NEAR(peak(), 1.5, 1e-9);
}

TEST_F(CpuTimeline, AStartDuringAnOutageIsSpreadOverIt) {
  take({steady(0, 3000, 5000, 0.02, "old"), steady(3240, 4000, 240, 0.02, "new")});
  EXPECT_NEAR(peak(), 1, 1e-9);
}

TEST_F(CpuTimeline, OneScrapeOfAJobIsEnoughWithItsRecordedTimes) {
  resampler.add_start(kApp, kBegin + 100s);
  resampler.add_end("web-0", kBegin + 150s);
  take({series({{125, 75}})});
  EXPECT_NEAR(seconds_used(), 150, 1e-6);
  EXPECT_NEAR(peak(), 3, 1e-9);
}

TEST_F(CpuTimeline, OneWrongSampleChangesNothing) {
  take({series({{0, 9000}, {30, 9030}, {60, 9e18}, {90, 9090}, {120, 0}, {150, 9150}, {180, 9180}})});
  EXPECT_NEAR(seconds_used(), 180, 1e-6);
  EXPECT_NEAR(peak(), 1, 1e-9);
}

TEST_F(CpuTimeline, GivesTheSameStepsHoweverThePastIsCut) {
  const std::vector<metrics::LabelledSeries> all{steady(7, 3000, 900, 1, "a"), steady(3050, 5000, 40, 2, "b"),
                                                 steady(5400, 9000, 5000, 3, "b")};
  take(all);
  Resampler cut(Resampler::Kind::Counter, 1min, kBegin);
  std::vector<Step> pieces;
  for (Time read = kBegin; read < kBegin + 4h; read += 431s) {
    for (metrics::LabelledSeries one : all) {
      std::erase_if(one.points, [&](const Point& point) { return point.time > read; });
      cut.add(one);
    }
    std::ranges::copy(cut.take(read - Resampler::kLookAhead)[kApp], std::back_inserter(pieces));
  }
  ASSERT_EQ(pieces.size(), steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    EXPECT_NEAR(pieces[i].amount, steps[i].amount, 1e-9) << i;
    EXPECT_NEAR(pieces[i].peak, steps[i].peak, 1e-9) << i;
  }
}

TEST(MemoryTimeline, ALoneSpikeIsAPeakButAddsNothingToTheTotal) {
  Resampler resampler(Resampler::Kind::Gauge, 1min, kBegin);
  resampler.add(series({{0, 100}, {30, 9e18}, {60, 100}}));
  const Step step = resampler.take(kBegin + 1h)[kApp].at(0);
  EXPECT_EQ(step.sample, 9e18);
  EXPECT_EQ(step.amount, 100);
}

TEST(PastTotals, DoNotFallWherePodsWereLastScrapedAtDifferentTimes) {
  metrics::StepTotals totals(1min);
  for (const int offset : {5, 25, 55}) {
    Resampler resampler(Resampler::Kind::Counter, 1min, kBegin);
    resampler.add(steady(offset, 3600 + (2 * offset), 9000, 1));
    totals.add(resampler.take(kBegin + 2h)[kApp]);
  }
  ASSERT_EQ(totals.sums(Time::max()).size(), 59);
  for (const metrics::StepTotals::Sum& sum : totals.sums(Time::max())) EXPECT_NEAR(sum.amount, 3, 1e-9);
}

}  // namespace
}  // namespace headroom::test
