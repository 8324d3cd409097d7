#include <gmock/gmock.h>

#include "scheduler/placement/snapshot.h"
#include "tests/support/vpa_rig.h"

namespace headroom::test {
namespace {

using kube::Resize;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

constexpr const char* kOld = "main 1/1Gi";
constexpr const char* kNew = "main 2/1Gi";

// Another recommender writes the status, so each test chooses the target.
class Updater : public testing::Test, public VpaRig {
 protected:
  Updater() { deploy("web", 4); }

  void recommend(const std::string& mode, const std::string& status = recommends("cpu: 2"),
                 const std::string& policy = "", const std::string& name = "web") {
    apply(make_vpa(
        name,
        fmt::format("recommenders: [{{name: other}}], updatePolicy: {{updateMode: '{}', {}}}", mode, policy),
        status));
  }

  // Another recommender's cuts rest on Headroom's own history too.
  void know_a_week() {
    past = vpa::PastUsage{{"main", {steady_days(7, 0.2, 300 * vpa::kMebibyte)}}};
    usage["main"] = {{"cpu", quantity("200m")}, {"memory", quantity("300Mi")}};
  }

  void expect_warning(const std::string& text) { EXPECT_THAT(events.lines, Contains(HasSubstr(text))); }

  int ready() const {
    return static_cast<int>(std::ranges::count_if(pods(), [](const auto& pod) { return pod->serving(); }));
  }

