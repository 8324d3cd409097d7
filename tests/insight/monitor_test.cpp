#include "insight/monitoring/monitor.h"

#include <gmock/gmock.h>

#include "base/files.h"
#include "base/formats/json_writer.h"
#include "base/process.h"
#include "base/telemetry.h"
#include "base/text/text.h"
#include "history/workload_history.h"
#include "insight/usage_summary.h"
#include "insight/workloads/explainer.h"
#include "kube/objects/service.h"
#include "tests/support/cluster/control_plane.h"
#include "tests/support/units.h"
#include "tests/support/usage_rig.h"

namespace headroom::insight {
namespace {

using test::must;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

class Monitoring : public testing::Test, public test::UsageRig {
 protected:
  Monitoring() {
    cluster.nodes.put(test::make_node("a", "cpu: 10, memory: 10Gi"));
    add_pod("web-1", "a", "cpu: 8, memory: 5Gi", {2, kGi});
  }

  void start(MonitorOptions options = {}) {
    const auto leads = [this] { return leading; };
    const auto walk_troubles = [this](const UseTrouble& use) {
      return single_step([this, use] {
        for (const auto& [workload, trouble] : troubles) use(workload, trouble);
      });
    };
    monitor.emplace(
        Monitor::World{loop, cluster, poller, history, summary_cache, events, telemetry, walk_troubles, leads,
                       leads, nullptr, [this] { return pauses; }, "headroom-system"},
        options);
    loop.run_for(0s);
  }

  std::string page() {
    std::string text = telemetry.scrape();
    run_to_end(monitor->append_metrics(text));
    return text;
  }

