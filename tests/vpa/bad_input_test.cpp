#include <cmath>

#include <gmock/gmock.h>

#include "tests/support/must.h"
#include "tests/support/wrong_clock.h"
#include "tests/vpa/fixture.h"
#include "vpa/decision/hpa_target.h"
#include "vpa/recommender/advice.h"
#include "vpa/usage/usage_tracker.h"

namespace headroom::test {
namespace {

using vpa::UsageStats;

// Use differs from day to day, so that a lost day shows.
vpa::UsageSample sample_at(Time time) {
  const double level = 2 + std::sin(to_seconds(time - kNow) / 100'000);
  return {time, level, level * kGibibyte};
}

UsageStats usage_of(Time from, Time to) {
  UsageStats usage;
  vpa::ReplicaState replica;
  for (Time time = from; time < to; time += 10min) usage.add(sample_at(time), replica);
  return usage;
}

// A UsageTracker with one pod, which starts from ten stored days.
struct OnePod {
  OnePod() {
    UsageStats past = usage_of(kNow - (10 * 24h), kNow);
    past.add_oom_kill(kNow - 2h, 4 * kGibibyte);
    usage_tracker->restore({.containers = {{"main", past.save()}}}, kNow);
  }

  void run(Time from, Time to, const Excursion& excursion = {}) {
    for (Time time = from; time < to; time += 1min) {
      const Time now = excursion.clock_at(time, from);
      const vpa::UsageSample sample = sample_at(time);
      const kube::ResourceList used{{"cpu", quantity(fmt::format("{:.3f}", sample.cpu.value()))},
                                    {"memory", quantity(fmt::format("{:.0f}", sample.memory.value()))}};
      vpa::Readings readings;
      readings.usage = std::make_shared<const std::unordered_map<std::string, metrics::Usage>>(
          std::unordered_map<std::string, metrics::Usage>{{"web", {now, 0s, {{"main", used}}}}});
      usage_tracker->observe(now, {pod}, readings, {});
    }
  }

  void restart(Time now) {
    kube::UsageHistory stored;
    usage_tracker->save_into(stored);
    usage_tracker = std::make_unique<vpa::UsageTracker>(nodes);
    EXPECT_THAT(usage_tracker->restore(stored, now), testing::IsEmpty());
  }

  const UsageStats& usage() const { return usage_tracker->usage().at("main"); }

  kube::Store<kube::Node> nodes;
  kube::PodPtr pod = std::make_shared<kube::Pod>(ready_pod("web"));
  std::unique_ptr<vpa::UsageTracker> usage_tracker = std::make_unique<vpa::UsageTracker>(nodes);
};

void expect_alike(const UsageStats& actual, const UsageStats& expected) {
  for (const Resource resource : kResources) {
    EXPECT_EQ(actual.span(resource).last, expected.span(resource).last);
    EXPECT_NEAR(to_seconds(actual.observed(resource)), to_seconds(expected.observed(resource)), 3600);
    for (const vpa::Strategy strategy : {vpa::Strategy::Adaptive, vpa::Strategy::Upstream}) {
      const vpa::Policy policy{.settings = {.strategy = strategy}};
      const vpa::ResourceAdvice clean = advise(expected, policy)[resource].value();
      EXPECT_NEAR(advise(actual, policy)[resource].value().request, clean.request, 0.06 * clean.request);
      EXPECT_NEAR(advise(actual, policy)[resource].value().limit, clean.limit, 0.06 * clean.limit);
    }
  }
  EXPECT_EQ(actual.oom_kills(), expected.oom_kills());
}

TEST(WrongClock, LeavesNoMarkOnUsageEvenThroughRestarts) {
  OnePod clean;
  clean.run(kNow, kNow + 2h);
  for (const Excursion& excursion : excursions(1min)) {
    for (const bool restarts : {false, true}) {
      SCOPED_TRACE(testing::Message() << excursion << (restarts ? ", and restarts" : ""));
      OnePod workload;
      if (restarts) workload.restart(kNow + excursion.error);
      workload.run(kNow, kNow + excursion.length, excursion);
      if (restarts) workload.restart(kNow + excursion.length);
      workload.run(kNow + excursion.length, kNow + 2h);
      expect_alike(workload.usage(), clean.usage());
    }
  }
}

TEST(WrongClock, IsNotALongDowntimeToUsage) {
  OnePod workload;
  const Time back = kNow + (60 * 24h);
  workload.restart(back);
  workload.run(back, back + 2h);
  EXPECT_LE(workload.usage().observed(kCpu), 2h);
  EXPECT_NE(advise(workload.usage()).caution, "");

  const size_t with_the_past_aside = workload.usage().save().size();
  for (Time time = back + 12h; time < back + (8 * 24h); time += 12h) workload.run(time, time + 1min);
  EXPECT_LT(workload.usage().save().size(), with_the_past_aside);
}

TEST(WrongClock, OfOneNodeDoesNotMakeAnOomKillLastForYears) {
  UsageStats usage = usage_of(kNow - (10 * 24h), kNow);
  usage.add_oom_kill(kNow - 24h, 8 * kGibibyte);
  usage.add_oom_kill(kNow + (730 * 24h), 4 * kGibibyte);
  usage.follow_clock(kNow);
  EXPECT_THAT(usage.oom_kills(),
              testing::ElementsAre(vpa::Kill{kNow - 24h, 8 * kGibibyte}, vpa::Kill{kNow, 4 * kGibibyte}));
  EXPECT_GT(advise(usage).memory.value().request, 8 * kGibibyte);
}

TEST_F(Vpa, AHistoryFromTheFutureHoldsItsPeakAndStopsNeitherLearningNorCuts) {
  const kube::ObjectKey key{"shop", "web"};
  const Time future = kNow + (730 * 24h);
  const UsageStats stored = usage_of(future - 24h, future);
  histories[key] = {.meta = {.key = key, .resource_version = "1"},
                    .saved = future,
                    .floor_until = future + 24h,
                    .workload = "Deployment/web",
                    .containers = {{"main", stored.save()}}};
  apply(make_vpa("web", kOff));
  run_for(26h);
  const UsageStats learned = must(UsageStats::restore(histories.at(key).containers.at("main")));
  EXPECT_GE(learned.observed(kCpu), 25h);
  EXPECT_GE(learned.peak(kMemory), stored.peak(kMemory));
  EXPECT_LT(target(kCpu), 0.5);
}

TEST(WrongClock, LeavesNoMarkOnDemandEvenThroughARestart) {
  const auto after = [](const Excursion& excursion) {
    vpa::HourlyDemand demand;
    for (Time time = kNow - (9 * 24h); time < kNow + 2h; time += 10min) {
      if (time == kNow + excursion.length) demand = vpa::HourlyDemand(demand.hours_to_save());
      demand.add(excursion.clock_at(time, kNow), sample_at(time).cpu.value(), 3);
    }
    return demand;
  };
  const vpa::HourlyDemand clean = after({});
  for (const Excursion& excursion : excursions(10min)) {
    const vpa::HourlyDemand demand = after(excursion);
    EXPECT_EQ(demand.hours().size(), clean.hours().size()) << excursion;
    EXPECT_NEAR(demand.quantile(&kube::DemandHour::mean, 0.5), clean.quantile(&kube::DemandHour::mean, 0.5),
                0.1)
        << excursion;
  }
}

TEST(BadSample, OfAContainerWithNoLimitCountsOnlyOnceItLastsOrRecurs) {
  const auto after = [](const std::vector<int>& high_minutes) {
    UsageStats usage;
    vpa::ReplicaState replica;
    for (int minute = 0; minute < 180; ++minute) {
      const double factor = std::ranges::count(high_minutes, minute) > 0 ? 1000 : 1;
      const vpa::UsageSample sample{.time = kNow + (minute * 1min),
                                    .cpu = 0.02 * factor,
                                    .memory = 50 * kMebibyte * factor,
                                    .ceiling = {64, 256 * kGibibyte}};
      // The metrics API gives one sample several times, and the total under an HPA must not count it either.
      const PerResource<bool> possible = usage.add(sample, replica);
      EXPECT_EQ(usage.add(sample, replica), possible);
    }
    return usage;
  };
  EXPECT_EQ(advise(after({70})), advise(after({})));
  for (const UsageStats& real : {after({70, 71}), after({70, 130})}) {
    EXPECT_GE(real.peak(kCpu), 20);
    EXPECT_GE(real.peak(kMemory), 50'000 * kMebibyte);
  }
}

TEST(BadSample, IsNotTheBriefMemoryPeakOfANightlyJobWithinItsLimit) {
  const kube::Store<kube::Node> nodes;
  kube::Pod pod = ready_pod("web");
  pod.shape = make_pod("web", "containers: [{name: main, resources: {limits: {memory: 4Gi}}}]").shape;
  vpa::UsageTracker usage_tracker(nodes);
  for (int minute = 0; minute < 60; ++minute) {
    const Time now = kNow + (minute * 1min);
    const kube::ResourceList used{{"memory", quantity(minute == 30 ? "2Gi" : "5Mi")}};
    vpa::Readings readings;
    readings.usage = std::make_shared<const std::unordered_map<std::string, metrics::Usage>>(
        std::unordered_map<std::string, metrics::Usage>{{"web", {now, 0s, {{"main", used}}}}});
    usage_tracker.observe(now, {std::make_shared<kube::Pod>(pod)}, readings, {});
  }
  EXPECT_GE(advise(usage_tracker.usage().at("main")).memory.value().least_limit, 2 * kGibibyte);
}

TEST(UsageStats, HoursThatTwoHistoriesBothKnowCountOnce) {
  const UsageStats whole = usage_of(kNow - (4 * 24h), kNow);
  for (const UsageStats& part : {usage_of(kNow - (4 * 24h), kNow - 6h), usage_of(kNow - 24h, kNow)}) {
    UsageStats filled = part;
    filled.fill_from(whole);
    EXPECT_EQ(filled.span(kCpu).samples, whole.span(kCpu).samples);
    for (const double share : {0.1, 0.5, 0.9})
      EXPECT_EQ(filled.percentile(kCpu, share), whole.percentile(kCpu, share));
  }
  UsageStats overlapping = usage_of(kNow - (4 * 24h), kNow - 24h);
  overlapping.fill_from(usage_of(kNow - (2 * 24h), kNow));
  EXPECT_EQ(overlapping.span(kCpu).samples, whole.span(kCpu).samples);
}

}  // namespace
}  // namespace headroom::test