  void set_budget(int allowed) {
    process->cluster.disruption_budgets.put({{{"shop", "budget"}}, selector("app=web"), allowed});
  }
};

TEST_F(Updater, EachModeDoesWhatItsNameSays) {
  for (const auto& [mode, size_of_new, resizes, evictions] :
       {std::tuple("Off", kOld, 0, 0), std::tuple("Initial", kNew, 0, 0), std::tuple("Recreate", kNew, 0, 4),
        std::tuple("InPlace", kNew, 4, 0), std::tuple("InPlaceOrRecreate", kNew, 4, 0),
        std::tuple("Auto", kNew, 4, 0)}) {
    SCOPED_TRACE(mode);
    recommend("Off");
    deploy("web", 4);
    calls.clear();
    recommend(mode);
    run_for(10min);
    EXPECT_EQ(calls["resize"], resizes);
    EXPECT_EQ(calls["evict"], evictions);
    EXPECT_THAT(running_sizes(), AllOf(SizeIs(4), Each(resizes + evictions > 0 ? kNew : kOld)));
    EXPECT_EQ(sizes(*create_pod("web")->shape), size_of_new);
    EXPECT_EQ(calls["set_status"], 0);
  }
}

TEST_F(Updater, APodWithinItsBoundsWaitsUntilItIsTwelveHoursOld) {
  know_a_week();
  recommend("Auto", recommends("cpu: 800m", "cpu: 500m", "cpu: 2"));
  run_for(11h);
  EXPECT_THAT(running_sizes(), Each(kOld));
  run_for(2h);
  EXPECT_THAT(running_sizes(), Each("main 800m/1Gi"));
  recommend("Auto", recommends("cpu: 760m", "cpu: 500m", "cpu: 2"));
  run_for(2h);
  EXPECT_EQ(calls["resize"], 4);
}

TEST_F(Updater, AnotherRecommendersCutWaitsForADayOfHistory) {
  usage["main"] = {{"cpu", quantity("200m")}};
  recommend("Auto", recommends("cpu: 500m"));
  run_for(22h);
  EXPECT_THAT(running_sizes(), Each(kOld));
  run_for(2h);
  EXPECT_THAT(running_sizes(), Each("main 500m/1Gi"));
  EXPECT_EQ(calls["set_status"], 0);
}

TEST_F(Updater, ResizeCountsOnlyOnceTheContainerHasIt) {
  kubelet_answer = Resize::InProgress;
  recommend("Auto");
  run_for(30min);
  EXPECT_EQ(calls["resize"], 1);
  EXPECT_THAT(events.lines, Not(Contains(HasSubstr("InPlaceResizedByVPA"))));
  kubelet_answer = Resize::None;
  run_for(40min);
  expect_warning("does not finish the resize");
  expect_warning("InPlaceResizedByVPA: main: cpu 1 to 2");
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, APodWithNoNodeIsCutAtOnceAndGrowsOnlyOnceItHasOne) {
  know_a_week();
  deploy("web", 1);
  const std::string node = pods()[0]->node_name;
  change(*pods()[0], [](kube::Pod& pod) { pod.node_name.clear(); });
  recommend("InPlace", recommends("cpu: 2, memory: 512Mi"));
  run_for(10min);
  EXPECT_EQ(sizes(*pods()[0]->shape), "main 1/512Mi");
  change(*pods()[0], [&](kube::Pod& pod) { pod.node_name = node; });
  run_for(2min);
  EXPECT_THAT(running_sizes(), Each("main 2/512Mi"));
}

TEST_F(Updater, NoPodIsResizedOnANodeThatAnotherIsBeingBoundTo) {
  restart();
  const auto coming = std::make_shared<kube::Pod>(make_pod("coming", kOneCore, "app: other"));
  process->planner.snapshot().put_pod(coming, pods()[0]->node_name);
  recommend("InPlace");
  run_for(10min);
  EXPECT_EQ(calls["resize"], 0);
  process->planner.snapshot().remove_pod(coming->meta.key);
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, ACutThatMayHaveFailedLeavesTheRoomTaken) {
  deploy("web", 1);
  kubelet_answer = Resize::Deferred;
  recommend("InPlace", recommends("cpu: 4"));
  run_for(2min);
  failing["resize"] = {"timed out"};
  recommend("InPlace", recommends("cpu: 2"));
  run_for(2min);
  ASSERT_GT(calls["resize"], 1);
  EXPECT_EQ(sizes(*process->planner.snapshot().find(pods()[0]->meta.key)->pod->shape), "main 4/1Gi");
}

TEST_F(Updater, ADeferredResizeBecomesAnEvictionAfterFiveMinutes) {
  kubelet_answer = Resize::Deferred;
  recommend("InPlaceOrRecreate");
  run_for(4min);
  EXPECT_EQ(calls["evict"], 0);
  expect_warning("ResizeDeferred");
  run_for(10min);
  EXPECT_EQ(calls["resize"], 4);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, InPlaceNeverEvictsAndRetriesOnlyWithAnotherSize) {
  kubelet_answer = Resize::Infeasible;
  recommend("InPlace");
  run_for(3h);
  EXPECT_EQ(calls["resize"], 4);
  EXPECT_EQ(calls["evict"], 0);
  expect_warning("ResizeInfeasible: node a can never grant");
  kubelet_answer = Resize::None;
  recommend("InPlace", recommends("cpu: 1500m"));
  run_for(5min);
  EXPECT_THAT(running_sizes(), Each("main 1500m/1Gi"));
}

TEST_F(Updater, EvictsWhereTheClusterCannotResizeButNotForLackOfQuota) {
  failing["resize"] = {"exceeded quota", 403};
  recommend("Auto");
  run_for(10min);
  EXPECT_EQ(calls["evict"], 0);
  EXPECT_LE(calls["resize"], 11);
  failing["resize"] = {"the server could not find the requested resource", 404};
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, ABestEffortPodIsRecreatedOnceAndOnlyIfTheModeAllows) {
  deploy("web", 2, "containers: [{name: main}]");
  recommend("InPlace");
  run_for(10min);
  expect_warning("QosClassWouldChange");
  EXPECT_EQ(calls["evict"], 0);
  recommend("InPlaceOrRecreate");
  run_for(1h);
  EXPECT_EQ(calls["resize"], 0);
  EXPECT_EQ(calls["evict"], 2);
  expect_warning("EvictedByVPA: a resize cannot change the QoS class");
}

TEST_F(Updater, NoMoreThanTheToleranceIsEverDown) {
  deploy("web", 8);
  startup = 3min;
  recommend("Recreate");
  int fewest = 8;
  for (int second = 0; second < 1200; ++second) {
    run_for(1s);
    fewest = std::min(fewest, ready());
  }
  EXPECT_EQ(fewest, 6);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, APodThatIsNotReadyIsTheOnlyOneThatMayGo) {
  const kube::PodPtr unready = pods().back();
  change(*unready, [](kube::Pod& pod) { pod.ready = kube::Readiness::False; });
  startup = 1h;
  recommend("Recreate");
  run_for(30min);
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_EQ(ready(), 3);
}

TEST_F(Updater, ALoneReplicaIsResizedButNotDisruptedUnlessMinReplicasAllows) {
  deploy("web", 1);
  recommend("Recreate");
  run_for(10min);
  expect_warning("TooFewReplicas");
  EXPECT_THAT(running_sizes(), Each(kOld));
  recommend("Recreate", recommends("cpu: 2"), "minReplicas: 1");
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
  recommend("InPlace", recommends("cpu: 3"));
  run_for(1min);
  EXPECT_THAT(running_sizes(), Each("main 3/1Gi"));
}

TEST_F(Updater, ABudgetHoldsBackEvictionsAndResizesThatRestart) {
  deploy("web", 4, R"(containers: [{name: main, resources: {requests: {cpu: 1, memory: 1Gi}},
                       resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}])");
  set_budget(0);
  for (const char* mode : {"Recreate", "InPlace"}) {
    recommend(mode, recommends("memory: 2Gi"));
    run_for(10min);
  }
  EXPECT_EQ(calls["evict"] + calls["resize"], 0);
  expect_warning("the PodDisruptionBudget budget allows no disruption");
  recommend("InPlace");
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
  set_budget(1);
  recommend("InPlace", recommends("memory: 2Gi"));
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each("main 2/2Gi"));
}

