#include "insight/report/report.h"

#include <cmath>

#include <gmock/gmock.h>

#include "base/formats/json_writer.h"
#include "insight/capacity/history.h"
#include "insight/capacity/tracker.h"
#include "operations/report/sources.h"
#include "tests/support/memory_storage.h"
#include "tests/support/run_command.h"
#include "tests/support/scratch.h"
#include "tests/support/units.h"
#include "tests/support/usage_rig.h"

namespace headroom::insight {
namespace {

using test::kNow;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

const kube::WorkloadId kWeb{"shop", "Deployment", "web"};

Series past(Duration span, Duration step, const std::function<double(Duration since_start)>& value) {
  Series series;
  for (Duration since = 0s; since < span; since += step)
    series.push_back({kNow - span + since, value(since)});
  return series;
}

class Reporting : public testing::Test, public test::UsageRig {
 protected:
  Reporting() { cluster.nodes.put(test::make_node("a", "cpu: 100, memory: 100Gi")); }

  ReportInput gather() {
    loop.run_for(poller.period());
    ReportInput evidence{.usage_summary = summarize_usage(cluster, poller, loop.now())};
    evidence.subjects = subjects_of(cluster, poller, evidence.usage_summary);
    operations::report::add_inventory(evidence, recommend::workloads_in(cluster));
    return evidence;
  }

  static std::vector<std::string> advice_in(ReportInput evidence, ReportOptions options = {}) {
    std::vector<std::string> lines;
    for (const Opportunity& one : make_report(std::move(evidence), std::move(options)).opportunities)
      lines.push_back(fmt::format("{} {}: {}", kOpportunityKinds[one.kind], one.subject.name, one.change));
    return lines;
  }

