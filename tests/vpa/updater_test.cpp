#include "tests/vpa/updater_fixture.h"

namespace headroom::test {
namespace {

using kube::Resize;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;
using testing::SizeIs;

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
    EXPECT_EQ(calls["set_vpa_status"], 0);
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
  EXPECT_EQ(calls["set_vpa_status"], 0);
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
  change(*pods()[0], [&](kube::Pod& pod) {
    pod.node_name = node;
    server.grant(pod);
  });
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

TEST_F(Updater, AResizeInDoubtKeepsItsRoomUntilALaterOneIsClearlyRefused) {
  deploy("web", 1);
  failing["resize"] = {"timed out"};
  recommend("InPlace", recommends("cpu: 4"));
  run_for(2min);
  recommend("InPlace", recommends("cpu: 2"));
  for (const auto& [status, held] :
       {std::pair(409, "main 4/1Gi"), std::pair(429, "main 4/1Gi"), std::pair(422, "main 1/1Gi")}) {
    calls.clear();
    failing["resize"] = {"refused", status};
    run_for(5min);
    ASSERT_GT(calls["resize"], 0);
    EXPECT_EQ(sizes(*process->planner.snapshot().find(pods()[0]->meta.key)->pod->shape), held);
  }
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
  cluster.nodes.put(make_node("a", "cpu: 64, memory: 64Gi", "unschedulable: true"));
  cluster.nodes.put(make_node("small", "cpu: 8, memory: 8Gi"));
  apply(make_vpa("web", "updatePolicy: {updateMode: Auto}"));
  run_for(1h);
  EXPECT_GE(pods().front()->shape->containers.front().requests.at("memory"), quantity("20Gi"));
}

TEST_F(Updater, OnlyRecommendsWhileUpstreamsUpdaterRuns) {
  kube::Pod updater = ready_pod("updater", "vpa-updater");
  cluster.pods.put(updater);
  recommend("Auto");
  run_for(10min);
  expect_warning("the stock VPA's updater is running (pod shop/updater), so Headroom only recommends");
  server.lease_renewals["vpa-admission-controller"] = loop.now() + 9min;
  run_for(2min);
  cluster.pods.erase(updater.meta.key);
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

TEST_F(Updater, ACutThatWouldMakeTheHpaAddReplicasIsWithheldAndReported) {
  know_a_week();
  cluster.hpas.put(make_hpa("web", "metrics: [" + cpu_metric(50) + "]"));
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
