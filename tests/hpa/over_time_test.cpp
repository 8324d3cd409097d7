// Windows, policies and the guards that need a past, through the whole controller.
#include <gmock/gmock.h>

#include "base/log.h"
#include "tests/support/hpa_rig.h"
#include "tests/support/property.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Pair;

constexpr const char* kGuardsOff = "headroom.dev/guards: 'off'";

// Its one metric asks for exactly the number of replicas that want() is given.
struct Scenario : HpaRig {
  void start(int32_t initial, const std::string& spec = "", const std::string& annotations = "") {
    options.settings.tolerance = 0;
    set_replicas("web", initial);
    apply(make_hpa("web", "metrics: [" + external_metric("wanted", "AverageValue", "1") + "], " + spec,
                   annotations));
    restart();
  }

  // The span ends just before the sync that falls on its end.
  void want(int count, Duration span) { read(std::to_string(count), span); }
  void fail_for(Duration span) { read(fail("Prometheus is down"), span); }

  void read(Result<std::string> value, Duration span) {
    external["wanted"] = std::move(value);
    loop.run_for(loop.uptime() == 0s ? span - 1us : span);
  }
};

class OverTime : public testing::Test, public Scenario {};

TEST_F(OverTime, WithNoBehaviorItDoublesEachPeriodAndComesDownAfterFiveMinutes) {
  start(1);
  want(20, 1min);
  want(2, 10min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(0, 4), Pair(15, 8), Pair(30, 16), Pair(45, 20), Pair(360, 2)));
}

TEST_F(OverTime, AnEmptyBehaviorHasDefaultsOfItsOwn) {
  start(1, "behavior: {}");
  want(20, 1min);
  want(2, 10min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(0, 5), Pair(15, 10), Pair(30, 20), Pair(345, 2)));
}

TEST_F(OverTime, MaxTakesTheLargerStepAndMinTheSmaller) {
  start(3, R"(maxReplicas: 30, behavior: {
    scaleUp: {stabilizationWindowSeconds: 60, selectPolicy: Max,
              policies: [{type: Percent, value: 50, periodSeconds: 60}, {type: Pods, value: 5, periodSeconds: 60}]},
    scaleDown: {stabilizationWindowSeconds: 300, selectPolicy: Min,
                policies: [{type: Percent, value: 10, periodSeconds: 60}, {type: Pods, value: 2, periodSeconds: 60}]}})");
  want(99, 5min);
  EXPECT_THAT(condition(hpa(), "ScalingLimited"), HasSubstr("True TooManyReplicas"));
  want(1, 7min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(60, 8), Pair(120, 13), Pair(180, 20), Pair(240, 30), Pair(585, 28),
                                      Pair(645, 26), Pair(705, 24)));
}

TEST_F(OverTime, DisabledHolds) {
  start(10, "behavior: {scaleDown: {selectPolicy: Disabled}}");
  want(1, 1h);
  EXPECT_THAT(timeline(), IsEmpty());
  EXPECT_THAT(condition(hpa(), "ScalingLimited"), HasSubstr("True ScaleDownLimit"));
}

TEST_F(OverTime, PercentagesRoundAsTheStockControllersDo) {
  start(50, R"(behavior: {scaleUp: {policies: [{type: Percent, value: 10, periodSeconds: 60}]}})");
  want(99, 15s);
  EXPECT_EQ(replicas(), 56);
}

TEST_F(OverTime, ASpikeShorterThanTheUpWindowIsIgnored) {
  start(5, "behavior: {scaleUp: {stabilizationWindowSeconds: 60}}");
  want(5, 2min);
  want(50, 45s);
  EXPECT_THAT(condition(hpa(), "AbleToScale"), HasSubstr("ScaleUpStabilized"));
  want(5, 2min);
  EXPECT_THAT(timeline(), IsEmpty());
}

TEST_F(OverTime, ARestartHoldsForAWholeDownWindow) {
  start(10);
  want(1, 4min);
  restart();
  want(1, 5min);
  EXPECT_EQ(replicas(), 10);
  want(1, 30s);
  EXPECT_EQ(replicas(), 1);
}

constexpr const char* kTwoPodsInTenMinutes =
    "behavior: {scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 600}]}}";

TEST_F(OverTime, APolicysBudgetOutlivesARestart) {
  start(2, kTwoPodsInTenMinutes);
  want(50, 1min);
  restart();
  want(50, 10min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(0, 4), Pair(614, 6)));
}

TEST_F(OverTime, AChangeThatWasRecordedButNeverMadeSpendsNoBudget) {
  scale_takes_effect = false;
  start(2, kTwoPodsInTenMinutes);
  want(50, 1s);
  scale_takes_effect = true;
  restart();
  want(50, 1s);
  EXPECT_EQ(replicas(), 4);
}

TEST_F(OverTime, AChangeWhoseAnswerWasLostSpendsItsBudget) {
  scale_reply = fail("timed out");
  start(2, kTwoPodsInTenMinutes);
  want(50, 5min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(0, 4)));
}

TEST_F(OverTime, ReadsVersionOneOfTheJournal) {
  start(4, kTwoPodsInTenMinutes, R"(headroom.dev/recent-scales:
      '{"changes":[{"from":2,"time":"2026-01-31T08:55:00.000000Z","to":4}],"version":1}')");
  want(50, 6min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(300, 6)));
}

TEST_F(OverTime, LeavesAJournalOfANewerVersionAloneAndReplacesADamagedOne) {
  for (const std::string journal : {R"({"version":2})", "{damaged"}) {
    Scenario scenario;
    scenario.start(2, kTwoPodsInTenMinutes, "headroom.dev/recent-scales: '" + journal + "'");
    scenario.want(50, 1s);
    EXPECT_EQ(scenario.replicas(), 4);
    EXPECT_EQ(scenario.hpa().annotations.begin()->second == journal, journal != "{damaged");
  }
}