  // Its one pod is at the target.
  ReportInput autoscaled(const std::string& spec) {
    add_pod("web-1", "a", "cpu: 1, memory: 1Gi", {0.5, 0.8 * kGi});
    cluster.hpas.put(test::make_hpa("web", spec + ", metrics: [" + test::cpu_metric(50) + "]"));
    return gather();
  }
};

TEST_F(Reporting, AddsUpByClusterNodeNamespaceAndWorkload) {
  add_pod("web-1", "a", "cpu: 40, memory: 8Gi", {5, 2 * kGi});
  add_pod("web-2", "a", "cpu: 40, memory: 8Gi", {15, 2 * kGi});
  add_pod("web-3", "", "cpu: 40, memory: 8Gi", {});
  add_pod("job-1", "a", "cpu: 0, headroom.dev/lent-cpu: 45000", {20, kGi}, "headroom.dev/class: offline");
  const Json report = Json::parse(to_json(make_report(gather(), {})));
  const Json& node = report["nodes"][0];
  EXPECT_EQ(node["used_cores"], 40);
  EXPECT_EQ(node["requested_cores"], 80);
  EXPECT_EQ(node["cpu_oversold_ratio"], 1.25);
  EXPECT_EQ(node["cpu_colocation_efficiency"], 0.25);
  EXPECT_EQ(report["summary"]["burstable_pods"], 2);
  EXPECT_EQ(report["summary"]["best_effort_pods"], 1);
  EXPECT_EQ(report["namespaces"][0]["used_bytes"], 5 * kGi);
  EXPECT_EQ(report["workloads"][1]["used_cores"], 20);
  EXPECT_EQ(report["workloads"][1]["pending_pods"], 1);
}

TEST_F(Reporting, RoomThatNoNewPodCanHaveIsNoCapacity) {
  kube::Node dead = test::make_node("dead", "cpu: 50, memory: 50Gi");
  dead.traits = kube::NodeTraits{{{"node.kubernetes.io/unreachable", "", "NoSchedule"}}};
  cluster.nodes.put(dead);
  cluster.nodes.put(test::make_node("cordoned", "cpu: 20, memory: 20Gi", "unschedulable: true"));
  add_pod("web-1", "dead", "cpu: 40, memory: 8Gi", {});
  add_pod("web-2", "cordoned", "cpu: 5, memory: 1Gi", {});
  const UsageSummary usage_summary = gather().usage_summary;
  EXPECT_EQ(usage_summary.cluster.allocatable.cpu, 105);
  EXPECT_EQ(usage_summary.cluster.pods.requested.cpu, 45);
  EXPECT_EQ(usage_summary.nodes.at("dead").allocatable.cpu, 50);
}

TEST_F(Reporting, GivesTheStepsThatTurnPredictionOnForWhoeverScales) {
  ReportInput evidence = autoscaled("minReplicas: 1");
  ReviewSubject& web = evidence.subjects.at(kWeb);
  web.trial = {48h, {0.1, 1h, 10}, {0, 0s, 11}, 2};
  const auto command = [&] {
    return make_report(evidence, {.kubectl_flags = " --context=b"}).opportunities.at(0).command;
  };
  const std::string annotate =
      "kubectl annotate hpa/web -n shop --overwrite headroom.dev/predictive=enabled --context=b";
  EXPECT_EQ(command(), annotate);
  web.left_to_another = true;
  web.observing_release = {"ops", "scaler"};
  const std::string steps = command();
  EXPECT_THAT(
      split(steps, '\n'),
      ElementsAre(
          annotate,
          "helm upgrade scaler manifests/chart -n ops --reset-then-reuse-values --set hpa.mode=autoscalers "
          "--wait --kube-context=b",
          "headroom adopt hpa/web -n shop --context=b | kubectl apply -f - --context=b",
          testing::EndsWith(
              "=TargetHasHPA' --timeout=2m --context=b && kubectl delete hpa/web -n shop --context=b")));
}

TEST_F(Reporting, WhatIsNotMeasuredIsNeitherZeroNorWaste) {
  add_pod("web-1", "a", "cpu: 40, memory: 8Gi", {});
  outage = true;
  const Json report = Json::parse(to_json(make_report(gather(), {})));
  EXPECT_EQ(report["workloads"][0]["used_cores"], nullptr);
  EXPECT_EQ(report["opportunities"], Json::array());
}

TEST_F(Reporting, RanksByWeightOrByMoneyAndNeverAdvisesACutOnOneSample) {
  add_pod("cores-1", "a", "cpu: 10, memory: 1Gi", {1, 0.9 * kGi});
  add_pod("bytes-1", "a", "cpu: 1, memory: 20Gi", {0.9, kGi});
  add_pod("bare-1", "a", "", {0.2, 0.1 * kGi});
  const auto hint = [](const std::string& name) {
    return HasSubstr("oversized_requests " + name + ": Do not cut on one sample");
  };
  const auto missing = HasSubstr("missing_requests bare: Set the requests of main to cpu=250m,memory=128Mi");
  EXPECT_THAT(advice_in(gather()), ElementsAre(hint("cores"), hint("bytes"), missing));
  EXPECT_THAT(advice_in(gather(), {.prices = Prices{0.01, 0.01}}),
              ElementsAre(hint("bytes"), hint("cores"), missing));
}

TEST_F(Reporting, FindsAnAutoscalerThatIsPinnedAtEitherBound) {
  ReportInput evidence = autoscaled("minReplicas: 10");
  ReviewSubject& web = evidence.subjects.at(kWeb);
  web.demand = {0, past(48h, 5min, [](Duration) { return 2; })};
  EXPECT_THAT(advice_in(evidence),
              ElementsAre("pinned_at_minimum web: Set spec.minReplicas of hpa/web to 4."));
  web.demand = {0, past(48h, 5min, [](Duration since) { return since % 24h < 1h ? 75 : 10; })};
  EXPECT_THAT(advice_in(evidence),
              ElementsAre("pinned_at_maximum web: Set spec.maxReplicas of hpa/web to 180."));
  web.demand = {0, past(48h, 5min, [](Duration) { return 10; })};
  EXPECT_THAT(advice_in(evidence), IsEmpty());
}

TEST_F(Reporting, FindsFlappingButNotADailyCycle) {
  ReportInput evidence = autoscaled("minReplicas: 1");
  const auto with_period = [&](Duration period) {
    std::vector<Rescale>& rescales = evidence.subjects.at(kWeb).rescales = {};
    for (int i = 4; i > 0; --i)
      rescales.insert(rescales.end(), {{kNow - i * period, 6, 3}, {kNow - i * period + period / 2, 3, 6}});
    return advice_in(evidence);
  };
  EXPECT_THAT(with_period(16min),
              ElementsAre(HasSubstr("scaleDown.stabilizationWindowSeconds of hpa/web to 900")));
  EXPECT_THAT(with_period(24h), IsEmpty());
}

TEST_F(Reporting, FindsMemoryThatFullCpuStrands) {
  add_pod("web-1", "a", "cpu: 100, memory: 10Gi", {90, 9 * kGi});
  const std::vector<Opportunity> found = make_report(gather(), {}).opportunities;
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].kind, Opportunity::Kind::StrandedCapacity);
  EXPECT_EQ(found[0].amount, (Resources{0, 90 * kGi}));
}

