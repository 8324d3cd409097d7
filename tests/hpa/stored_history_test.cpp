#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "tests/hpa/prediction_rig.h"

namespace headroom::test {
namespace {

using std::chrono::days;
using testing::Contains;
using testing::HasSubstr;

struct StoredPast {
  void operator()(const kube::WorkloadId& /*id*/, const kube::MetricId& /*metric*/, Time /*from*/,
                  const Callback<Series>& done) {
    ++reads;
    Series past;
    for (Time time = kNow - kept; time <= kNow; time += 1min) past.push_back({time, unit * daily_rush(time)});
    done(past);
  }

  Duration kept = days(7);
  double unit = 1;
  int reads = 0;
};

TEST_F(Prediction, IsWarmAtOnceFromAStoreOfHistory) {
  StoredPast past;
  past_store = std::ref(past);
  start(kEnabled);
  run_until(30s);
  EXPECT_THAT(state(), HasSubstr("True ForecastReady"));
  run_until(59min);
  EXPECT_GE(replicas(), 18);
  EXPECT_EQ(past.reads, 1);
}

TEST_F(Prediction, KeepsItsOwnHistoryWhereTheStoresIsShorterOrInAnotherUnit) {
  for (const auto& [kept, unit] : {std::pair<Duration, double>{2h, 1}, {days(10), 1000}}) {
    StoredPast past;
    past.kept = kept;
    past.unit = unit;
    past_store = std::ref(past);
    cluster.load_histories.put(past_of(days(7)));
    start(kEnabled);
    run_until(loop.uptime() + 1min);
    EXPECT_GT(past.reads, 0);
    EXPECT_THAT(state(), testing::ContainsRegex("True ForecastReady.* needs [4-6] replicas"));
  }
}

TEST_F(Prediction, WhatItLearnsOutlivesARestartAndARecreatedHpa) {
  start(kEnabled);
  run_until(days(3) + 20min);
  EXPECT_LE(history_writes, (days(3) + 20min) / 15min);
  EXPECT_LE(to_text(kube::encode_load_history(stored())).size(), 30 * 1024);
  cluster.hpas.erase({"shop", "web"});
  start(kEnabled);
  run_until(days(3) + 59min);
  EXPECT_GE(replicas(), 18);
}

TEST_F(Prediction, TheCacheKeepsNoSecondCopyOfAHistoryWhichStillOutlivesDaysWithoutAnHpa) {
  server.store(cluster.load_histories, past_of(days(7)));
  start(kEnabled);
  run_until(20min);
  EXPECT_THAT(caches().load_histories.find(stored().meta.key)->series, testing::IsEmpty());

  const kube::Autoscaler autoscaler = hpa();
  cluster.hpas.erase(autoscaler.meta.key);
  loop.run_for(days(2));
  cluster.hpas.put(autoscaler);
  loop.run_for(20min);
  EXPECT_GT(stored().saved, kNow + days(2));
  EXPECT_GE(must(forecast::Predictor::restore(stored().series.at("cpu"))).span(), days(7));
}

TEST_F(Prediction, ANewLeaderKeepsTheLongerOfItsOwnHistoryAndTheStoredOne) {
  for (const auto& [at_start, later] : {std::pair(days(1), days(7)), std::pair(days(7), days(1))}) {
    leading = false;
    cluster.load_histories.put(past_of(at_start));
    start(kEnabled);
    run_until(loop.uptime() + 20min);
    kube::LoadHistory of_the_leader = past_of(later);
    of_the_leader.saved = loop.now();
    cluster.load_histories.put(of_the_leader);
    leading = true;
    run_until(loop.uptime() + 20min);
    EXPECT_GT(stored().saved, of_the_leader.saved);
    EXPECT_GE(must(forecast::Predictor::restore(stored().series.at("cpu"))).reliability().history, days(7));
  }
}

TEST_F(Prediction, ALeaderThatStopsSavesWhatItHasLearnedSinceTheLastSave) {
  cluster.load_histories.put(past_of(days(1)));
  start(kEnabled);
  run_until(10min);
  history::FinalSaves saves;
  controller().add_final_saves(saves);
  leading = false;
  saves.start_more();
  loop.run_for(1s);
  const forecast::Predictor saved = must(forecast::Predictor::restore(stored().series.at("cpu")));
  EXPECT_GE(saved.last().value_or(Point{}).time, kNow + 9min);
}

TEST_F(Prediction, ADamagedHistoryIsReportedAndLearnedAgain) {
  cluster.load_histories.put({.meta = {{"shop", "deployment-web"}}, .series = {{"cpu", "junk"}}});
  start(kEnabled);
  run_until(20min);
  EXPECT_THAT(events.lines, Contains(HasSubstr("DamagedHistory")).Times(1));
  EXPECT_TRUE(forecast::Predictor::restore(stored().series.at("cpu")));
}

TEST_F(Prediction, AHistoryFromANewerVersionIsLeftAlone) {
  cluster.load_histories.put(
      from_yaml("{metadata: {namespace: shop, name: deployment-web}, data: {version: 2, series: [new]}}",
                kube::decode_load_history));
  start(kEnabled);
  run_until(2h);
  EXPECT_EQ(history_writes, 0);
  EXPECT_EQ(replicas(), 20);
}

TEST(LoadHistory, ReadsVersionOne) {
  const kube::LoadHistory history = from_yaml(
      "data: {version: 1, savedAt: '2026-01-31T09:00:00Z', startupSeconds: [90], series: {cpu: Ynl0ZXM=}}",
      kube::decode_load_history);
  EXPECT_EQ(history.saved, kNow);
  EXPECT_EQ(history.startups, std::vector<Duration>{90s});
  EXPECT_EQ(history.series.at("cpu"), "bytes");
  EXPECT_EQ(kube::load_history_name({"apps/v1", "Deployment", "web"}), "deployment-web");
  EXPECT_THAT(from_yaml("data: {version: 1, series: {cpu: '!'}}", kube::decode_load_history).damage,
              HasSubstr("data.series.cpu"));
}

}  // namespace
}  // namespace headroom::test
