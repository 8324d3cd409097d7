#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "simulator/scenario/scenario_reader.h"
#include "tests/inputs/manifest_files.h"
#include "tests/support/objects.h"
#include "tests/support/run_command.h"
#include "tests/support/scratch.h"
#include "tests/support/traces.h"

namespace headroom::test {
namespace {

using std::chrono::days;
using testing::AllOf;
using testing::HasSubstr;

constexpr Time kMidnight = kNow - 9h;

double daily_rush(Duration since_start) {
  return since_start % 24h >= 10h && since_start % 24h < 12h ? 12 : 3;
}

// Each has no replicas, an HPA and a VPA.
std::string other_workloads(int count) {
  std::string text;
  for (int i = 0; i < count; ++i) {
    const std::string name = fmt::format("name: other-{}", i);
    const std::string target = "{apiVersion: apps/v1, kind: Deployment, " + name + "}";
    text += manifest("apps/v1", "Deployment", name,
                     workload_spec("containers: [{name: app, image: app}]",
                                   "replicas: 0, selector: {matchLabels: {app: web}}"));
    text += manifest("autoscaling/v2", "HorizontalPodAutoscaler", name,
                     "spec: {maxReplicas: 5, scaleTargetRef: " + target + "}");
    text +=
        manifest("autoscaling.k8s.io/v1", "VerticalPodAutoscaler", name, "spec: {targetRef: " + target + "}");
  }
  return text;
}

class Simulate : public testing::Test {
 protected:
  Simulate() { write_app(cpu_metric(70)); }

  void write_app(const std::string& metric, const std::string& more = "") const {
    files.write("app.yaml", fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: 5
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec: {{containers: [{{name: main, image: app, resources: {{limits: {{cpu: 1}}}}}}]}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {{name: web}}
spec: {{scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}, maxReplicas: 50, metrics: [{}]}}
---
{})",
                                        metric, more));
  }

  void write_load(Duration span, const std::function<double(Duration)>& value = daily_rush) const {
    files.write("load.csv", trace_csv(kMidnight, span, 1min, value));
  }

  Outcome run(const std::string& command, std::vector<std::string> flags,
              const std::string& subject = "web") const {
    flags.insert(flags.begin(), {command, "-f", files.path("app.yaml"),
                                 "--load=" + subject + "=" + files.path("load.csv"), "--pod-startup=5m"});
    return run_headroom(flags);
  }

  Json results(std::vector<std::string> flags, const std::string& subject = "web") const {
    flags.emplace_back("--output=json");
    const Outcome outcome = run("simulate", flags, subject);
    if (outcome.code != 0) throw std::runtime_error(outcome.errors);
    return Json::parse(outcome.out)["results"];
  }

  Scratch files;
};

TEST_F(Simulate, ModelsMetricDelayCpuLimitsAndPodStartup) {
  write_load(1h, [](Duration since) { return since <= 10min ? 3.5 : 35; });
  const std::string csv = run("simulate", {"--from=2026-01-31", "--output=csv", "--metric-delay=1m"}).out;
  EXPECT_THAT(csv, testing::StartsWith("timestamp,workload,demand,replicas,ready,"));
  // The rise is seen a minute late, and at the limit of 100% five pods ask for only eight.
  EXPECT_THAT(csv, AllOf(HasSubstr("T00:10:30Z,web,19.25,5,5,"), HasSubstr("T00:11:00Z,web,35,5,5,"),
                         HasSubstr("T00:11:15Z,web,35,8,5,"), HasSubstr("T00:16:00Z,web,35,8,5,"),
                         HasSubstr("T00:16:15Z,web,35,8,8,0,27,")));
}