TEST_F(Reporting, NamesFromTheClusterStayText) {
  add_pod("web-1", "a", "", {1, kGi});
  kube::Pod pod = *cluster.pods.find({"shop", "web-1"});
  pod.meta.controller = kube::Reference{"apps/v1", "Deployment", "=cmd(\"x\");<img src=x>\x1b[2J"};
  cluster.pods.put(pod);
  const EfficiencyReport report = make_report(gather(), {});
  EXPECT_THAT(to_csv(report, Topic::Workloads), HasSubstr(R"(shop,Deployment,"'=cmd(""x"");)"));
  EXPECT_THAT(to_html(report), AllOf(HasSubstr("&#60;img src=x&#62;"), Not(HasSubstr("<img src=x>"))));
  EXPECT_THAT(to_table(report), Not(HasSubstr("\x1b")));
  EXPECT_EQ(report.opportunities.at(0).command, "");
}

// 40 cores, and 40 more in the four hours from 12:00.
NodeGroupHistory afternoon_peaks(Duration span) {
  return {.cpu = {.requested = past(span, kHistoryStep, [](Duration since) {
                    return 40 + (since % 24h >= 3h && since % 24h < 7h ? 40 : 0) +
                           std::sin(to_seconds(since));
                  })}};
}

TEST(CapacityOutlook, NeedsAWeekAndThenTellsWhenRoomRunsOut) {
  const auto requested = [](Duration history, double cores) {
    return forecast_capacity({}, afternoon_peaks(history), {cores, 0}, {kNow}).cpu.requested;
  };
  EXPECT_THAT(requested(6 * 24h, 80).bands, IsEmpty());
  EXPECT_FALSE(requested(8 * 24h, 160).shortage);
  const Projection tight = requested(8 * 24h, 80);
  ASSERT_TRUE(tight.shortage);
  EXPECT_EQ(tight.shortage->likely, kNow + 3h);
  EXPECT_NEAR(tight.bands.at(28).median, 80, 3);
  EXPECT_LT(tight.bands.at(28).lower, tight.bands.at(28).upper);
}

TEST_F(Reporting, TheClustersHistoryOutlivesTheProcessAndOneFromANewerVersionIsLeftAlone) {
  test::MemoryStorage<kube::LoadHistory> api;
  api.put("cluster", store_history({{NodeGroup(), afternoon_peaks(8 * 24h)}}, kNow - 15min));
  add_pod("web-1", "a", "cpu: 33", {1, kGi});
  const auto restart = [&] {
    CapacityTracker tracker({loop, [] { return true; }, api.storage()});
    tracker.record(gather().usage_summary);
    loop.run_for(0s);
    return tracker.outlook();
  };
  EXPECT_GE(restart().history, 8 * 24h);
  const Series kept = restore_history(api.objects.at("cluster")).at({}).cpu.requested;
  EXPECT_EQ(kept.size(), 8 * 96 + 1);
  EXPECT_NEAR(kept.back().value, 33, 0.1);
  api.put("cluster", {.version = 2});
  restart();
  EXPECT_EQ(api.objects.at("cluster").version, 2);
}

TEST(ReportCommand, OnASimulationFindsWhatPredictionWouldGain) {
  const test::Scratch files;
  std::string trace = "timestamp,value\n";
  for (const Point& point : past(6 * 24h, 5min, [](Duration since) { return since % 24h < 4h ? 4 : 0.5; }))
    trace += fmt::format("{},{}\n", format_time(point.time), point.value);
  const test::Outcome outcome =
      test::run_headroom({"report", "-f", test::project_path("examples/web.yaml"),
                          "--load=web=" + files.write("cpu.csv", trace), "--pod-startup=5m", "-o=csv"});
  EXPECT_EQ(outcome.code, 0) << outcome.errors;
  EXPECT_THAT(outcome.out, AllOf(HasSubstr("prediction,default,Deployment,web,lacks"),
                                 HasSubstr("headroom.dev/predictive=enabled")));
  EXPECT_THAT(outcome.errors, HasSubstr("not known: The memory used by web"));
}

TEST_F(Reporting, TakesAContainersAdviceFromTheVpaThatHasSome) {
  add_pod("web-1", "a", "cpu: 4, memory: 1Gi", {0.1, 0.8 * kGi});
  for (const auto& [name, container] : {std::pair("first", "other"), {"second", "main"}}) {
    cluster.vpas.put(test::from_yaml(fmt::format(R"(
metadata: {{namespace: shop, name: {}, creationTimestamp: "2026-01-01T00:00:00Z"}}
spec: {{targetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}, updatePolicy: {{updateMode: Recreate}}}}
status: {{recommendation: {{containerRecommendations: [
  {{containerName: {}, target: {{cpu: 200m}}, lowerBound: {{cpu: 100m}}, upperBound: {{cpu: 300m}}}}]}}}})",
                                                 name, container),
                                     kube::decode_vertical_autoscaler));
  }
  EXPECT_THAT(advice_in(gather()), ElementsAre(HasSubstr("headroom explain vpa/second")));
}

}  // namespace
}  // namespace headroom::insight