TEST_F(Updater, ARefusedEvictionIsTriedOnceAPeriod) {
  failing["evict"] = {"Cannot evict pod as it would violate the pod's disruption budget.", 429};
  recommend("Recreate");
  run_for(10min);
  EXPECT_THAT(calls["evict"], AllOf(testing::Ge(5), testing::Le(11)));
  expect_warning("DisruptionBudget: cannot evict");
}

TEST_F(Updater, EvictionRequirementsLetPodsMoveOneWay) {
  know_a_week();
  const std::string upwards =
      "evictionRequirements: [{resources: [cpu, memory], changeRequirement: TargetHigherThanRequests}]";
  recommend("Recreate", recommends("cpu: 500m"), upwards);
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kOld));
  recommend("Recreate", recommends("cpu: 500m, memory: 2Gi"), upwards);
  run_for(10min);
  EXPECT_THAT(running_sizes(), AllOf(Each(testing::EndsWith("/2Gi")), Contains("main 500m/2Gi")));
}

TEST_F(Updater, StopsWhenAnEvictionChangedNothingAndGoesOnOnceTheWebhookWorks) {
  webhook_answers = false;
  recommend("Recreate");
  run_for(5h);
  EXPECT_EQ(calls["evict"], 1);
  expect_warning("EvictionChangedNothing");
  webhook_answers = true;
  evict(*pods()[0], [](const auto&) {});
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, NoticesAFutileEvictionOfAPodThatWasWithinItsBounds) {
  know_a_week();
  webhook_answers = false;
  recommend("Recreate", recommends("cpu: 800m", "cpu: 500m", "cpu: 2"));
  run_for(14h);
  EXPECT_EQ(calls["evict"], 1);
  expect_warning("EvictionChangedNothing");
}

TEST_F(Updater, ARefusedResizeIsTriedAgainWithAnotherSize) {
  failing["resize"] = {"memory limits cannot be decreased", 422};
  recommend("InPlace", recommends("cpu: 3"));
  run_for(10min);
  failing.clear();
  recommend("InPlace");
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, WorkloadsThatShareABudgetAreNotRestartedAtOnce) {
  process->cluster.disruption_budgets.put({{{"shop", "budget"}}, selector("app"), 1});
  for (const char* name : {"web", "api"}) {
    deploy(name, 4, R"(containers: [{name: main, resources: {requests: {cpu: 1, memory: 1Gi}},
                       resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}])");
    recommend("InPlace", recommends("memory: 2Gi"), "", name);
  }
  run_for(30s);
  EXPECT_EQ(calls["resize"], 1);
  run_for(30min);
  EXPECT_EQ(calls["resize"], 8);
}