TEST_F(Simulate, PredictionLiesBetweenReactionAndForesight) {
  write_load(days(8));
  const Json compared = results({"--compare", "--from=2026-02-07"});
  ASSERT_EQ(compared.size(), 3);
  EXPECT_GT(compared[0]["unservedShare"], 0.005);
  EXPECT_LT(compared[1]["unservedShare"], compared[0]["unservedShare"].get<double>() / 10);
  EXPECT_EQ(compared[2]["unservedShare"], 0);
  EXPECT_THAT(compared[1]["decisions"].dump(), HasSubstr("is forecast to go"));
}

TEST_F(Simulate, RepeatsExactlyAndNeverSeesTheFuture) {
  const std::vector<std::string> flags{"--predictive", "--from=2026-02-03", "--output=csv"};
  write_load(days(4));
  const std::string first = run("simulate", flags).out;
  write_load(days(4), [](Duration since) { return daily_rush(since) * (since > days(3) + 11h ? 3 : 1); });
  const std::string second = run("simulate", flags).out;
  const size_t fork = first.find("2026-02-03T11:00:15Z");
  ASSERT_NE(fork, std::string::npos);
  EXPECT_TRUE(first.substr(0, fork) == second.substr(0, fork));
  EXPECT_FALSE(first == second);
}

TEST_F(Simulate, PodsWaitWhenTheGivenNodesAreFull) {
  write_app(
      cpu_metric(70),
      "{apiVersion: v1, kind: Node, metadata: {name: only}, status: {capacity: {cpu: 8, pods: 110}}}\n---\n"
      "{apiVersion: v1, kind: Service, metadata: {name: web}}");
  write_load(24h);
  EXPECT_GT(results({"--from=2026-01-31"})[0]["secondsPending"], 3600);
  EXPECT_THAT(run("simulate", {"--from=2026-01-31"}).errors,
              AllOf(HasSubstr("Insufficient cpu"), HasSubstr("Service")));
}

TEST_F(Simulate, ANamedMetricScalesAndIsForecast) {
  write_load(days(8));
  for (const std::string& metric :
       {external_metric("jobs", "AverageValue", "1"),
        std::string(
            "{type: Pods, pods: {metric: {name: jobs}, target: {type: AverageValue, averageValue: 1}}}")}) {
    write_app(metric);
    const Json compared = results({"--compare", "--from=2026-02-07", "--pod-capacity=1.2"}, "web:jobs");
    EXPECT_LT(compared[1]["unservedShare"], compared[0]["unservedShare"].get<double>() / 5) << metric;
  }
}

TEST_F(Simulate, TheReportHoldsEachDecisionsReason) {
  write_load(24h);
  EXPECT_THAT(run("simulate", {"--from=2026-01-31", "--output=html"}).out,
              AllOf(HasSubstr("<canvas"), HasSubstr("of requests against a target of")));
}

TEST_F(Simulate, WrongInputsAreNamed) {
  write_load(1h);
  EXPECT_THAT(run("simulate", {}, "wbe").errors,
              HasSubstr(R"(no workload "wbe"; the manifests have: default/web)"));
  EXPECT_THAT(run("simulate", {"--from=2030-01-01"}).errors,
              HasSubstr("within the load's 2026-01-31T00:00:00Z"));
  EXPECT_THAT(run("simulate", {}, "web:jobs").errors, HasSubstr("cpu of web reads zero"));
  EXPECT_EQ(run_headroom({"simulate"}).code, 2);
}

TEST_F(Simulate, MessagesNameOnlyAFewOfManyWorkloads) {
  write_app(cpu_metric(70), other_workloads(14));
  write_load(1h);
  EXPECT_THAT(run("simulate", {}).errors, HasSubstr("4 more autoscalers are left out"));
  EXPECT_THAT(run("simulate", {}, "wbe").errors, HasSubstr("default/other-8, and 5 more"));
  EXPECT_THAT(run("report", {"--output=csv"}).errors, HasSubstr("and 4 more, which totals leave out"));
}

