#include "tests/vpa/cuts_fixture.h"

namespace headroom::test {
namespace {

using testing::Each;
using testing::HasSubstr;

TEST_F(Cuts, LostReadinessUndoesACutForAMonth) {
  const kube::PodPtr canary = start_a_cut();
  for (const kube::Readiness ready : {kube::Readiness::False, kube::Readiness::True}) {
    set_ready(canary, ready);
    run_for(10s);
  }
  expect_undone(canary->meta.key.name + " lost readiness");
  EXPECT_THAT(condition("RecommendationProvided"), HasSubstr("raised to 2, because a cut was undone"));
  loop.run_for(30 * 24h);
  EXPECT_EQ(condition("CutUndone"), "absent");
  EXPECT_LT(memory_limit(pods()[0]), kGibibyte);
}

TEST_F(Cuts, AnUndoneCutRestoresALimitOfAnyRatio) {
  deploy(
      "web", 4,
      "containers: [{name: main, resources: {requests: {cpu: 200m, memory: 1Gi}, limits: {memory: 16Gi}}}]");
  apply(make_vpa(
      "web", "resourcePolicy: {containerPolicies: [{containerName: main, controlledResources: [memory]}]}"));
  run_for(1min);
  ASSERT_EQ(memory_limit(pods().back()), 8 * kGibibyte);
  crash(pods().back());
  expect_undone("crashed", "main 200m/1Gi -/16Gi");
}

TEST_F(Cuts, ACanaryThatAResizeRestartsIsExcusedOnlyThatRestart) {
  deploy_with(4, "resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]");
  apply(make_vpa("web", ""));
  run_for(10s);
  const kube::PodPtr canary = pods().back();
  set_ready(canary, kube::Readiness::False);
  run_for(2min);
  set_ready(canary, kube::Readiness::True);
  run_for(3min);
  ASSERT_EQ(condition("CutUndone"), "absent");
  set_ready(canary, kube::Readiness::False);
  run_for(10s);
  set_ready(canary, kube::Readiness::True);
  expect_undone("lost readiness");
}

TEST_F(Cuts, ACanaryThatNeverStartsUndoesTheCut) {
  startup = 100h;
  apply(make_vpa("web", "updatePolicy: {updateMode: Recreate}"));
  run_for(35min);
  EXPECT_THAT(condition("CutUndone"), HasSubstr("did not get ready"));
}

TEST_F(Cuts, AJumpOfTheClockDoesNotShortenTheTimeToGetReady) {
  startup = 100h;
  apply(make_vpa("web", "updatePolicy: {updateMode: Recreate}"));
  run_for(3min);
  // After a jump ahead, every stored time looks an hour older.
  const kube::PodPtr canary = pods().back();
  ASSERT_FALSE(canary->serving());
  change(*canary, [](kube::Pod& pod) { pod.meta.created -= 1h; });
  kube::VerticalAutoscaler object = vpa();
  vpa::Safeguards safeguards = vpa::decode_safeguards(object.safeguards);
  safeguards.cut.value().since -= 1h;
  safeguards.cut.value().began -= 1h;
  object.safeguards = vpa::encode_safeguards(safeguards);
  server.store(cluster.vpas, object);
  run_for(24min);
  EXPECT_EQ(condition("CutUndone"), "absent");
  run_for(8min);
  EXPECT_THAT(condition("CutUndone"), HasSubstr("did not get ready"));
}

TEST_F(Cuts, AFollowerThatFailsUndoesTheStepAndOneThatIsDeletedDoesNot) {
  start_a_cut();
  run_for(12min);
  const auto fail = [&](const kube::PodPtr& pod, bool deleting) {
    change(*pod, [&](kube::Pod& ended) {
      std::tie(ended.phase, ended.meta.deleting) = std::pair(kube::PodPhase::Failed, deleting);
    });
    cluster.pods.erase(pod->meta.key);
    run_for(10s);
  };
  fail(pods()[0], true);
  EXPECT_EQ(condition("CutUndone"), "absent");
  fail(pods()[0], false);
  expect_undone("failed");
}

TEST_F(Cuts, AJobsCutIsProvenOnlyByARunThatSucceeds) {
  const auto run = [&](bool succeeds) {
    kube::Pod pod =
        make_pod(fmt::format("web-{}", loop.uptime() / 1s),
                 "nodeName: a, containers: [{name: main, resources: {limits: {cpu: 2, memory: 4Gi}}}]");
    pod.meta.controller = kube::Reference{"batch/v1", "Job", "web"};
    process->controller->size_new_pod(pod);
    std::tie(pod.phase, pod.ready) = std::pair(kube::PodPhase::Running, kube::Readiness::True);
    cluster.pods.put(pod);
    run_for(30min);
    change(pod, [&](kube::Pod& ended) {
      ended.meta.deleting = !succeeds;
      if (succeeds) ended.phase = kube::PodPhase::Succeeded;
    });
    cluster.pods.erase(pod.meta.key);
    run_for(30min);
    return sizes(*pod.shape);
  };
  deploy("web", 0);
  apply(make_vpa(
      "web", "targetRef: {apiVersion: batch/v1, kind: Job, name: web}, updatePolicy: {updateMode: Initial}"));
  run_for(1min);
  EXPECT_EQ(run(true), kLarge);
  EXPECT_EQ(run(true), kHalved);
  EXPECT_EQ(run(false), "main 500m/1Gi 500m/1Gi");
  EXPECT_EQ(run(true), kHalved);
  EXPECT_THAT(condition("CutUndone"), HasSubstr("failed"));
}

TEST_F(Cuts, PodsThatACutHasTakenDownAreAllReplacedAtTheOldSize) {
  apply(make_vpa("web", "updatePolicy: {updateMode: Recreate}"));
  run_for(15min);
  ASSERT_THAT(running_sizes(), Each(kHalved));
  for (const kube::PodPtr& pod : pods()) crash(pod);
  expect_undone("crashed");
}

TEST_F(Cuts, AStepIsNotProvenWhileAPodThatFollowedIsYetToGetReady) {
  deploy_with(2);
  apply(make_vpa("web", "updatePolicy: {updateMode: Recreate}"));
  run_for(5min);
  startup = 100h;
  run_for(45min);
  EXPECT_THAT(condition("CutUndone"), HasSubstr("did not get ready"));
}

TEST_F(Cuts, ARestartBetweenTwoLooksUndoesACutAndReplacingTheVpaDoesNotForgetThat) {
  const kube::PodPtr canary = start_a_cut();
  set_ready(canary, kube::Readiness::False);
  set_ready(canary, kube::Readiness::True);
  run_for(1min);
  cluster.vpas.erase({"shop", "web"});
  apply(make_vpa("web", ""));
  expect_undone("lost readiness");

  kube::VerticalAutoscaler reset = vpa();
  reset.safeguards = R"({"version":1})";
  cluster.vpas.put(reset);
  run_for(20min);
  EXPECT_THAT(running_sizes(), Each(kHalved));
}

TEST_F(Cuts, ThrottlingUndoesACut) {
  start_a_cut();
  use("990m", "300Mi");
  run_for(1min);
  use("200m", "300Mi");
  expect_undone("was throttled");
}

TEST_F(Cuts, AnOomKillUndoesEveryStepOfMemory) {
  start_a_cut();
  run_for(5h);
  ASSERT_LT(memory_limit(pods()[0]), kGibibyte);
  kill_for_memory(*pods()[0]);
  run_for(5min);
  EXPECT_THAT(condition("CutUndone"), HasSubstr("main was OOM-killed"));
  for (const kube::PodPtr& pod : pods()) EXPECT_EQ(memory_limit(pod), 4 * kGibibyte);
}

TEST_F(Cuts, AJumpOfTheAutoscalerUndoesACutUnlessTheLoadAccountsForIt) {
  cluster.hpas.put(make_hpa("web",
                            "metrics: [{type: Pods, pods: {metric: {name: latency}, target: {type: "
                            "AverageValue, averageValue: 1}}}]"));
  const auto scale_to = [&](int replicas) {
    cluster.scales_of({"apps/v1", "Deployment"})
        ->put({{{"shop", "web"}, "web"}, replicas, replicas, selector("app=web")});
  };
  start_a_cut();
  use("300m", "300Mi");
  run_for(1min);
  scale_to(6);
  run_for(2min);
  EXPECT_EQ(condition("CutUndone"), "absent");
  scale_to(9);
  expect_undone("its autoscaler went from 4 to 9 replicas");
}

TEST_F(Cuts, ACutThatTheKubeletCannotMakeIsTakenBackAndEvictsNothing) {
  kubelet_answer = kube::Resize::Failed;
  apply(make_vpa("web", ""));
  run_for(4min);
  kubelet_answer = kube::Resize::None;
  run_for(2min);
  expect_undone("fails to make the resize");
  EXPECT_EQ(calls["evict"], 0);
}

TEST_F(Cuts, AJumpOfTheClockDoesNotShortenTheTimeToMakeACut) {
  kubelet_answer = kube::Resize::Failed;
  apply(make_vpa("web", ""));
  run_for(1min);
  backdate_resizes(1h);
  run_for(3min);
  EXPECT_EQ(condition("CutUndone"), "absent");
  kubelet_answer = kube::Resize::None;
  run_for(3min);
  expect_undone("fails to make the resize");
}

}  // namespace
}  // namespace headroom::test
