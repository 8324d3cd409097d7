#include <csignal>

#include "forecast/predictor.h"
#include "kube/objects/autoscaling/histories.h"
#include "tests/e2e/fixture.h"
#include "tests/support/objects.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

class Predicting : public EndToEnd {
 protected:
  // A week in which the load went from one core to five, each day, twenty minutes after this time of day.
  void store_history(const std::string& name) {
    const Time now = RealLoop().now();
    forecast::Predictor predictor;
    for (Duration since{}; since < std::chrono::days(7); since += 1min) {
      predictor.observe(
          {now - std::chrono::days(7) + since, since % 24h >= 20min && since % 24h < 3h ? 5.0 : 1.0});
    }
    post(kube::kLoadHistories.path({"default"}),
         kube::encode_load_history({.meta = {{"default", "deployment-" + name}},
                                    .saved = now - 1h,
                                    .series = {{"cpu", predictor.save()}}}));
  }
};

TEST_F(Predicting, ReplicasRiseBeforeTheLoadAndAgainAfterARestartAndAStopSavesTheHistory) {
  install_custom_kinds();
  store_history("web");
  set_load("web", "cpu", 1);
  const auto predictive = [&] {
    apply(hpa("web", "metrics: [" + cpu_metric(50) + "]"));
    kubectl({"annotate", "hpa", "web", "headroom.dev/predictive=enabled", "headroom.dev/lead-time=45m"});
  };
  apply(workload("Deployment", "web", 2));
  predictive();
  Headroom first = start_quick_headroom();
  wait_until("the replicas have risen", [&] { return replicas("web") >= 9; });
  expect_condition(kube::kHpas, "web", "PredictiveScaling", "True ForecastReady");
  expect_event("web", "cpu is forecast to go from");
  wait_until("Headroom has saved the history as the Deployment's", [&] {
    return object(kube::kLoadHistories, "deployment-web")["metadata"].at("ownerReferences").at(0)["name"] ==
           "web";
  });
  EXPECT_LE(object(kube::kLoadHistories, "deployment-web").dump().size(), 32 * 1024);

  first.process.signal(SIGKILL);
  ASSERT_TRUE(first.process.wait(30s));
  // No save is due yet, but there is enough for one at a stop.
  const std::string saved = format_time(RealLoop().now() - 2min);
  patch(kube::kLoadHistories.path({"default", "deployment-web"}), {{"data", {{"savedAt", saved}}}});
  kubectl({"delete", "hpa", "web"});
  kubectl({"scale", "deployment", "web", "--replicas=2"});
  predictive();
  Headroom second = start_quick_headroom();
  wait_until("the replicas have risen again", [&] { return replicas("web") >= 9; });
  EXPECT_THAT(ask(second, "/metrics").body, HasSubstr("headroom_hpa_predicted_replicas{"));

  let_sync(second, 3);
  EXPECT_EQ(object(kube::kLoadHistories, "deployment-web")["data"]["savedAt"], saved);
  second.process.signal(SIGTERM);
  EXPECT_EQ(second.process.wait(1min), 0);
  EXPECT_GT(object(kube::kLoadHistories, "deployment-web")["data"]["savedAt"].get<std::string>(), saved);
}

TEST_F(Predicting, AnHpaOnPredictedLoadWorksWithNoHistoryAndNoCustomKinds) {
  set_load("predictive", "cpu", 4);
  apply(workload("Deployment", "predictive", 3) +
        hpa("predictive",
            "minReplicas: 3, metrics: [" + external_metric("predicted_load", "Value", "80") + "]"));
  const Headroom headroom = start_quick_headroom();
  expect_running("predictive", 5);
  wait_until("kubectl shows the load",
             [&] { return kubectl({"get", "hpa"}).find(" 80/80") != std::string::npos; });
  expect_condition(kube::kHpas, "predictive", "PredictiveScaling", "False ShortHistory");
}

TEST_F(Predicting, TheSimulatorGivesTheSameReplicasAsTheRealControlPlane) {
  const std::string manifests =
      workload("Deployment", "web", 2) + hpa("web", "metrics: [" + cpu_metric(50) + R"(], behavior: {
      scaleUp: {stabilizationWindowSeconds: 2, policies: [{type: Pods, value: 4, periodSeconds: 4}]},
      scaleDown: {stabilizationWindowSeconds: 2, policies: [{type: Percent, value: 50, periodSeconds: 4}]}})");
  const std::vector<int> cores{1, 6, 3, 8, 1};
  std::string trace;
  for (size_t i = 0; i < cores.size(); ++i) {
    trace += fmt::format("{0},{2}\n{1},{2}\n", format_time(kNow + i * 1min),
                         format_micro_time(kNow + (i + 1) * 1min - 1ms), cores[i]);
  }
  const CommandOutcome simulated = must(
      Process::run({{built_program("headroom"), "simulate", "-f", files().write("app.yaml", manifests),
                     "--load=" + files().write("load.csv", trace), "--from=" + format_time(kNow),
                     "--pod-startup=0s", "--metric-delay=0s", "--hpa-sync-period=500ms", "--output=json"}},
                   1min));
  ASSERT_EQ(simulated.exit_code, 0) << simulated.errors;
  std::vector<int> expected;
  const Json report = Json::parse(simulated.output);
  for (const Json& decision : report["results"][0]["decisions"]) expected.push_back(decision["to"]);

  set_load("web", "cpu", 1);
  apply(manifests);
  const Headroom headroom = start_quick_headroom({"--log-format=json"});
  for (const int load : cores) {
    set_load("web", "cpu", load);
    expect_running("web", 2 * load);
    let_sync(headroom, 10);  // Until the policies have forgotten this step, as they have in the trace.
  }
  std::vector<int> actual;
  const std::string log = headroom.log();
  for (const std::string_view line : split(trim(log), '\n')) {
    if (const Json entry = Json::parse(line); entry["message"] == "rescaled")
      actual.push_back(std::stoi(entry["to"].get<std::string>()));
  }
  EXPECT_EQ(actual, expected);
  EXPECT_GT(actual.size(), cores.size());
}

}  // namespace
}  // namespace headroom::test