TEST_F(Simulate, OnlyWorkloadsThatAreMeasuredCountTowardTheLimitOfSyncs) {
  write_app(cpu_metric(70), other_workloads(99));
  write_load(4h);
  simulator::ScenarioOptions options{.manifests = {files.path("app.yaml")},
                                     .loads = {{"web", "cpu", files.path("load.csv")}}};
  options.scenario.settings.sync_period = 100ms;
  std::vector<std::string> notes;
  const auto read = [&] { return simulator::read_scenario(options, 2h, notes); };
  const simulator::Scenario whole = must(read());
  EXPECT_GT(whole.to - whole.from, 119min);
  EXPECT_TRUE(whole.manifests.vpas.empty());

  options.measures_all = true;
  const simulator::Scenario shortened = must(read());
  EXPECT_EQ(shortened.to - shortened.from, 5000s);
  EXPECT_THAT(notes, testing::Contains(HasSubstr("only the last")));
  options.from = kMidnight;
  EXPECT_THAT(error_of(read()), HasSubstr("choose a later --from"));
}

TEST_F(Simulate, TuneFindsSettingsThatServeAndPrintsThemAsAManifest) {
  write_load(days(3));
  const Outcome tuned = run("tune", {"--from=2026-01-31", "--max-unserved=0.5%"});
  ASSERT_EQ(tuned.code, 0) << tuned.errors;
  EXPECT_THAT(tuned.errors, HasSubstr("On those days too it leaves at most 0.5% unserved"));
  EXPECT_GT(results({"--from=2026-01-31"})[0]["unservedShare"], 0.005);

  const std::string app = files.read("app.yaml");
  files.write("app.yaml", app.substr(0, app.find("---")) + "---\n" + tuned.out);
  EXPECT_THAT(results({"--from=2026-01-31"})[0]["unservedShare"].get<double>(),
              AllOf(testing::Gt(0.001), testing::Le(0.005)));
}

TEST_F(Simulate, TuneGoesPastTheRequestButLeavesRoomToScaleUpBelowTheLimit) {
  std::string app = files.read("app.yaml");
  files.write("app.yaml", app.replace(app.find("limits"), 0, "requests: {cpu: 250m}, "));
  write_load(6h, [](Duration) { return 3.7; });  // Four pods would do, at a target of 370% or more.
  const Outcome tuned = run("tune", {"--time-zone=Asia/Tokyo"});
  const auto target = [](JsonView hpa) {
    return hpa["spec"]["metrics"].items().at(0)["resource"]["target"]["averageUtilization"].int32();
  };
  EXPECT_THAT(from_yaml(tuned.out, target), AllOf(testing::Gt(100), testing::Le(360)));
  EXPECT_THAT(tuned.out, HasSubstr("time-zone: Asia/Tokyo"));
}

TEST_F(Simulate, ALongGapInTheLoadIsPointedOut) {
  write_load(6h);
  files.write("load.csv", files.read("load.csv") + "2026-01-31T18:00:00Z,3\n");
  EXPECT_THAT(run("simulate", {}).errors, HasSubstr("no sample for 12h after 2026-01-31T06:00:00Z"));
}

TEST_F(Simulate, TuneSaysWhenNothingServes) {
  write_load(6h, [](Duration) { return 100; });
  EXPECT_THAT(run("tune", {}).errors, HasSubstr("no setting leaves at most 0.1% unserved"));
}

TEST_F(Simulate, TuneWritesAShareWithNoExponent) {
  write_load(6h, [](Duration) { return 1e6; });
  EXPECT_THAT(run("tune", {}).errors, HasSubstr("the least was 100%"));
}

TEST_F(Simulate, AStrayRowIsNamed) {
  write_load(6h, [](Duration since) { return since == 3h ? 1e9 : 3; });
  const Outcome tuned = run("tune", {});
  EXPECT_EQ(tuned.code, 0) << tuned.errors;
  EXPECT_THAT(tuned.errors, HasSubstr("at 2026-01-31T03:00:00Z is left out"));
}

}  // namespace
}  // namespace headroom::test