TEST_F(Updater, ARunningPodsMemoryLimitIsNotCutOnLessThanADayOfHistory) {
  usage["main"] = {{"cpu", quantity("900m")}, {"memory", quantity("200Mi")}};
  deploy("web", 2,
         "containers: [{name: main, resources: {requests: {cpu: 10m, memory: 1Gi}, limits: {memory: 2Gi}}}]");
  const auto memory_limit = [this] { return pods().front()->shape->containers.front().limits.at("memory"); };
  run_for(13h);
  for (const char* mode : {"Recreate", "Auto"}) {
    apply(make_vpa("web", fmt::format("updatePolicy: {{updateMode: {}}}", mode)));
    run_for(6h);
    EXPECT_EQ(memory_limit(), quantity("2Gi"));
  }
  EXPECT_GE(pods().front()->shape->containers.front().requests.at("cpu"), quantity("900m"));
  run_for(26h);
  EXPECT_LT(memory_limit(), quantity("1Gi"));
}

TEST_F(Updater, CordoningTheOnlyLargeNodeDoesNotShrinkThePodsOnIt) {
  usage["main"] = {{"cpu", quantity("900m")}, {"memory", quantity("20Gi")}};
  deploy("web", 1, "containers: [{name: main, resources: {requests: {cpu: 1, memory: 24Gi}}}]");
  process->cluster.nodes.put(make_node("a", "cpu: 64, memory: 64Gi", "unschedulable: true"));
  process->cluster.nodes.put(make_node("small", "cpu: 8, memory: 8Gi"));
  apply(make_vpa("web", "updatePolicy: {updateMode: Auto}"));
  run_for(1h);
  EXPECT_GE(pods().front()->shape->containers.front().requests.at("memory"), quantity("20Gi"));
}

TEST_F(Updater, EvictsNothingWithoutAWebhook) {
  has_webhook = false;
  recommend("Recreate");
  run_for(1h);
  EXPECT_EQ(calls["evict"], 0);
  expect_warning("NoWebhook");
}

TEST_F(Updater, InitialSaysThatItNeedsAWebhook) {
  has_webhook = false;
  recommend("Initial");
  run_for(5s);
  expect_warning("NoWebhook: nothing sizes new pods");
}

TEST_F(Updater, APodLimitRangeDoesNotMakeItEvictForEver) {
  process->stores.limit_ranges.put(from_yaml(
      "{metadata: {name: r, namespace: shop}, spec: {limits: [{type: Pod, max: {memory: 1000Mi}}]}}",
      kube::decode_limit_range));
  deploy("web", 2,
         R"(containers: [{name: main, resources: {requests: {memory: 70Mi}, limits: {memory: 100Mi}}},
                                   {name: b, resources: {requests: {memory: 33Mi}, limits: {memory: 100Mi}}}])");
  recommend("Recreate", recommends("memory: 900Mi") + recommends("memory: 400Mi", "", "", "b"));
  run_for(24h);
  EXPECT_EQ(calls["evict"], 2);
  EXPECT_THAT(events.lines, Not(Contains(HasSubstr("EvictionChangedNothing"))));
}

TEST_F(Updater, EvictsNoPodWhoseReplacementWouldNotFitUnlessNodesWillCome) {
  process->cluster.nodes.put(make_node("a", "cpu: 4500m, memory: 64Gi"));
  recommend("Recreate");
  run_for(1h);
  EXPECT_EQ(calls["evict"], 0);
  expect_warning("would not fit: 0/1 nodes are available: 1 Insufficient cpu");
  options.larger_nodes_come = true;
  restart();
  run_for(10min);
  EXPECT_EQ(calls["evict"], 4);
  expect_warning("NeedsNewNode");
}

TEST_F(Updater, TheWebhookDoesNotMakeAPodTooLargeForEveryNode) {
  recommend("Initial", recommends("cpu: 65"));
  run_for(1s);
  EXPECT_EQ(sizes(*create_pod("web")->shape), kOld);
}

