#include <cmath>
#include <numbers>
#include <random>

#include <gmock/gmock.h>

#include "base/formats/envelope.h"
#include "base/text/text.h"
#include "tests/support/must.h"
#include "tests/support/property.h"
#include "tests/support/units.h"
#include "tests/vpa/fixture.h"
#include "vpa/recommender/advice.h"

namespace headroom::test {
namespace {

using namespace vpa;  // NOLINT(google-build-using-namespace)
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

constexpr Time kStart(20'454 * 24h);  // 1 January 2026.
const Policy kUpstream{.settings = {.strategy = Strategy::Upstream}};
const Policy kPercentile{.settings = {.strategy = Strategy::Percentile}};

struct Workload {
  explicit Workload(int count = 1) : replicas(count) {}

  // `use` gives each replica's sample, without its time.
  Workload& run(Duration length, const std::function<UsageSample()>& use, Duration step = 10min) {
    for (const Time end = now + length; now < end; now += step) {
      for (ReplicaState& replica : replicas) {
        UsageSample sample = use();
        sample.time = now;
        usage.add(sample, replica);
      }
    }
    return *this;
  }

  Workload& steady(Duration length, double cpu, double memory, Duration step = 10min) {
    return run(length, [&] { return UsageSample{{}, cpu, memory}; }, step);
  }

  Workload& noisy(Duration length, double spread, Duration step = 10min) {
    std::lognormal_distribution<double> noise(0, spread);
    return run(length, [&] { return UsageSample{{}, noise(random), 1000 * kMi * noise(random)}; }, step);
  }

  ResourceAdvice cpu(const Policy& policy = {}) const { return advise(usage, policy).cpu.value(); }
  ResourceAdvice memory(const Policy& policy = {}) const { return advise(usage, policy).memory.value(); }

  Time now = kStart;
  UsageStats usage;
  std::vector<ReplicaState> replicas;
  std::mt19937 random{1};
};

Result<UsageStats> imported(const std::string& status) {
  return decode_json(status, UsageStats::from_checkpoint);
}

TEST(Recommender, TheMarginFollowsHowMuchAWorkloadVaries) {
  const Workload calm = Workload().noisy(7 * 24h, 0.01);
  const Workload wild = Workload().noisy(7 * 24h, 0.3);
  EXPECT_THAT(calm.cpu().request, between(1.016, 1.04));
  EXPECT_THAT(calm.memory().request, between(1025 * kMi, 1045 * kMi));
  // The true 95th percentiles, of samples and of daily peaks, are 1.64 and 2.76 times the median.
  EXPECT_THAT(wild.cpu().request, between(1.55, 1.8));
  EXPECT_THAT(wild.memory().request, between(2200 * kMi, 3000 * kMi));
}

TEST(Recommender, ManyReplicasGiveThePercentileOfAllTheirSamples) {
  const Workload many = Workload(200).noisy(26h, 0.3, 30min);
  EXPECT_THAT(many.cpu().request, between(1.6, 1.72));
  EXPECT_THAT(many.cpu(kPercentile).request, between(1.1 * 1.6, 1.1 * 1.69));
  EXPECT_LT(many.cpu({.settings = {.percentile = 80}}).request, 1.35);
}

TEST(Recommender, AdviceHoldsStillThroughADailyCycle) {
  Workload wave;
  const auto use = [&] {
    const double phase = std::sin(2 * std::numbers::pi * to_seconds(wave.now - kStart) / to_seconds(24h));
    return UsageSample{{}, 1 + (0.8 * phase), (500 + (200 * phase)) * kMi};
  };
  const Advice first = advise(wave.run(4 * 24h, use).usage);
  for (int hour = 0; hour < 24; ++hour) {
    wave.run(1h, use);
    EXPECT_THAT(wave.cpu().request, between(0.97 * first.cpu->request, 1.03 * first.cpu->request));
    EXPECT_THAT(first.memory->request, between(wave.memory().lower, wave.memory().upper));
    EXPECT_GT(wave.memory().request, 700 * kMi);
  }
}

TEST(Recommender, ALastingRiseIsFollowedWithinHours) {
  Workload workload = Workload().steady(14 * 24h, 0.2, 300 * kMi).steady(4h, 1, 900 * kMi);
  EXPECT_GE(workload.cpu().request, 1);
  EXPECT_GT(workload.cpu().lower, 0.25);
  EXPECT_GE(workload.memory().request, 900 * kMi);
  EXPECT_GT(workload.memory().lower, 800 * kMi);
}

TEST(Recommender, AFreakPeakSetsTheLimitForAMonthButNotTheRequest) {
  Workload workload = Workload().noisy(24h, 0.02).steady(10min, 1, 8000 * kMi).noisy(13 * 24h, 0.02);
  EXPECT_LT(workload.memory().request, 1400 * kMi);
  workload.noisy(15 * 24h, 0.02, 1h);
  for (const Policy& policy : {Policy(), kPercentile, kUpstream})
    EXPECT_GE(workload.memory(policy).limit, 8000 * kMi);
  EXPECT_LT(workload.noisy(3 * 24h, 0.02, 1h).memory().limit, 2000 * kMi);
}

TEST(Recommender, ThePercentileStrategyIsAdjustable) {
  Workload ramp;
  int step = 0;
  ramp.run(1000 * 6min, [&] { return UsageSample{{}, ++step / 1000.0, step * kMi}; }, 6min);
  EXPECT_NEAR(ramp.cpu(kPercentile).request, 0.95 * 1.1, 0.005);
  const Policy adjusted{.settings = {Strategy::Percentile, 80, 1.5, 0.2}};
  EXPECT_NEAR(ramp.cpu(adjusted).request, 0.8 * 1.5 * 1.2, 0.005);
  EXPECT_NEAR(ramp.memory(adjusted).request / kMi, 800 * 1.5 * 1.2, 6);
  EXPECT_THAT(ramp.cpu(adjusted).reason, AllOf(HasSubstr("p80"), HasSubstr("times 1.5, plus 20%")));
}

TEST(Recommender, TheUpstreamStrategyGivesTheStockFigures) {
  const Workload day = Workload().steady(24h + 1min, 0.5, kGibibyte, 1min);
  EXPECT_EQ(day.cpu(kUpstream).request, 0.587);
  EXPECT_EQ(day.cpu(kUpstream).lower, 0.585);
  EXPECT_EQ(day.cpu(kUpstream).upper, 1.174);
  EXPECT_EQ(day.memory(kUpstream).request, 1238659775);

  const Workload tiny = Workload().steady(1h, 0.001, 15e6);
  EXPECT_EQ(tiny.memory({.settings = {.strategy = Strategy::Upstream, .floor = {0, 0}}}).request, 23574998);
  EXPECT_EQ(tiny.memory(kUpstream).request, 262144000);
  EXPECT_EQ(tiny.cpu({.settings = kUpstream.settings, .containers_in_pod = 2}).request, 0.012);
}

TEST(Recommender, TheUpstreamStrategyCountsOnePeakForEachReplicaAndDay) {
  Workload workload(20);
  workload.steady(1h, 1, 15e6).steady(1h, 1, kGibibyte);
  workload.usage.add({workload.now, 1, 8 * kGibibyte}, workload.replicas[0]);
  EXPECT_EQ(workload.memory(kUpstream).request, 1238659775);
  EXPECT_GT(workload.usage.percentile(Resource::Memory, 0.01), kGibibyte);
}

TEST(Recommender, OneOomKillAmongManyReplicasRaisesTheAdviceAtOnce) {
  Workload workload = Workload(50).steady(2 * 24h, 0.2, 400 * kMi, 1h);
  workload.usage.add_oom_kill(workload.now, 1000 * kMi);
  for (const Policy& policy : {Policy(), kPercentile, kUpstream}) {
    const ResourceAdvice advice = workload.memory(policy);
    EXPECT_EQ(advice.request, 1200 * kMi);
    EXPECT_EQ(advice.lower, 1200 * kMi);
    EXPECT_EQ(advice.cause, Cause::OomKill);
    EXPECT_THAT(advice.reason, HasSubstr("after an OOM kill at 1000Mi on 2026-01-03"));
  }
  const std::string before = workload.usage.save();
  workload.usage.add_oom_kill(workload.now, 1000 * kMi);
  EXPECT_EQ(workload.usage.save(), before);

  workload.steady(8 * 24h, 0.2, 400 * kMi, 2h);
  EXPECT_LT(workload.memory().request, 410 * kMi);
  EXPECT_GE(workload.memory().limit, 1200 * kMi);
}

TEST(Recommender, AContainerThatIsKilledBeforeAnySampleGrowsFromItsLimit) {
  UsageStats usage;
  usage.add_oom_kill(kStart, 100 * kMi);
  EXPECT_EQ(advise(usage).memory.value().request, 200 * kMi);
  usage.add_oom_kill(kStart + 1min, 200 * kMi);
  const Advice advice = advise(usage);
  EXPECT_EQ(advice.memory.value().request, 300 * kMi);
  EXPECT_FALSE(advice.cpu);
  EXPECT_THAT(advice.caution, HasSubstr("too little history"));
}

TEST(Recommender, AKillWithNoLimitCountsAtWhatWasInUse) {
  Workload workload = Workload().steady(2 * 24h, 0.2, kGibibyte);
  workload.usage.add_oom_kill(workload.now, 0);
  EXPECT_EQ(workload.memory().request, 1229 * kMi);
}

TEST(Recommender, ThrottledCpuIsNotMistakenForLowDemand) {
  const auto advice_for = [](const UsageSample& sample) {
    return Workload().run(2 * 24h, [&] { return sample; }).cpu();
  };
  const ResourceAdvice pinned = advice_for({.cpu = 0.499, .cpu_limit = 0.5});
  EXPECT_GT(pinned.lower, 0.5);
  EXPECT_EQ(pinned.cause, Cause::Throttling);
  EXPECT_THAT(pinned.reason, HasSubstr("throttled in 100%"));

  const ResourceAdvice bursty = advice_for({.cpu = 0.1, .cpu_limit = 1, .throttled = 0.4});
  EXPECT_GT(bursty.request, 0.16);
  EXPECT_GE(bursty.limit, 1.5);
  EXPECT_EQ(advice_for({.cpu = 0.1, .cpu_limit = 1, .throttled = 0.01}).cause, Cause::Usage);
}

TEST(Recommender, ThrottlingAtALowerLimitHidesNoRealPeak) {
  const auto throttled = [] { return UsageSample{.cpu = 0.7, .cpu_limit = 0.7}; };
  EXPECT_NEAR(Workload().run(2h, throttled).cpu().least_limit, 0.7, 0.002);
  EXPECT_NEAR(Workload().steady(10min, 0.9, kMi).run(2h, throttled).cpu().least_limit, 0.9, 0.002);
  EXPECT_NEAR(Workload().run(2h, throttled).steady(10min, 1.2, kMi).cpu().least_limit, 1.2, 0.002);

  Workload merged = Workload().steady(10min, 1.2, kMi);
  merged.usage.fill_from(Workload().run(2h, throttled).usage);
  EXPECT_NEAR(merged.cpu().least_limit, 1.2, 0.002);
}

TEST(Recommender, TheReasonNamesTheFloorOrCapThatDecided) {
  const Workload idle = Workload().steady(2 * 24h, 0, 2 * kMi);
  EXPECT_EQ(idle.cpu().request, 0.01);
  EXPECT_THAT(idle.memory().reason, HasSubstr("raised to 16Mi by the floor"));
  EXPECT_EQ(idle.cpu({.settings = {.floor = {0.002}}}).request, 0.002);

  const Workload busy = Workload().steady(2 * 24h, 1, kGibibyte);
  const Policy policy{.resources = {{.floors = {{1.5, "the LimitRange"}, {2, "minAllowed"}}},
                                    {.caps = {{800 * kMi, "maxAllowed"}, {500 * kMi, "the largest node"}}}}};
  EXPECT_THAT(busy.cpu(policy).reason,
              AllOf(HasSubstr("raised to 2 by minAllowed"), Not(HasSubstr("LimitRange"))));
  const ResourceAdvice memory = busy.memory(policy);
  EXPECT_THAT(memory.reason, HasSubstr("held to 500Mi by the largest node"));
  EXPECT_EQ(memory.cause, Cause::Cap);
  EXPECT_GE(memory.uncapped, kGibibyte);
  EXPECT_GE(memory.limit, kGibibyte);
}

TEST(Recommender, ConfidenceGrowsWithHistoryAndGapsDoNotCount) {
  EXPECT_EQ(advise(UsageStats()).caution, "there is no usage history");
  Workload workload = Workload().steady(3h + 10min, 1, kGibibyte);
  EXPECT_THAT(advise(workload.usage).caution, HasSubstr("too little history: 3h,"));
  EXPECT_GT(workload.memory().request, 1.2 * kGibibyte);
  workload.now += 10 * 24h;
  EXPECT_LT(advise(workload.steady(1h, 1, kGibibyte).usage).confidence, 0.25);
  const Advice later = advise(workload.steady(7 * 24h, 1, kGibibyte).usage);
  EXPECT_GT(later.confidence, 0.85);
  EXPECT_EQ(later.caution, "");
  EXPECT_LT(advise(Workload().noisy(7 * 24h, 1).usage).confidence, 0.8);
}

TEST(Recommender, RepeatedAndSenselessSamplesChangeNothing) {
  Workload workload = Workload().noisy(3h, 0.1);
  const std::string before = workload.usage.save();
  workload.usage.add({workload.now - 10min, 9, 9e9}, workload.replicas[0]);
  workload.usage.add({workload.now, NAN, -1}, workload.replicas[0]);
  workload.usage.add({workload.now, -1, INFINITY}, workload.replicas[0]);
  workload.usage.add({workload.now, 9e15, 9e15}, workload.replicas[0]);
  workload.usage.add({.time = workload.now + 1min, .cpu = 60, .memory = 9e10, .ceiling = {2, 2e9}},
                     workload.replicas[0]);
  EXPECT_EQ(workload.usage.save(), before);
}

TEST(Recommender, UseFarAboveALimitIsBelievedOnceItLasts) {
  const auto unenforced = [] { return UsageSample{.cpu = 3, .ceiling = {1}}; };
  EXPECT_NEAR(Workload().run(20min, unenforced).usage.peak(Resource::Cpu), 3, 0.01);
}

TEST(Recommender, WhatEveryStartNeedsIsRequestedHoweverLongAgoTheLastWas) {
  Workload model;
  model.run(10min, [] {
    return UsageSample{.cpu = 0.1, .memory = 11 * kGibibyte, .cpu_peak = 1.8, .starting = true};
  });
  model.steady(45 * 24h, 0.02, 4 * kGibibyte, 1h);
  EXPECT_EQ(model.memory().request, 11 * kGibibyte);
  EXPECT_THAT(model.memory().reason, HasSubstr("the 11Gi that it needs as it starts"));
  EXPECT_LT(model.cpu().request, 0.03);
  EXPECT_GE(model.cpu().safe_limit, 1.8);
  EXPECT_EQ(advise(must(UsageStats::restore(model.usage.save()))), advise(model.usage));
}

TEST(Recommender, APeakThatHasComeOnThreeDaysIsRequested) {
  Workload model;
  for (int i = 0; i < 3; ++i) model.steady(10min, 1, 11 * kGibibyte).steady(4 * 24h, 1, 4 * kGibibyte);
  EXPECT_GE(model.memory().request, 11 * kGibibyte);
}

TEST(Recommender, ThreeRunsOfAJobAreEnoughHistory) {
  Workload nightly;
  for (int run = 1; run <= 3; ++run) {
    EXPECT_NE(advise(nightly.usage, {.is_job = true}).caution, "");
    nightly.steady(30min, 1, kGibibyte).now += 23h + 30min;
  }
  EXPECT_EQ(advise(nightly.usage, {.is_job = true}).caution, "");
  EXPECT_LT(nightly.cpu({.is_job = true}).request, 1.05);
  EXPECT_NE(advise(nightly.usage).caution, "");
}

TEST(Recommender, APastLoadedLaterGivesTheAdviceOfHavingSeenIt) {
  Workload whole = Workload().noisy(3 * 24h, 0.2);
  Workload live = whole;
  const UsageStats past = std::exchange(live.usage, {});
  whole.noisy(90min, 0.2);
  live.noisy(90min, 0.2).usage.fill_from(past);
  EXPECT_EQ(advise(live.usage), advise(whole.usage));

  const std::string before = live.usage.save();
  live.usage.fill_from(past);
  EXPECT_EQ(live.usage.save(), before);
  UsageStats fresh;
  fresh.fill_from(whole.usage);
  EXPECT_EQ(advise(fresh), advise(whole.usage));
}

void expect_consistent(const UsageStats& usage, const Policy& policy, double peak) {
  const Advice advice = advise(usage, policy);
  RC_ASSERT(advice.confidence >= 0 && advice.confidence <= 1);
  for (const Resource resource : kResources) {
    if (!advice[resource]) continue;
    const ResourceAdvice& each = *advice[resource];
    RC_ASSERT(each.lower > 0 && each.lower <= each.request && each.request <= each.upper);
    RC_ASSERT(each.request <= each.limit && std::isfinite(each.upper));
  }
  RC_ASSERT(peak == 0 || advice.memory.value().least_limit >= peak);
  RC_ASSERT(advise(must(UsageStats::restore(usage.save())), policy) == advice);
}

TEST(Recommender, AnyHistoryGivesConsistentAdviceThatSurvivesARestart) {
  expect_property([] {
    UsageStats usage;
    std::vector<ReplicaState> replicas(60);
    Time now = kStart;
    double peak = 0;
    for (int i = pick(0, 59); i >= 0; --i) {
      now += 1min * pick(-90, pick(0, 1) == 0 ? 100 : 700);
      const double memory = std::pow(2, pick(0, 38));
      if (pick(0, 5) == 0) {
        usage.add_oom_kill(now, memory);
        continue;
      }
      usage.add({now, pick(0, 4000) / 1000.0, memory, pick(0, 3) * 1.0, pick(0, 10) / 10.0}, replicas[i]);
      peak = std::max(peak, memory);
    }
    expect_consistent(usage, {.settings = {static_cast<Strategy>(pick(0, 2)), pick(500, 999) / 10.0}}, peak);
  });
}

TEST(StoredUsage, AMonthTakesAFewKiBAndKeepsTodaysPeak) {
  Workload workload = Workload(2).noisy(40 * 24h, 0.5, 30min).steady(1min, 1, 50 * kGibibyte);
  const std::string bytes = workload.usage.save();
  EXPECT_LT(bytes.size(), 8 * 1024);
  EXPECT_GE(advise(must(UsageStats::restore(bytes))).memory.value().least_limit, 50 * kGibibyte);
}

TEST(StoredUsage, VersionOneStillOpens) {
  const UsageStats usage = must(UsageStats::restore(
      must(base64_decode("SFJVAQBAIEZIRwYAALb9h0lHBgAEAAAAAAAAAABAIEZIRwYAGQAAAAEAdUrwX/op2j8AQCBGSEcGAAC2"
                         "/YdJRwYABAAAAAAAAAAAoPdjXEcGABEAAAABAAAAAAAAAPA/AEAgRkhHBgACAAF4AYAAAAAAAXgBgAAA"
                         "AAACABhyMb8BAAAAGHIxvwEAAAAAAAAAAAAAAAAAAAABAACIR/NJRwYAAAAAAAAAwEGfwP0x"))));
  EXPECT_EQ(usage.observed(Resource::Cpu), 90min);
  EXPECT_EQ(usage.peak(Resource::Cpu), 0.5);
  EXPECT_EQ(usage.peak(Resource::Memory), 256 * kMi);
  EXPECT_EQ(usage.oom_kills(), (std::vector<Kill>{{kStart + 2h, 512 * kMi}}));
  EXPECT_EQ(advise(usage, kUpstream).cpu.value().request, 0.587);
}

TEST(StoredUsage, AnImpossibleSampleThatVersionOneKeptIsDropped) {
  Workload workload =
      Workload().steady(3h, 1, kGibibyte).steady(10min, 1, kMostAmount.memory).steady(3h, 1, kGibibyte);
  const std::string bytes = workload.usage.save();
  std::string content(must(Envelope{"HRU", 2}.open(bytes)));
  content.resize(content.size() - 2);  // Its empty list of starts.
  EXPECT_EQ(must(UsageStats::restore(Envelope{"HRU", 1}.seal(content))).peak(Resource::Memory), kGibibyte);
}

TEST(StoredUsage, DamageIsToldApartFromANewerVersion) {
  const std::string bytes = Workload().noisy(3h, 0.2).usage.save();
  EXPECT_THAT(error_of(UsageStats::restore(bytes.substr(0, 100))), HasSubstr("damaged"));
  EXPECT_FALSE(UsageStats::has_newer_version(bytes.substr(0, 100)));
  const std::string newer = Envelope{"HRU", 3}.seal("anything");
  EXPECT_TRUE(UsageStats::has_newer_version(newer));
  EXPECT_THAT(error_of(UsageStats::restore(newer)), HasSubstr("version 3"));

  // A checksum does not stop an edit by hand.
  const Envelope envelope{"HRU", 2};
  int refused = 0;
  for (size_t i = 0; i < bytes.size() - envelope.overhead(); ++i) {
    std::string content(must(envelope.open(bytes)));
    content[i] = static_cast<char>(content[i] ^ 0xc5);
    const Result<UsageStats> usage = UsageStats::restore(envelope.seal(content));
    if (!usage) ++refused;
    EXPECT_TRUE(std::isfinite(advise(usage.value_or(UsageStats())).memory.value_or(ResourceAdvice()).limit));
  }
  EXPECT_GT(refused, 0);
}

TEST(StoredUsage, AStockCheckpointIsImportedForEveryStrategy) {
  // 500m is in bucket 25, and 1Gi in bucket 37.
  const UsageStats usage = must(imported(R"({"version": "v3", "totalSamplesCount": 20000,
    "firstSampleStart": "2025-12-01T00:00:00Z", "lastSampleStart": "2025-12-31T23:59:00Z",
    "cpuHistogram": {"referenceTimestamp": "2025-12-02T00:00:00Z", "totalWeight": 2.2e11, "bucketWeights": {"10": 900, "25": 10000}},
    "memoryHistogram": {"referenceTimestamp": "2025-12-02T00:00:00Z", "totalWeight": 3.1e9, "bucketWeights": {"37": 10000, "50": 40}}})"));
  EXPECT_EQ(advise(usage, kUpstream).cpu.value().request, 0.587);
  EXPECT_EQ(advise(usage, kUpstream).memory.value().request, 1238659775);

  Workload workload = Workload().steady(10min, 0.1, 500 * kMi);
  workload.usage.fill_from(usage);
  EXPECT_THAT(workload.cpu().request, between(0.5, 0.6));
  EXPECT_THAT(workload.memory().request, between(kGibibyte, 1.15 * kGibibyte));
  EXPECT_GT(workload.memory().least_limit, 2e9);
  EXPECT_EQ(advise(workload.usage).caution, "");

  EXPECT_TRUE(must(imported(R"({"version": "v3"})")).empty());
  EXPECT_THAT(error_of(imported(R"({"version": "v2"})")), HasSubstr("only version v3"));
  EXPECT_THAT(error_of(imported(
                  R"({"version": "v3", "totalSamplesCount": 1, "lastSampleStart": "2025-12-31T23:59:00Z",
                                    "cpuHistogram": {"bucketWeights": {"176": 1}}})")),
              HasSubstr("buckets go from 0 to 175"));
}

}  // namespace
}  // namespace headroom::test
