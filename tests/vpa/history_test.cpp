#include <gmock/gmock.h>

#include "tests/vpa/fixture.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

TEST_F(Vpa, APeakOfMinutesAgoSurvivesARestart) {
  apply(make_vpa("web", kOff));
  run_for(2h + 30s);
  use("200m", "2Gi");
  run_for(1min);
  use("200m", "300Mi");
  const kube::Recommendation before = vpa().status.recommendation;
  restart();
  run_for(10s);
  EXPECT_EQ(vpa().status.recommendation, before);
  run_for(26h);
  EXPECT_GE(vpa::amount_in(vpa().rationale.unpack().at("main").limits, kMemory), 2 * kGibibyte);
}

TEST_F(Vpa, AStandbyTakesOverAndSavesOverTheLeadersHistory) {
  apply(make_vpa("web", kOff));
  run_for(1h);
  leading = false;
  restart();
  calls.clear();
  run_for(1h);
  histories.begin()->second.meta.resource_version = "of the other replica";
  EXPECT_EQ(calls["set_vpa_status"] + calls["save_history"], 0);
  leading = true;
  run_for(1min);
  EXPECT_GE(must(vpa::UsageStats::restore(histories.begin()->second.containers.at("main"))).observed(kCpu),
            115min);
}

// This replica has started before there was a UsageHistory, and knows an hour.
class LateHistory : public Vpa {
 protected:
  void run_an_hour(bool as_leader) {
    leading = as_leader;
    apply(make_vpa("web", kOff));
    run_for(1h);
  }

  void let_another_replica_save(const vpa::UsageStats& known) {
    histories[key] = {.meta = {.key = key, .resource_version = "of the other replica"},
                      .saved = loop.now(),
                      .workload = "Deployment/web",
                      .containers = {{"main", known.save()}}};
  }

  vpa::UsageStats stored() const {
    return must(vpa::UsageStats::restore(histories.at(key).containers.at("main")));
  }

  const kube::ObjectKey key{"shop", "web"};
  const vpa::UsageStats week = steady_days(7, 2, 4 * kGibibyte);
};

TEST_F(LateHistory, ANewLeaderPublishesNothingUntilItHasMergedIt) {
  run_an_hour(/*as_leader=*/false);
  let_another_replica_save(week);
  failing["get_history"] = {"timed out"};
  leading = true;
  run_for(5min);
  EXPECT_THAT(vpa().status.recommendation, testing::IsEmpty());
  EXPECT_EQ(calls["save_history"], 0);

  failing.clear();
  std::vector<double> published;
  process->caches.vpas.observe([&](const auto& /*before*/, const auto& after) {
    if (!after->status.recommendation.empty()) published.push_back(target(kMemory));
  });
  run_for(2min);
  EXPECT_THAT(published,
              testing::AllOf(testing::Not(testing::IsEmpty()), testing::Each(testing::Ge(4 * kGibibyte))));
  EXPECT_GE(stored().observed(kCpu), week.observed(kCpu) + 1h);
}

TEST_F(LateHistory, ALeaderThatStoodByMeanwhileReadsItAgain) {
  run_an_hour(/*as_leader=*/true);
  leading = false;
  run_for(2min);
  let_another_replica_save(week);
  failing["save_history"] = {"timed out"};
  leading = true;
  run_for(2min);
  EXPECT_GE(target(kMemory), 4 * kGibibyte);
}

TEST_F(LateHistory, APeakWhoseSaveFailedIsSavedInTheNextPeriod) {
  run_an_hour(/*as_leader=*/true);
  failing["save_history"] = {"timed out"};
  use("200m", "350Mi");
  run_for(2min);
  ASSERT_LT(stored().peak(kMemory), 350 * kMebibyte);
  failing.erase("save_history");
  run_for(2min);
  EXPECT_GE(stored().peak(kMemory), 350 * kMebibyte);
}

TEST_F(LateHistory, ALeaderThatStopsSavesWhatItHasLearnedSinceTheLastSave) {
  run_an_hour(/*as_leader=*/true);
  while (loop.now() - histories.at(key).saved < 3min && loop.uptime() < 2h) run_for(1min);
  const Time saved_until = stored().newest();

  history::FinalSaves saves;
  process->controller.value().add_final_saves(saves);
  leading = false;
  saves.start_more();
  run_for(1s);
  EXPECT_EQ(saves.under_way(), 0);
  EXPECT_GE(stored().newest(), saved_until + 2min);
}

TEST_F(LateHistory, ASaveThatConflictsMergesIt) {
  run_an_hour(/*as_leader=*/true);
  let_another_replica_save(week);
  run_for(20min);
  EXPECT_EQ(stored().span(kCpu).first, week.span(kCpu).first);
  EXPECT_GE(stored().observed(kCpu), week.observed(kCpu) + 1h);
  EXPECT_GE(target(kMemory), 4 * kGibibyte);
}

TEST_F(LateHistory, AShorterOneTakesNothingFromWhatTheReplicaKnows) {
  know_a_week(2, 4 * kGibibyte);
  run_an_hour(/*as_leader=*/false);
  let_another_replica_save(steady_days(1, 0.2, 300 * kMebibyte));
  leading = true;
  run_for(2min);
  EXPECT_GE(stored().observed(kCpu), week.observed(kCpu) + 1h);
}

