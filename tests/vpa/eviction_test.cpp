#include "tests/vpa/updater_fixture.h"

namespace headroom::test {
namespace {

using kube::Resize;
using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::Not;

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

TEST_F(Updater, AJumpOfTheClockDoesNotMakeADeferredResizeOverdue) {
  kubelet_answer = Resize::Deferred;
  recommend("InPlaceOrRecreate");
  run_for(1min);
  backdate_resizes(1h);
  run_for(3min);
  EXPECT_EQ(calls["evict"], 0);
  restart();  // A new process cannot tell either whether its clock is right.
  run_for(4min);
  EXPECT_EQ(calls["evict"], 0);
  run_for(12min);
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
  server.remove(*pods()[0]);
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, APodThatIsOlderThanItsVpaIsNotTakenForAReplacement) {
  webhook_answers = false;
  recommend("Recreate");
  kube::VerticalAutoscaler object = vpa();
  object.meta.created = loop.now() + 1h;  // After every pod of this test.
  server.store(cluster.vpas, object);
  run_for(5min);
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_THAT(events.lines, Not(Contains(HasSubstr("EvictionChangedNothing"))));
}

TEST_F(Updater, NoticesAFutileEvictionOfAPodThatWasWithinItsBounds) {
  know_a_week();
  webhook_answers = false;
  recommend("Recreate", recommends("cpu: 800m", "cpu: 500m", "cpu: 2"));
  run_for(14h);
  EXPECT_EQ(calls["evict"], 1);
  expect_warning("EvictionChangedNothing");
}

TEST_F(Updater, WorkloadsThatShareABudgetAreNotRestartedAtOnce) {
  cluster.disruption_budgets.put({{{"shop", "budget"}}, selector("app"), 1});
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

TEST_F(Updater, APodIsEvictedToGrowOnlyIfTheQuotaHoldsItsReplacementBesideIt) {
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("1500m")}}}});
  recommend("Recreate");
  run_for(10min);
  EXPECT_EQ(calls["evict"], 0);
  expect_warning("still counts against the ResourceQuota");
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("2")}}}});
  run_for(10min);
  EXPECT_THAT(running_sizes(), testing::Each(kNew));
}

TEST_F(Updater, AfterAFullQuotaKeptAReplacementSmallEvictionsWaitOnlyForRoom) {
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("1")}}}});
  recommend("Recreate");
  run_for(5min);
  for (int kills = 0; kills < 2; ++kills) {
    kill_for_memory(*pods().back());
    run_for(5min);
    EXPECT_EQ(calls["evict"], 1);
  }
  EXPECT_THAT(running_sizes(), Each(kOld));
  EXPECT_THAT(events.lines, Not(Contains(HasSubstr("EvictionChangedNothing"))));
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("2")}}}});
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each(kNew));
}

TEST_F(Updater, ASizedReplacementDoesNotEndTheWaitForRoomInAQuota) {
  const auto leave = [this](const char* cores) {
    cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity(cores)}}}});
  };
  leave("1");
  recommend("Recreate");
  run_for(5min);
  kill_for_memory(*pods().back());
  run_for(5min);
  ASSERT_EQ(calls["evict"], 1);
  leave("2");
  run_for(10min);
  ASSERT_THAT(running_sizes(), Each(kNew));

  calls.clear();
  leave("1");
  recommend("Recreate", recommends("cpu: 3"));
  run_for(5min);
  kill_for_memory(*pods().back());
  run_for(5min);
  EXPECT_EQ(calls["evict"], 0);
  leave("3");
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each("main 3/1Gi"));
}

TEST_F(Updater, APodThatIsDownAfterAKillIsReplacedThoughMissingReplicasLackTheirShareOfAQuota) {
  deploy("web", 2);
  cluster.scales_of({"apps/v1", "Deployment"})->put({{{"shop", "web"}, "web"}, 4, 4, selector("app=web")});
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("1")}}}});  // A share is 2/3 of a core.
  recommend("Recreate", recommends("memory: 2Gi"));
  run_for(5min);
  EXPECT_EQ(calls["evict"], 0);
  change(*pods().back(), [&](kube::Pod& pod) {
    pod.ready = kube::Readiness::False;
    pod.trouble_if_any = kube::PodTrouble{.oom_kills = {{"main", loop.now()}}, .container_down = true};
  });
  run_for(5min);
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_THAT(running_sizes(), testing::UnorderedElementsAre(kOld, "main 1/2Gi"));
}

TEST_F(Updater, AReplacementThatAQuotaKeptSmallIsNotEvictedAgain) {
  const auto leave = [this](const char* cores) {
    cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity(cores)}}}});
  };
  leave("2");
  server.mutate = [&, size = server.mutate](kube::Pod& pod) {
    leave("1500m");
    size(pod);
    server.after(1s, [&] { leave("2"); });
  };
  recommend("Recreate");
  run_for(1h);
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_THAT(running_sizes(), testing::Contains("main 1500m/1Gi"));
}

TEST_F(Updater, ReplacementsThatAQuotaKeptSmallAreNotHeldAgainstTheWebhook) {
  const auto leave = [this](const char* cores) {
    cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity(cores)}}}});
  };
  leave("20m");
  server.mutate = [&, size = server.mutate](kube::Pod& pod) {
    leave("15m");
    size(pod);
    server.after(1s, [&] { leave("20m"); });
  };
  for (const char* name : {"a", "b", "c", "d"}) {
    deploy(name, 2, "containers: [{name: main, resources: {requests: {cpu: 10m}}}]");
    recommend("Recreate", recommends("cpu: 20m"), "", name);
    run_for(10min);
  }
  EXPECT_EQ(calls["evict"], 4);
  expect_warning("a ResourceQuota may have had no room");
}

TEST_F(Updater, ARestartWaitsForABudgetThatAPreemptionHasJustSpent) {
  restart();
  kube::Cluster& cache = process->caches;
  cache.disruption_budgets.put({{{"shop", "budget"}}, selector("app"), 1});
  deploy("web", 4, R"(containers: [{name: main, resources: {requests: {cpu: 1, memory: 1Gi}},
                       resizePolicy: [{resourceName: memory, restartPolicy: RestartContainer}]}])");
  cache.disruption_tracker.charge(make_pod("victim", "containers: []", "app: api"), loop.uptime());
  recommend("InPlace", recommends("memory: 2Gi"));
  run_for(50s);
  EXPECT_EQ(calls["resize"], 0);
  run_for(30min);
  EXPECT_EQ(calls["resize"], 4);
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
  expect_warning("NoWebhook: no webhook was found to size new pods");
  expect_warning("by clientConfig.service, not by url");
}

TEST_F(Updater, APodLimitRangeDoesNotMakeItEvictForEver) {
  cluster.limit_ranges.put(from_yaml(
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
  cluster.nodes.put(make_node("a", "cpu: 4500m, memory: 64Gi"));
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
    cluster.nodes.put(make_node(fmt::format("n{}", i), "cpu: 1"));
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

}  // namespace
}  // namespace headroom::test
