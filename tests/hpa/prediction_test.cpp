#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "hpa/prediction/demand_forecaster.h"
#include "hpa/prediction/forecast_provider.h"
#include "hpa/readings.h"
#include "hpa/status/wording.h"
#include "tests/support/hpa_rig.h"

namespace headroom::test {
namespace {

using std::chrono::days;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* kEnabled = "headroom.dev/predictive: enabled, headroom.dev/lead-time: 10m";

// Two cores, and ten from 10:00 to 12:00. The tests begin at 09:00.
double daily_rush(Time time) {
  const Duration of_day = time.time_since_epoch() % 24h;
  return of_day >= 10h && of_day < 12h ? 10 : 2;
}

kube::LoadHistory past_of(Duration span) {
  forecast::Predictor predictor;
  for (Time time = kNow - span; time < kNow; time += 1min) predictor.observe({time, daily_rush(time)});
  return {.meta = {{"shop", "deployment-web"}}, .saved = kNow, .series = {{"cpu", predictor.save()}}};
}

class Prediction : public testing::Test, public HpaRig {
 protected:
  void start(const std::string& annotations, const std::string& spec = "") {
    set_replicas("web", 4);
    apply(make_hpa("web", "metrics: [" + cpu_metric(50) + "], " + spec, annotations));
    restart();
  }

  void run_until(Duration since_start) {
    while (loop.uptime() < since_start) {
      cores = daily_rush(loop.now());
      loop.run_for(15s);
    }
  }

  std::string state() const { return condition(hpa(), "PredictiveScaling"); }
  const kube::LoadHistory& stored() const { return *cluster.load_histories.find({"shop", "deployment-web"}); }
};

TEST_F(Prediction, RaisesTheReplicasBeforeTheLoadAndSaysWhy) {
  cluster.load_histories.put(past_of(days(7)));
  start(kEnabled);
  run_until(30min);
  EXPECT_LE(replicas(), 6);
  run_until(59min);
  EXPECT_GE(replicas(), 18);
  EXPECT_THAT(state(), HasSubstr("True ForecastReady"));
  EXPECT_THAT(events.lines, Contains(HasSubstr("cpu is forecast to go from 2 to")));
  EXPECT_THAT(telemetry->scrape(),
              HasSubstr(R"(headroom_hpa_predicted_replicas{workload="web",workload_kind="Deployment")"));
}

TEST_F(Prediction, FitsOnAWorkerAndStillScalesAhead) {
  options.settings.fits_on_worker = true;
  cluster.load_histories.put(past_of(days(7)));
  start(kEnabled);
  run_until(59min);
  EXPECT_GE(replicas(), 18);
  EXPECT_THAT(state(), HasSubstr("True ForecastReady"));
}

TEST(PendingForecast, LetsTheCountRiseButNotFall) {
  const kube::Autoscaler web =
      make_hpa("web", "metrics: [" + external_metric("jobs", "AverageValue", "1") + "]");
  const auto desired = [&](int64_t jobs, bool pending) {
    const hpa::DecisionInput input{.replicas = {4, 4},
                                   .readings = {hpa::Reading{.series = {jobs * 1000}}},
                                   .prediction = {.forecasts = {{.series = "jobs", .pending = pending}}}};
    return hpa::decide(web.spec, input, {}, kNow).desired;
  };
  EXPECT_EQ(desired(6, true), 6);
  EXPECT_EQ(desired(2, true), 4);
  EXPECT_EQ(desired(2, false), 2);
}

TEST(FitOfACopy, GivesTheSamePeakUnlessTheOriginalHasStartedAfresh) {
  forecast::Predictor original = must(forecast::Predictor::restore(past_of(days(7)).series.at("cpu")));
  forecast::Predictor moved = original;
  forecast::Predictor copy = original;
  copy.fit_if_due(10min, 0.9);
  EXPECT_FALSE(original.is_fitted(10min, 0.9));
  original.take_fits(copy, 10min, 0.9);
  ASSERT_TRUE(original.is_fitted(10min, 0.9));
  EXPECT_EQ(original.fitted_peak(10min, 0.9).at_quantile, copy.peak(10min, 0.9).value().at_quantile);
  moved.set_zone(must(TimeZone::load("Europe/Berlin")));
  moved.take_fits(copy, 10min, 0.9);
  EXPECT_FALSE(moved.is_fitted(10min, 0.9));
}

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

class ServedForecasts : public Prediction {
 protected:
  void ask_in(const std::string& name, const std::string& metrics) {
    set_replicas(name, 4);
    apply(make_hpa(name, "metrics: [" + metrics + "]", "headroom.dev/lead-time: 10m"));
  }