TEST_F(Vpa, AHistoryThatIsLongerByMinutesIsKeptToo) {
  apply(make_vpa("web", kOff));
  run_for(20min);
  const auto of_the_leader = std::exchange(histories, {});
  leading = false;
  restart();
  run_for(5min);
  histories = of_the_leader;
  leading = true;
  run_for(20min);
  const kube::UsageHistory& history = histories.begin()->second;
  EXPECT_GT(history.saved, kNow + 25min);
  EXPECT_LE(must(vpa::UsageStats::restore(history.containers.at("main"))).span(kCpu).first, kNow + 1min);
}

TEST_F(Vpa, DoesNothingUntilItsHistoryHasLoaded) {
  apply(make_vpa("web", "", recommends("cpu: 100m, memory: 10Mi")));
  failing["get_history"] = {"timed out"};
  run_for(1h);
  EXPECT_THAT(condition("FetchingHistory"), HasSubstr("timed out"));
  EXPECT_EQ(calls["resize"] + calls["evict"] + calls["save_history"], 0);
  failing.clear();
  run_for(2min);
  EXPECT_EQ(condition("FetchingHistory"), "absent");
  EXPECT_GT(target(kMemory), 300 * kMebibyte);
}

TEST_F(Vpa, WithItsHistoryLostItLowersNothingForADay) {
  apply(make_vpa("web", kOff, recommends("cpu: 4, memory: 8Gi")));
  for (int i = 0; i < 2; ++i) {
    restart();
    run_for(11h);
    EXPECT_EQ(target(kMemory), 8 * kGibibyte);
  }
  run_for(3h);
  EXPECT_LT(target(kMemory), kGibibyte);
}

TEST_F(Vpa, RunsWithoutTheKindThatStoresHistory) {
  has_history_kind = false;
  apply(make_vpa("web", kOff));
  run_for(1h);
  EXPECT_GT(target(kCpu), 0.2);
  EXPECT_LE(calls["save_history"], 13);
}

TEST_F(Vpa, ANewerHistoryIsLeftAloneAndADamagedOneReplaced) {
  const kube::ObjectKey key{"shop", "web"};
  histories[key] = from_yaml("{metadata: {resourceVersion: '1'}, data: {version: 3, containers: 7}}",
                             kube::decode_usage_history);
  apply(make_vpa("web", kOff));
  run_for(1h);
  EXPECT_EQ(calls["save_history"], 0);
  histories[key] = from_yaml("{metadata: {resourceVersion: '1'}, data: {version: 1, containers: 7}}",
                             kube::decode_usage_history);
  restart();
  run_for(1min);
  EXPECT_TRUE(histories[key].containers.contains("main"));
}

TEST(UsageHistory, VersionOneReads) {
  const kube::UsageHistory history = from_yaml(R"(
data: {version: 1, savedAt: '2026-01-31T09:00:00Z', floorUntil: '2026-01-31T10:00:00Z', workload: Deployment/web,
       containers: {main: YWJj}, demand: {cpu: [[491625, 60, 3500, 3000, 750]]}})",
                                               kube::decode_usage_history);
  EXPECT_EQ(history.floor_until, kNow + 1h);
  EXPECT_EQ(history.workload, "Deployment/web");
  EXPECT_EQ(history.containers.at("main"), "abc");
  EXPECT_THAT(history.demand.at("cpu"), testing::ElementsAre(kube::DemandHour{kNow, 60, 3.5, 3, 0.75}));
}

TEST(UsageHistory, CountsThatWouldOverflowWhenAddedAreCapped) {
  const kube::UsageHistory history = from_yaml(
      "data: {version: 1, demand: {cpu: [[491625, 2147483647, -1, 0, 0]]}}", kube::decode_usage_history);
  EXPECT_THAT(history.demand.at("cpu"), testing::ElementsAre(kube::DemandHour{kNow, 1'000'000, 0, 0, 0}));
}

TEST_F(Vpa, ImportsACheckpointOnceAndWaitsIfItCannotBeRead) {
  server.checkpoints["main"] = steady_days(7, 2, 4 * kGibibyte);
  failing["get_checkpoint"] = {"timed out"};
  apply(make_vpa("web", kOff));
  run_for(5min);
  EXPECT_EQ(target(kMemory), 0);
  failing.clear();
  run_for(2min);
  EXPECT_GE(target(kMemory), 4 * kGibibyte);
  calls.clear();
  restart();
  run_for(5min);
  EXPECT_EQ(calls["get_checkpoint"], 0);
  EXPECT_GE(target(kMemory), 4 * kGibibyte);
}

TEST_F(Vpa, LoadsThePastOncePrometheusIsBack) {
  past = fail("connection refused");
  apply(make_vpa("web", kOff));
  run_for(5min);
  EXPECT_LT(vpa().rationale.unpack().at("main").confidence, 0.1);
  know_a_week(0.2, 300 * kMebibyte);
  run_for(10min);
  EXPECT_GT(vpa().rationale.unpack().at("main").confidence, 0.8);
}

}  // namespace
}  // namespace headroom::test