  Telemetry telemetry;
  history::WorkloadHistory history{loop, cluster, poller, false};
  UsageSummaryCache summary_cache{loop, cluster, poller};
  std::vector<std::pair<kube::WorkloadId, Trouble>> troubles;
  Pauses pauses;
  bool leading = true;
  std::optional<Monitor> monitor;
};

TEST_F(Monitoring, ExportsWhatIsUsedAllocatedAndReused) {
  add_pod("job-1", "a", "cpu: 0, headroom.dev/lent-cpu: 3000", {4, 0}, "headroom.dev/class: offline");
  start();
  for (
      const char* line :
      {R"(headroom_node_cpu_usage_cores{node_name="a"} 6)",
       R"(headroom_node_allocation_ratio{node_name="a",resource="cpu"} 0.8)",
       R"(headroom_node_oversold_ratio{node_name="a",resource="cpu"} 1.1)",
       R"(headroom_cluster_colocation_efficiency_ratio{resource="cpu"} 0.5)",
       R"(headroom_pod_memory_usage_bytes{workload_namespace="shop",pod_name="web-1",node_name="a"} 1073741824)"})
    EXPECT_THAT(page(), HasSubstr(std::string(line) + "\n"));
}

TEST_F(Monitoring, AScrapeGoesInStepsAndKeepsEachFamilyTogether) {
  constexpr int kMany = 1000;
  for (int i = 1; i < kMany; ++i)
    cluster.nodes.put(test::make_node(fmt::format("n{}", i), "cpu: 1, memory: 1Gi"));
  telemetry.before_scrape([gauge = telemetry.gauge("things", "Things.")] {
    for (int i = 0; i < kMany; ++i) gauge({{"number", std::to_string(i)}}, i);
  });
  start();
  std::string text;
  const Walk scrape = in_sequence({telemetry.append_metrics(text), monitor->append_metrics(text)});
  int steps = 0;
  while (scrape()) ++steps;
  EXPECT_GT(steps, 2 * kMany / 64);
  const std::vector<std::string_view> lines = split(text, '\n');
  for (const std::string name : {"things", "headroom_node_cpu_allocatable_cores"}) {
    const std::string type = fmt::format("# TYPE {} gauge", name);
    ASSERT_EQ(std::ranges::count(lines, type), 1) << name;
    const auto first = std::ranges::find(lines, type) + 1;
    const auto is_sample = [&](std::string_view line) { return line.starts_with(name + "{"); };
    EXPECT_EQ(std::find_if_not(first, lines.end(), is_sample) - first, kMany) << name;
  }
}

TEST_F(Monitoring, WhatIsNotKnownHasNoSeriesAndOnlyOneReplicaExports) {
  start({.pod_metrics = PodMetrics::Off});
  EXPECT_THAT(page(), Not(HasSubstr("pod_name")));
  outage = true;
  loop.run_for(5min);
  EXPECT_THAT(page(), AllOf(Not(HasSubstr("headroom_node_cpu_usage_cores{")),
                            HasSubstr("headroom_cluster_unmeasured_nodes 1\n")));
  leading = false;
  EXPECT_THAT(page(), Not(HasSubstr("headroom_node")));
}

TEST_F(Monitoring, TimesATaskOnceByItsTypeAndOutcome) {
  add_pod("job-1", "a", "cpu: 1", {}, "headroom.dev/class: offline");
  start();
  loop.run_for(90s);
  kube::Pod ended = *cluster.pods.find({"shop", "job-1"});
  ended.phase = kube::PodPhase::Succeeded;
  cluster.pods.put(ended);
  cluster.pods.erase(ended.meta.key);
  cluster.pods.erase({"shop", "web-1"});
  EXPECT_THAT(
      page(),
      AllOf(HasSubstr("headroom_task_duration_seconds_sum{outcome=\"succeeded\",type=\"offline\"} 90\n"),
            Not(HasSubstr("online"))));
}

TEST_F(Monitoring, AnAlertWaitsOutASpikeRidesOutADipAndIsResolved) {
  start();
  const auto run_at = [&](double cores, Duration span) {
    usage["web-1"].cpu = cores;
    loop.run_for(span);
  };
  run_at(9.5, 9min);
  run_at(9, 1min);
  run_at(9.5, 9min);
  EXPECT_THAT(monitor->alerts(), IsEmpty());
  run_at(9.5, 2min);
  run_at(1, 4min);
  run_at(9.5, 1min);
  EXPECT_THAT(events.lines, ElementsAre(StartsWith("a HeadroomNodeCpuHigh: CPU use is at 95%")));
  EXPECT_THAT(page(),
              HasSubstr(R"(headroom_alerts_firing{alert="HeadroomNodeCpuHigh",severity="warning"} 1)"));
  run_at(1, 6min);
  EXPECT_THAT(monitor->alerts(), IsEmpty());
  EXPECT_THAT(events.lines.back(), StartsWith("a HeadroomNodeCpuHighResolved"));
}

TEST_F(Monitoring, AStandbyKnowsTheAlertsAndTellsOfThemOnceItLeads) {
  leading = false;
  cluster.hpas.put(test::make_hpa("web", ""));
  troubles = {{{"shop", "Deployment", "web"},
               {.kind = Trouble::Kind::AtMaximum, .object = "hpa/web", .message = "it needs 9"}}};
  usage["web-1"].memory = 9.6 * kGi;
  start();
  loop.run_for(16min);
  EXPECT_EQ(monitor->alerts().size(), 2);
  EXPECT_THAT(events.lines, IsEmpty());
  leading = true;
  loop.run_for(30s);
  EXPECT_THAT(events.lines, ElementsAre(StartsWith("a HeadroomNodeMemoryHigh"),
                                        StartsWith("web HeadroomAutoscalerAtMaximum: hpa/web: it needs 9")));
}

TEST_F(Monitoring, EachTroubleThatStopsScalingHasAnAlert) {
  using enum Trouble::Kind;
  const std::map<Trouble::Kind, const AlertRule*> expected{
      {Misconfigured, alert_rule("HeadroomAutoscalerMisconfigured")},
      {CannotScale, alert_rule("HeadroomAutoscalerNotScaling")},
      {NoController, alert_rule("HeadroomAutoscalerNotScaling")},
      {StaleReading, alert_rule("HeadroomAutoscalerWithoutMetrics")},
      {ReplicasContested, alert_rule("HeadroomReplicasContested")},
      {ForeignPods, alert_rule("HeadroomAutoscalerMisconfigured")},
      {OverQuota, alert_rule("HeadroomReplicasOverQuota")},
      {NoEffect, alert_rule("HeadroomAutoscalerMisconfigured")},
      {OutOfMemory, alert_rule("HeadroomPodsOutOfMemory")},
      {PodsNotCreated, alert_rule("HeadroomPodsNotServing")},
      {NodeDown, alert_rule("HeadroomPodsNotServing")},
      {PodsFailing, alert_rule("HeadroomPodsNotServing")},
      {PodsNotReady, alert_rule("HeadroomPodsNotServing")}};
  cluster.hpas.put(test::make_hpa("web", ""));
  cluster.workloads.front().scales.put(kube::Scale{{{"shop", "web"}}});
  start({.longest_alert_wait = 0s});
  for (const auto& [kind, rule] : expected) {
    troubles = {{{"shop", "Deployment", "web"},
                 {.kind = kind, .object = rule == alert_rule("HeadroomPodsNotServing") ? "" : "hpa/web"}}};
    loop.run_for(1min);
    EXPECT_THAT(monitor->alerts(), ElementsAre(testing::Field(&Alert::rule, rule))) << kTroubles[kind];
    EXPECT_THAT(page(), HasSubstr(fmt::format("trouble=\"{}\"}} 1\n", rule->trouble)));
  }
}

TEST_F(Monitoring, APauseIsAnAlertAtOnceAndItsSeriesSayWhoAndWhen) {
  cluster.hpas.put(test::make_hpa("web", ""));
  cluster.namespaces.put(kube::Namespace{{{"", "headroom-system"}}});
  const Time since(1'700'000'123s);
  pauses = {
      {{{"shop", "Deployment", "web"}, {"hpa/web", 7, "a\"na", since, since + 1h, "pinned at 7 by ana"}}},
      Paused{.by = "ben", .summary = "paused by ben"}};
  start();
  EXPECT_THAT(
      events.lines,
      ElementsAre(StartsWith("headroom-system HeadroomClusterPaused: The whole cluster: paused by ben."),
                  StartsWith("web HeadroomWorkloadPaused: hpa/web: pinned at 7 by ana.")));
  EXPECT_EQ(monitor->alerts().back().since, since);
  const std::string labels =
      R"({workload_namespace="shop",workload_kind="Deployment",workload="web",object="hpa/web",paused_by="a\"na"})";
  for (const auto& [name, value] : {std::pair("paused", "1"),
                                    {"pinned_replicas", "7"},
                                    {"pause_start_time_seconds", "1700000123"},
                                    {"pause_end_time_seconds", "1700003723"}})
    EXPECT_THAT(page(), HasSubstr(fmt::format("headroom_workload_{}{} {}\n", name, labels, value)));
  EXPECT_THAT(page(), AllOf(HasSubstr("headroom_cluster_paused{paused_by=\"ben\"} 1\n"),
                            Not(HasSubstr("headroom_cluster_pause_start_time_seconds{"))));
  pauses = {};
  loop.run_for(2min);
  EXPECT_THAT(monitor->alerts(), IsEmpty());
  EXPECT_THAT(page(), Not(HasSubstr("paused_by")));
}

TEST_F(Monitoring, ReadersSeeTheLastSummaryUntilTheNextIsWhole) {
  start();
  for (int i = 0; i < 1000; ++i) add_pod(fmt::format("app{}-1", i), "a", "cpu: 1m", {});
  std::vector<size_t> seen;  // At each turn between the poll and its summary.
  bool is_ready = false;
  Task look = [&] {
    if (is_ready) return;
    seen.push_back(summary_cache.usage_summary()->workloads.size());
    loop.post(look);
  };
  poller.observe([&] { look(); });
  summary_cache.observe([&] { is_ready = true; });
  loop.run_for(poller.period());
  EXPECT_GE(std::ranges::count(seen, size_t{1}), 3);
  EXPECT_THAT(seen, testing::Each(testing::AnyOf(1, 1001)));
  EXPECT_EQ(summary_cache.usage_summary()->workloads.size(), 1001);
}

TEST_F(Monitoring, AListLeavesOutAWorkloadThatGoesWhileItIsMade) {
  for (const char* name : {"api", "web"}) {
    kube::Autoscaler hpa = test::make_hpa(name, "");
    hpa.spec.target.name = name;
    cluster.hpas.put(hpa);
  }
  const WorkloadExplainer workloads({loop, cluster});
  std::vector<std::string> names;
  const Walk list = workloads.walk_statuses("", [&](const auto& status) { names.push_back(status.id.name); });
  ASSERT_TRUE(list());
  cluster.hpas.erase({"shop", "api"});
  run_to_end(list);
  EXPECT_THAT(names, ElementsAre("web"));
}

TEST_F(Monitoring, AListKeepsNoStatusWhileItsReaderWaits) {
  const auto put_hpa = [&](const char* name, int32_t max_replicas) {
    kube::Autoscaler hpa = test::make_hpa(name, "");
    hpa.spec.target.name = name;
    hpa.spec.max_replicas = max_replicas;
    cluster.hpas.put(hpa);
  };
  for (const char* name : {"a", "b", "c"}) put_hpa(name, 10);
  const WorkloadExplainer workloads({loop, cluster});
  std::vector<int32_t> maxima;
  const Walk list = workloads.walk_statuses(
      "", [&](const WorkloadStatus& status) { maxima.push_back(status.scaling.at(0).max_replicas); });
  while (maxima.empty()) ASSERT_TRUE(list());
  cluster.hpas.erase({"shop", "b"});
  put_hpa("c", 20);
  run_to_end(list);
  EXPECT_THAT(maxima, ElementsAre(10, 20));
}

TEST_F(Monitoring, OnlySoManyWorkloadsAreRememberedOnceTheyAreGone) {
  kube::Pod pod = *cluster.pods.find({"shop", "web-1"});
  pod.phase = kube::PodPhase::Running;
  std::vector<kube::ObjectKey> keys{pod.meta.key};
  for (size_t i = 0; i < AnomalyDetector::kMostAbsent + 5; ++i) {
    pod.meta.key.ns = std::to_string(i);
    cluster.pods.put(pod);
    keys.push_back(pod.meta.key);
  }
  AnomalyDetector detector;
  detector.observe(cluster, poller, history, loop.now());
  EXPECT_GT(detector.remembered(), AnomalyDetector::kMostAbsent);
  for (const kube::ObjectKey& key : keys) cluster.pods.erase(key);
  for (int poll = 0; poll < 10; ++poll) detector.observe(cluster, poller, history, loop.now());
  EXPECT_EQ(detector.remembered(), AnomalyDetector::kMostAbsent);
}

// What the rule's expression must hold.
std::string condition_of(const AlertRule& rule) {
  if (&rule == alert_rule("HeadroomWorkloadPaused")) return "headroom_workload_paused";
  if (&rule == alert_rule("HeadroomClusterPaused")) return "headroom_cluster_paused";
  if (!rule.trouble.empty()) return fmt::format("\"{}\"", rule.trouble);
  return fmt::format("> {}",
                     &rule == alert_rule("HeadroomNodeCpuHigh") ? kNodeCpuThreshold : kNodeMemoryThreshold);
}

TEST(AlertRules, AreTheSameInPrometheus) {
  const Json file =
      Json::parse(must(read_yaml_file(test::project_path("manifests/chart/files/alerts.yaml"))).at(0));
  std::map<std::string, Json, std::less<>> rules;
  for (const Json& rule : file["groups"][0]["rules"]) rules[rule["alert"]] = rule;
  for (const AlertRule& own : kAlertRules) {
    ASSERT_TRUE(rules.contains(own.name)) << own.name;
    const Json rule = rules.extract(std::string(own.name)).mapped();
    EXPECT_EQ(must(parse_duration(rule["for"].get<std::string>())), own.pending) << own.name;
    EXPECT_EQ(must(parse_duration(rule["keep_firing_for"].get<std::string>())), own.keeps_firing) << own.name;
    EXPECT_EQ(rule["labels"]["severity"], kSeverities[own.severity]);
    EXPECT_EQ(rule["annotations"]["advice"], own.advice);
    EXPECT_THAT(rule["expr"].get<std::string>(), HasSubstr(condition_of(own)));
  }
  EXPECT_THAT(rules, ElementsAre(testing::Key("HeadroomDown"), testing::Key("HeadroomLeaderless"),
                                 testing::Key("HeadroomLoopSlow")));
}

TEST(AlertRules, PassTheirUnitTestsInPromtool) {
  const CommandOutcome outcome =
      must(Process::run({{test::fetched_program("promtool"), "test", "rules",
                          test::project_path("tests/insight/alert_rules_test.yaml")}},
                        2min));
  EXPECT_EQ(outcome.exit_code, 0) << outcome.output << outcome.errors;
}

}  // namespace
}  // namespace headroom::insight