  std::string served(const std::string& metric, const std::string& labels = "") {
    std::string text;
    hpa::ForecastProvider(loop, controller())
        .ask({"shop", {metric, selector(labels)}}, [&](const Result<metrics::MetricValues>& values) {
          text = values ? values->at(0).amount.text() : values.error().message;
        });
    return text;
  }
};

TEST_F(ServedForecasts, PredictedLoadIsOfTheOneThatAsksAndOfThePodsThatAreReadyNow) {
  options.stock_hpas = hpa::StockHpas::Observe;
  ask_in("web", external_metric("predicted_load", "Value", "80"));
  ask_in("plain", cpu_metric(50));
  restart();
  run_until(1min);
  EXPECT_EQ(served("predicted_load"), "50");
  set_replicas("web", 8);
  EXPECT_EQ(served("predicted_load", "workload=web"), "25");
  EXPECT_THAT(served("predicted_load", "workload=plain"), HasSubstr("no current forecast for plain"));
  EXPECT_THAT(served("predicted_load", "app=web"), HasSubstr("its only label is workload"));
  ask_in("api", external_metric("predicted_load", "Value", "80"));
  EXPECT_THAT(served("predicted_load"),
              AllOf(HasSubstr("api, web"), HasSubstr("{matchLabels: {workload: api}}")));
}

TEST_F(ServedForecasts, PredictedReplicasScalesAheadWhoeverOwnsTheHpa) {
  cluster.load_histories.put(past_of(days(7)));
  ask_in("web", cpu_metric(50) + "," + external_metric("predicted_replicas", "AverageValue", "1"));
  ask_in("lone", external_metric("predicted_replicas", "AverageValue", "1"));
  restart();
  run_until(59min);
  EXPECT_GE(std::stoi(served("predicted_replicas", "workload=web")), 18);
  EXPECT_GE(replicas(), 17);
  EXPECT_THAT(condition(hpa("lone"), "ScalingActive"), HasSubstr("needs a reading of another metric"));
}

TEST_F(Prediction, KeepsToMaxReplicasAndThePolicies) {
  cluster.load_histories.put(past_of(days(7)));
  start(kEnabled,
        "maxReplicas: 9, behavior: {scaleUp: {policies: [{type: Pods, value: 1, periodSeconds: 30}]}}");
  run_until(59min);
  EXPECT_EQ(replicas(), 9);
  for (const Rescale& rescale : rescales) EXPECT_LE(rescale.to - rescale.from, 1);
}

TEST_F(Prediction, NeverLowersWhatTheReadingsAskFor) {
  cluster.load_histories.put(past_of(days(7)));
  start(kEnabled);
  cores = 30;
  loop.run_for(1min);
  EXPECT_GE(replicas(), 60);
}

TEST_F(Prediction, ASteadyLoadWithinToleranceCostsNoMoreThanReactively) {
  start(kEnabled);
  cores = 2.1;
  loop.run_for(12h);
  EXPECT_THAT(state(), HasSubstr("True ForecastReady"));
  EXPECT_THAT(timeline(), IsEmpty());
}

TEST_F(Prediction, ObserveOnlyReports) {
  cluster.load_histories.put(past_of(days(7)));
  start("headroom.dev/predictive: observe, headroom.dev/lead-time: 10m");
  run_until(59min);
  EXPECT_THAT(timeline(), IsEmpty());
  EXPECT_THAT(state(),
              testing::ContainsRegex("False Observing: the forecast of cpu needs [12][0-9] replicas"));
}

TEST_F(Prediction, WithShortHistoryItIsReactiveAndSaysWhatIsLacking) {
  start(kEnabled);
  run_until(10min);
  EXPECT_THAT(state(), AllOf(HasSubstr("False ShortHistory"), HasSubstr("is lacking")));
  run_until(62min);
  EXPECT_EQ(replicas(), 20);
}

TEST_F(Prediction, OnAnHpaOfTheStockControllerItNamesTheWaysForward) {
  start(kEnabled);
  foreign_write();
  run_until(5min);
  EXPECT_THAT(events.lines, Contains(AllOf(HasSubstr("CannotPredict"), HasSubstr("headroom adopt"),
                                           HasSubstr("predicted_load"), HasSubstr("KEDA")))
                                .Times(1));
}

TEST_F(Prediction, PredictedLoadWorksWithNoHistoryAndLooksAheadWithSome) {
  const std::string spec = "metrics: [" + external_metric("predicted_load", "Value", "50") + "]";
  start("", spec);
  run_until(59min);
  EXPECT_EQ(hpa().status.metrics.at(0).value().current.value, quantity("50"));
  run_until(62min);
  EXPECT_EQ(replicas(), 20);

  HpaRig warm;
  warm.cluster.load_histories.put(past_of(days(7)));
  warm.cores = 2;
  warm.set_replicas("web", 4);
  warm.apply(make_hpa("web", spec, "headroom.dev/lead-time: 10m"));
  warm.restart();
  warm.loop.run_for(59min);
  EXPECT_GE(warm.replicas(), 18);
}

TEST_F(Prediction, PredictedLoadObeysObserve) {
  cluster.load_histories.put(past_of(days(7)));
  start("headroom.dev/predictive: observe, headroom.dev/lead-time: 10m",
        "metrics: [" + external_metric("predicted_load", "Value", "50") + "]");
  run_until(59min);
  EXPECT_THAT(timeline(), IsEmpty());
}

TEST_F(Prediction, PredictedLoadRefusesAnAverageTarget) {
  start("", "metrics: [" + external_metric("predicted_load", "AverageValue", "50") + "]");
  run_until(1min);
  EXPECT_THAT(condition(hpa(), "ScalingActive"), HasSubstr("needs type Value"));
}

TEST_F(Prediction, AValueThatPodsDoNotLowerIsNotChasedToTheMaximum) {
  start(kEnabled, "metrics: [" + external_metric("rps", "Value", "100") + "]");
  for (int minute = 0; minute < 24 * 60; ++minute) {
    external["rps"] = std::to_string(91 + (minute * minute * 7 % 19));
    loop.run_for(1min);
  }
  EXPECT_THAT(state(), HasSubstr("True ForecastReady"));
  EXPECT_THAT(timeline(), IsEmpty());
}

TEST_F(Prediction, AForecastOfNearlyNothingLetsAWorkloadGoToZero) {
  start(kEnabled, "minReplicas: 0, metrics: [" + external_metric("jobs", "AverageValue", "1") + "]");
  for (int minute = 0; minute < (3 * 24 + 12) * 60; ++minute) {
    external["jobs"] = daily_rush(loop.now()) > 2 ? "10" : "0";
    loop.run_for(1min);
  }
  EXPECT_THAT(state(), HasSubstr("True ForecastReady"));
  EXPECT_EQ(replicas(), 0);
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

TEST_F(Prediction, AScheduledWindowRaisesTheFloorALeadTimeEarlyInItsOwnZone) {
  start(R"(headroom.dev/lead-time: 5m, headroom.dev/schedule: '[
      {name: sale, start: "30 10 * * *", duration: 10m, timeZone: Europe/Berlin, minReplicas: 8}]')");
  cores = 2;
  loop.run_for(24min);
  EXPECT_EQ(replicas(), 4);
  loop.run_for(1min);
  EXPECT_EQ(replicas(), 8);
  EXPECT_THAT(events.lines, Contains(HasSubstr(R"(the scheduled window "sale" needs 8 replicas)")));
  loop.run_for(21min);
  EXPECT_EQ(replicas(), 4);
}

TEST_F(Prediction, AWindowThatOpenedDaysAgoHoldsEvenWithNoMetrics) {
  external["queue"] = fail("down");
  start(R"(headroom.dev/schedule: '[{start: "0 8 * * mon", end: "0 0 * * sun", minReplicas: 7}]')",
        "metrics: [" + external_metric("queue", "Value", "1") + "]");
  loop.run_for(1s);
  EXPECT_EQ(replicas(), 7);
}

TEST(Tuning, AWindowDoesNotOpenInTheWrongZone) {
  EXPECT_THAT(
      hpa::read_tuning({{"headroom.dev/time-zone", "Europe/Berlim"},
                        {"headroom.dev/schedule", "- {start: 0 8 * * *, duration: 1h, minReplicas: 3}"}})
          .schedule,
      IsEmpty());
}

TEST(Tuning, IsTheSameWhateverTheJournalSays) {
  const kube::Labels before{{"headroom.dev/quantile", "0.8"}};
  EXPECT_TRUE(
      hpa::have_same_tuning(before, {{"headroom.dev/quantile", "0.8"}, {"headroom.dev/recent-scales", "x"}}));
  EXPECT_TRUE(hpa::have_same_tuning(before, {{"headroom.dev/quantile", "0.80"}}));
  EXPECT_FALSE(hpa::have_same_tuning(before, {{"headroom.dev/quantile", "0.7"}}));
}

TEST(NextChange, LooksThroughALimitedNumberOfWindows) {
  const auto finds_the_evening = [](int restless_windows) {
    std::string schedule = "- {start: 0 20 * * *, duration: 1h, minReplicas: 8}\n";
    for (int i = 0; i < restless_windows; ++i)
      schedule += "- {start: '* * * * *', duration: 30s, minReplicas: 1}\n";
    const hpa::Tuning tuning = hpa::read_tuning({{"headroom.dev/schedule", schedule}});
    const hpa::Decision last{.current = 4, .metrics = {hpa::Proposal{.replicas = 4}}};
    return hpa::next_change({make_hpa("web", "").spec, {}, tuning, last, 4, {}, kNow}).has_value();
  };
  EXPECT_TRUE(finds_the_evening(2));
  EXPECT_FALSE(finds_the_evening(49));
}

TEST(Tuning, RefusesAnUnknownZoneAndAMisspeltWindow) {
  const hpa::Tuning tuning =
      hpa::read_tuning({{"headroom.dev/time-zone", "Europe/Berlim"},
                        {"headroom.dev/schedule", "- {start: 0 8 * * *, duration: 1h, replicas: 3}"}});
  EXPECT_THAT(tuning.problems, testing::ElementsAre(HasSubstr(R"([0]: unknown field "replicas";)"),
                                                    HasSubstr("Europe/Berlim")));
}

hpa::Reading reading_of(int pods, int64_t milli, Time sampled, bool throttled = false) {
  hpa::Reading reading;
  for (int i = 0; i < pods; ++i) {
    reading.pods.push_back({std::make_shared<kube::Pod>(ready_pod(std::to_string(i))),
                            hpa::PodSample{milli, sampled, 0s, throttled}});
  }
  return reading;
}

std::vector<kube::PodPtr> pods_of(const hpa::Reading& reading) {
  std::vector<kube::PodPtr> pods;
  for (const hpa::MeasuredPod& measured : reading.pods) pods.push_back(measured.pod);
  return pods;
}

TEST(Demand, DoesNotDipWhenOurOwnScaleDownOutrunsTheSamples) {
  const kube::MetricSpec cpu = make_hpa("web", "").spec.metrics.at(0);
  hpa::DepartedPods departed_pods;
  departed_pods.record(pods_of(reading_of(10, 0, kNow)), kNow);
  const hpa::Reading stale = reading_of(5, 400, kNow - 15s);
  departed_pods.record(pods_of(stale), kNow + 15s);
  EXPECT_EQ(measure_demand(cpu, stale, departed_pods).value().total, 4);
  EXPECT_EQ(measure_demand(cpu, reading_of(5, 800, kNow + 15s), departed_pods).value().total, 4);
}

TEST(Demand, UsageAtTheCpuLimitDoesNotTalkTheForecastDown) {
  const auto peak_after_four_pods_at_one_core = [](bool limited) {
    hpa::DemandForecaster forecaster;
    forecaster.restore(past_of(days(7)));
    double peak = 0;
    for (Time now = kNow; now < kNow + 90min; now += 15s) {
      std::vector<Result<hpa::Reading>> readings{
          reading_of(4, daily_rush(now) > 2 ? 1000 : 500, now, limited && daily_rush(now) > 2)};
      const hpa::Tuning tuning{.predictive = hpa::Predictive::Enabled};
      peak = forecaster.forecast(make_hpa("web", "").spec, tuning, {}, readings, now).at(0).peak.median;
    }
    return peak;
  };
  EXPECT_GT(peak_after_four_pods_at_one_core(true), 9);
  EXPECT_LT(peak_after_four_pods_at_one_core(false), 9);
}

TEST(Demand, AnAppAtItsLimitIsThrottledWhateverItsSidecarDoes) {
  HpaRig rig;
  rig.cores = 1;
  kube::Pod pod = ready_pod("web");
  pod.shape =
      make_pod("web", "containers: [{name: main, resources: {limits: {cpu: 1}}}, {name: proxy}]").shape;
  rig.cluster.pods.put(pod);
  hpa::Readings readings;
  hpa::gather_readings(rig, make_hpa("web", "").spec.metrics, {"shop"}, {rig.cluster.pods.find(pod.meta.key)},
                       [&](hpa::Readings read) { readings = std::move(read); });
  rig.loop.run_for(0s);
  EXPECT_TRUE(readings.at(0).value().pods.at(0).sample.value().throttled);
}

TEST(LeadTime, IsLearnedFromMostPodsAndNotFromTheSlowest) {
  std::vector<kube::PodPtr> pods;
  for (const Duration startup : std::vector<Duration>{80s, 85s, 90s, 90s, 90s, 20min, days(2)}) {
    kube::Pod pod = ready_pod("web");
    pod.meta.created = pod.ready_changed - startup;
    pods.push_back(std::make_shared<kube::Pod>(pod));
  }
  hpa::DemandForecaster forecaster;
  forecaster.observe_pods(pods, kNow);
  EXPECT_EQ(forecaster.lead_time(
                make_hpa("web", "behavior: {scaleUp: {stabilizationWindowSeconds: 60}}").spec, {}, {}),
            90s + 60s + 15s + 30s);
}

TEST(PoorForecast, ItsConditionStaysTheSameAsTheErrorMoves) {
  const auto state_at = [](double error) {
    const forecast::Reliability reliability{
        .verdict = forecast::Reliability::Verdict::Poor, .error = error, .skill = error};
    return hpa::describe_prediction({.forecasts = {{.series = "cpu", .reliability = reliability}}}, true);
  };
  EXPECT_EQ(state_at(3).reason, "PoorForecast");
  EXPECT_EQ(state_at(3).message, state_at(2).message);
}

}  // namespace
}  // namespace headroom::test