TEST_F(Updater, DisruptionsInTheWholeClusterKeepToTheRateLimit) {
  for (int i = 0; i < 100; ++i) {
    deploy(fmt::format("app{}", i), 2, "containers: [{name: main, resources: {requests: {cpu: 10m}}}]");
    process->cluster.nodes.put(make_node(fmt::format("n{}", i), "cpu: 1"));
    recommend("Recreate", recommends("cpu: 20m"), "", fmt::format("app{}", i));
  }
  run_for(10min);
  EXPECT_THAT(calls["evict"], AllOf(testing::Ge(90), testing::Le(110)));
  run_for(20min);
  EXPECT_EQ(calls["evict"], 200);
}

TEST_F(Updater, ABrokenWebhookCostsAFewEvictionsAndNotOneForEachWorkload) {
  webhook_answers = false;
  for (int i = 0; i < 40; ++i) {
    deploy(fmt::format("app{}", i), 2, "containers: [{name: main, resources: {requests: {cpu: 10m}}}]");
    recommend("Recreate", recommends("cpu: 20m"), "", fmt::format("app{}", i));
  }
  run_for(1h);
  EXPECT_EQ(calls["evict"], 10);
  expect_warning("WebhookFailing");
}

TEST_F(Updater, OnlyRecommendsWhileUpstreamsUpdaterRuns) {
  kube::Pod updater = ready_pod("updater", "vpa-updater");
  process->cluster.pods.put(updater);
  recommend("Auto");
  run_for(10min);
  expect_warning("the stock VPA's updater is running (pod shop/updater), so Headroom only recommends");
  leases["vpa-admission-controller"] = loop.now() + 9min;
  run_for(2min);
  process->cluster.pods.erase(updater.meta.key);
  run_for(5min);
  EXPECT_EQ(sizes(*create_pod("web")->shape), kOld);
  EXPECT_THAT(running_sizes(), Each(kOld));
  run_for(10min);
  EXPECT_EQ(calls["resize"], 5);
}

TEST_F(Updater, OfTwoVpasTheOlderSizesThePods) {
  kube::VerticalAutoscaler younger =
      make_vpa("a-second", "recommenders: [{name: other}], targetRef: {kind: Deployment, name: web}",
               recommends("cpu: 3"));
  younger.meta.created = kNow;
  apply(younger);
  recommend("Auto");
  run_for(1h);
  EXPECT_EQ(calls["resize"], 4);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, ACronJobsPodsAreSizedButNeverEvicted) {
  for (const kube::PodPtr& pod : pods())
    change(*pod,
           [](kube::Pod& p) { p.meta.controller = kube::Reference{"batch/v1", "Job", "report-29000000"}; });
  const auto apply_in = [&](const std::string& mode) {
    apply(make_vpa(
        "web",
        "recommenders: [{name: other}], targetRef: {apiVersion: batch/v1, kind: CronJob, name: report}, "
        "updatePolicy: {updateMode: " +
            mode + "}",
        recommends("cpu: 2")));
    run_for(10min);
  };
  apply_in("Recreate");
  expect_warning("JobPod");
  apply_in("Auto");
  EXPECT_THAT(running_sizes(), Each(kNew));
  EXPECT_EQ(calls["evict"], 0);
}

TEST_F(Updater, ACutThatWouldMakeTheHpaAddReplicasIsWithheldAndReported) {
  know_a_week();
  process->cluster.hpas.put(make_hpa("web", "metrics: [" + cpu_metric(50) + "]"));
  usage["main"] = {{"cpu", quantity("500m")}};
  recommend("Auto", recommends("cpu: 600m, memory: 2Gi"));
  run_for(1h);
  EXPECT_THAT(running_sizes(), Each("main 1/2Gi"));
  expect_warning("HpaConflict: a cpu request of 600m would make the HPA web add replicas");
  usage["main"] = {{"cpu", quantity("300m")}};
  run_for(15min);
  EXPECT_THAT(running_sizes(), Each("main 600m/2Gi"));
}

TEST_F(Updater, AStandbySizesNewPodsAndWritesNothing) {
  leading = false;
  recommend("Auto");
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kOld));
  EXPECT_EQ(sizes(*create_pod("web")->shape), kNew);
}

}  // namespace
}  // namespace headroom::test
