#include <gmock/gmock.h>

#include "hpa/prediction/forecast_provider.h"
#include "hpa/status/wording.h"
#include "tests/hpa/prediction_rig.h"

namespace headroom::test {
namespace {

using std::chrono::days;
using testing::AllOf;
using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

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

TEST(PoorForecast, ItsConditionStaysTheSameAsTheErrorMoves) {
  const auto state_at = [](double error) {
    const forecast::Reliability reliability{
        .verdict = forecast::Reliability::Verdict::Poor, .error = error, .skill = error};
    return hpa::describe_prediction({.forecasts = {{.series = "cpu", .reliability = reliability}}}, true);
  };
  EXPECT_EQ(state_at(3).reason, "PoorForecast");
  EXPECT_EQ(state_at(3).message, state_at(2).message);
}

TEST(FitQueue, AnswersEvenIfThePredictorIsGone) {
  VirtualLoop loop(kNow);
  hpa::FitQueue queue(loop);
  std::vector<double> answers;
  const std::function<const forecast::Predictor*()> find = [] { return nullptr; };
  const Handle fit = queue.add(
      find, [](const forecast::Predictor&) { return 1.0; },
      [&](double answer) { answers.push_back(answer); });
  loop.run_for(1s);
  EXPECT_EQ(answers, std::vector<double>{0});
}

}  // namespace
}  // namespace headroom::test