TEST_F(OverTime, AnEarlierPeakHoldsButNeverRaises) {
  for (const auto& [annotations, expected] : {std::pair{kGuardsOff, 20}, {"", 4}}) {
    Scenario scenario;
    scenario.start(2, "", annotations);
    scenario.want(20, 15s);
    scenario.want(1, 2min);
    EXPECT_EQ(scenario.replicas(), expected);
    EXPECT_EQ(condition(scenario.hpa(), "AbleToScale").find("guard StalePeak") != std::string::npos,
              expected == 4);
  }
}

TEST_F(OverTime, AfterAnOutageTheDownWindowStartsAgain) {
  start(20);
  want(20, 1min);
  fail_for(10min);
  want(0, 15s);
  EXPECT_THAT(condition(hpa(), "AbleToScale"), HasSubstr("guard MetricOutage"));
  want(5, 285s);
  EXPECT_THAT(timeline(), IsEmpty());
  want(5, 30s);
  EXPECT_EQ(replicas(), 5);
}

TEST_F(OverTime, WithGuardsOffTheFirstReadingAfterAnOutageDecides) {
  start(20, "", kGuardsOff);
  fail_for(10min);
  want(0, 15s);
  EXPECT_EQ(replicas(), 1);
}

TEST_F(OverTime, AFlakyMetricDoesNotBlockEveryScaleDown) {
  start(20);
  for (int i = 0; i < 4; ++i) {
    fail_for(15s);
    want(5, 90s);
  }
  EXPECT_EQ(replicas(), 5);
}

TEST_F(OverTime, AFallbackRaisesAfterItsDelayAndNeverLowers) {
  start(2, "", "headroom.dev/fallback-replicas: '4'");
  fail_for(2min);
  EXPECT_THAT(timeline(), ElementsAre(Pair(60, 4)));
  want(8, 1min);
  fail_for(1h);
  EXPECT_EQ(replicas(), 8);
}

TEST_F(OverTime, AFallbackIsOnlyAFloorUnderTheMetricsThatWork) {
  cores = 6;
  start(2, "metrics: [" + cpu_metric(50) + ", " + external_metric("wanted", "Value", "1") + "]",
        "headroom.dev/fallback-replicas: '3', headroom.dev/fallback-after: 0s");
  fail_for(10min);
  EXPECT_EQ(replicas(), 12);
}

TEST_F(OverTime, HavingNoPodsAtZeroIsNoOutage) {
  start(0,
        "minReplicas: 0, metrics: [" + cpu_metric(50) + ", " +
            external_metric("wanted", "AverageValue", "1") + "]",
        "headroom.dev/fallback-replicas: '3'");
  want(0, 10min);
  EXPECT_THAT(timeline(), IsEmpty());
  want(2, 15s);
  EXPECT_EQ(replicas(), 2);
}

struct RandomRules {
  int window = pick(0, 8) * 15;
  int pods = pick(1, 10);
  int period = pick(1, 12) * 10;

  std::string yaml() const {
    return fmt::format(
        "{{stabilizationWindowSeconds: {}, policies: [{{type: Pods, value: {}, periodSeconds: {}}}]}}",
        window, pods, period);
  }
};

// Gives what the metric asked for, and since when.
std::map<Duration, int> drive_randomly(Scenario& scenario, bool may_restart) {
  std::map<Duration, int> wanted;
  for (int step = 0; step < 60; ++step) {
    const int chance = pick(0, 19);
    if (chance == 0 && may_restart) scenario.restart();
    if (chance == 1) {
      scenario.fail_for(15s);
      continue;
    }
    const int count = wanted.empty() || chance < 7 ? pick(0, 40) : wanted.rbegin()->second;
    wanted[scenario.loop.uptime()] = count;
    scenario.want(count, 15s);
  }
  return wanted;
}

void expect_rules_kept(const Scenario& scenario, const RandomRules& up, const RandomRules& down,
                       const std::map<Duration, int>& wanted) {
  for (const auto& [at, from, to] : scenario.rescales) {
    const RandomRules& rules = to > from ? up : down;
    const int sign = to > from ? 1 : -1;
    RC_ASSERT(2 <= to && to <= 30);
    const auto first_in_period = std::ranges::find_if(scenario.rescales, [&, now = at](const auto& earlier) {
      return earlier.at > now - std::chrono::seconds(rules.period);
    });
    RC_ASSERT((to - first_in_period->from) * sign <= rules.pods);
    for (const auto& [since, count] : wanted) {
      if (since < at && since > at - std::chrono::seconds(rules.window)) RC_ASSERT((count - to) * sign >= 0);
    }
  }
}

// Under any load, outages and restarts, checked against the rules as a user would read them.
TEST(WindowsAndPolicies, AreNeverBrokenAndTheCountConverges) {
  log::configure(log::Level::Error, log::Format::Text);
  expect_property([] {
    const RandomRules up;
    const RandomRules down;
    Scenario scenario;
    scenario.start(pick(2, 30),
                   fmt::format("minReplicas: 2, maxReplicas: 30, behavior: {{scaleUp: {}, scaleDown: {}}}",
                               up.yaml(), down.yaml()));
    expect_rules_kept(scenario, up, down, drive_randomly(scenario, std::max(up.period, down.period) > 15));
    scenario.want(7, 1h);
    RC_ASSERT(scenario.replicas() == 7);
  });
}

}  // namespace
}  // namespace headroom::test
