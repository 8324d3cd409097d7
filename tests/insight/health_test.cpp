#include "kube/objects/service.h"
#include "tests/insight/explained_rig.h"

namespace headroom::test {
namespace {

using Kind = insight::Trouble::Kind;
using State = insight::Liveness::State;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Health : public testing::Test, public ExplainedRig {
 protected:
  // Two pods at their target.
  Health() {
    cores = 1;
    cluster.nodes.put(make_node("a", "cpu: 32, memory: 64Gi"));
    start(2);
    for (const char* name : {"web-0", "web-1"}) set_pod(name, "");
  }

  void set_pod(const std::string& name, const std::string& container_status,
               const std::string& ready = "True") {
    const std::string yaml = fmt::format(R"(
metadata: {{name: {0}, uid: {0}, namespace: shop, labels: {{app: web}}, creationTimestamp: '2026-01-31T08:00:00Z',
  ownerReferences: [{{apiVersion: apps/v1, kind: Deployment, name: web, controller: true}}]}}
spec: {{nodeName: a, containers: [{{name: main, resources: {{limits: {{cpu: 1, memory: 1Gi}}}}}}]}}
status: {{phase: Running, startTime: '2026-01-31T08:00:00Z', containerStatuses: [{{name: main, {1}}}],
  conditions: [{{type: Ready, status: '{2}', lastTransitionTime: '2026-01-31T08:59:00Z'}}]}})",
                                         name, container_status, ready);
    cluster.pods.put(from_yaml(yaml, kube::decode_pod));
  }

  void set_deployment(const std::string& metadata, int32_t wanted, const std::string& its_status) {
    cluster.workloads.front().scales.put(from_yaml(
        fmt::format("{{metadata: {{name: web, uid: web, namespace: shop, {}}}, "
                    "spec: {{replicas: {}, selector: {{matchLabels: {{app: web}}}}}}, status: {{{}}}}}",
                    metadata, wanted, its_status),
        kube::decode_workload));
  }

  void set_quota(const std::string& hard, const std::string& used, const std::string& spec = "") {
    const kube::ResourceQuota quota =
        from_yaml(fmt::format("{{metadata: {{name: compute, namespace: shop}}, spec: {{{}}}, status: {{hard: "
                              "{{{}}}, used: {{{}}}}}}}",
                              spec, hard, used),
                  kube::decode_resource_quota);
    cluster.quotas.put(quota);
    caches().quotas.put(quota);
  }

  void annotate(const std::string& annotations) {
    kube::Autoscaler annotated = make_hpa("web", "metrics: [" + cpu_metric(50) + "]", annotations);
    annotated.foreign_write = hpa().foreign_write;
    apply(annotated);
    loop.run_for(15s);
  }

  insight::WorkloadStatus from_objects(State headroom, std::optional<Time> renewed = {}) {
    return insight::WorkloadExplainer(
               {.loop = loop, .cluster = cluster, .controller_liveness = {{headroom, renewed}}})
        .statuses()
        .at(0);
  }
};

TEST_F(Health, FromTheObjectsItIsSteadyOnlyWhileItsControllerIsKnownToRun) {
  EXPECT_EQ(status().summary, "steady at 2 replicas");
  EXPECT_EQ(from_objects(State::Alive, kNow).summary, "steady at 2 replicas");
  EXPECT_EQ(from_objects(State::Unknown).summary, "at 2 replicas, as its status last said");
  const insight::WorkloadStatus down = from_objects(State::Lapsed, loop.now() - 200s);
  EXPECT_THAT(down.troubles,
              ElementsAre(is_trouble(Kind::NoController, "Headroom last renewed its Lease 3m20s ago")));
  EXPECT_EQ(down.scaling.at(0).summary, "left at 2 replicas, with no controller at work");
  EXPECT_THAT(from_objects(State::Silent).troubles,
              ElementsAre(is_trouble(Kind::NoController, "does not answer")));
  foreign_write();
  EXPECT_THAT(from_objects(State::Silent).troubles, IsEmpty());
}

TEST_F(Health, AStockControllerThatHasStoppedWritingIsNoticed) {
  foreign_write();
  loop.run_for(10min);
  EXPECT_EQ(status().summary, "steady at 2 replicas");
  cores = 2;
  loop.run_for(3min);
  EXPECT_THAT(status().troubles,
              ElementsAre(is_trouble(Kind::NoController, "no controller has written them")));
  kube::Autoscaler written = hpa();
  written.status.metrics = {kube::MetricStatus{written.spec.metrics[0].id, {.utilization = 100}}};
  cluster.hpas.put(written);
  EXPECT_THAT(status().troubles, IsEmpty());
}

TEST_F(Health, ASyncThatNeverEndsLeavesAStaleReading) {
  apply(make_hpa("web", "metrics: [" + external_metric("silent", "Value", "1") + "]"));
  loop.run_for(5min);
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::StaleReading, "its last reading was 5m")));
  EXPECT_THAT(text(), Not(HasSubstr("steady")));
}

TEST_F(Health, AQuotaThatHoldsBackPodsIsATroubleWithAndWithoutHeadroom) {
  set_quota("requests.cpu: 2", "requests.cpu: 2");
  set_deployment("", 9, "replicas: 2");
  EXPECT_THAT(from_objects(State::Alive).troubles,
              ElementsAre(is_trouble(Kind::OverQuota,
                                     "it has 2 of the 9 pods that it asked for; more would exceed the "
                                     "ResourceQuota compute, which limits requests.cpu to 2")));
  loop.run_for(15s);
  EXPECT_THAT(
      condition(hpa(), kube::kReplicasFit),
      testing::StartsWith(
          "False QuotaExceeded: 0 of 7 new replicas fit; the rest would exceed the ResourceQuota compute"));
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::OverQuota, "compute")));
  EXPECT_THAT(text(), AllOf(HasSubstr("There is room for 0 of the 7"), Not(HasSubstr("steady")),
                            HasSubstr("$ kubectl describe resourcequota -n shop\n")));
}

TEST_F(Health, TheTightestBoundOfTheQuotasThatCoverAPodLimitsItsReplicas) {
  const auto plan = [&](int count, int created = 0) {
    return plan_replicas(planner(),
                         placement::NewReplicas{cluster.pods.find({"shop", "web-0"}), count, {}, created});
  };
  set_quota("pods: 10, limits.memory: 5Gi, requests.nvidia.com/gpu: 0", "pods: 2, limits.memory: 2Gi");
  EXPECT_EQ(plan(3).shortage, "");
  EXPECT_EQ(plan(50).nodes.size(), 3);
  EXPECT_EQ(plan(50).quota, "compute");
  EXPECT_EQ(plan(50, /*created=*/2).nodes.size(), 5);
  set_quota("pods: 2", "pods: 2", "scopes: [BestEffort]");
  EXPECT_EQ(plan(50).nodes.size(), 30);
  set_quota("pods: 36", "pods: 2");
  const placement::ReplicaPlan beyond_the_node = plan(50);
  EXPECT_EQ(beyond_the_node.quota, "");
  EXPECT_EQ(beyond_the_node.lacking_room, 4);
}

TEST_F(Health, PodsThatAreNeverCreatedAreATrouble) {
  set_deployment(
      "", 3, "replicas: 2, conditions: [{type: ReplicaFailure, status: 'True', message: denied by policy}]");
  EXPECT_THAT(
      status().troubles,
      ElementsAre(is_trouble(Kind::PodsNotCreated, "2 of the 3 pods that it asked for: denied by policy")));
  set_deployment("", 3, "replicas: 2");
  loop.run_for(3min);
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::PodsNotCreated, "2 of the 3 pods")));
}

TEST_F(Health, ARecreateRolloutMayWaitForItsOldPods) {
  set_deployment("", 2, "replicas: 0");
  EXPECT_THAT(status().troubles, IsEmpty());  // The status only lags.
  for (const char* name : {"web-0", "web-1"}) {
    kube::Pod old = *cluster.pods.find({"shop", name});
    old.meta.deleting = true;
    cluster.pods.put(old);
  }
  EXPECT_THAT(status().troubles, IsEmpty());
  EXPECT_EQ(status().summary, "at 2 replicas, with 0 ready");
  cluster.nodes.put(from_yaml("{metadata: {name: a}, status: {conditions: [{type: Ready, status: Unknown}]}}",
                              kube::decode_node));
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::PodsNotCreated, "0 of the 2 pods")));
}

TEST_F(Health, ANodeThatIsJoiningIsNotDown) {
  cluster.nodes.put(from_yaml("{metadata: {name: b}, status: {conditions: [{type: Ready, status: 'False'}]}}",
                              kube::decode_node));
  kube::Pod agent = ready_pod("agent-b", "agent");
  agent.meta.controller = kube::Reference{"apps/v1", "DaemonSet", "agent"};
  agent.meta.created = loop.now();
  agent.node_name = "b";
  cluster.pods.put(agent);
  EXPECT_THAT(troubled_without_autoscaler(), IsEmpty());
  loop.run_for(11min);
  EXPECT_THAT(troubled_without_autoscaler().at(0).troubles,
              ElementsAre(is_trouble(Kind::NodeDown, "agent-b is on b")));
}

TEST_F(Health, AJobsPodNeedNotBeReady) {
  kube::Pod run = ready_pod("export-1", "export");
  run.meta.controller = kube::Reference{"batch/v1", "Job", "export"};
  run.node_name = "a";
  run.ready = kube::Readiness::False;
  cluster.pods.put(run);
  loop.run_for(11min);
  EXPECT_THAT(troubled_without_autoscaler(), IsEmpty());
}

TEST_F(Health, TurningAnIdleWorkloadOffAndOnDoesNotContestItsReplicas) {
  cores = 2;
  loop.run_for(20s);
  for (int i = 0; i < 4; ++i) {
    for (const int32_t count : {0, 2}) {
      set_replicas("web", count);
      loop.run_for(15s);
    }
  }
  ASSERT_GE(rescales.size(), 4);
  EXPECT_THAT(status().troubles, Not(testing::Contains(is_trouble(Kind::ReplicasContested, ""))));
}

TEST_F(Health, ADecisionIsFoundByTheTargetThatItsAutoscalerNames) {
  const kube::WorkloadId web{"shop", "Deployment", "web"};
  const kube::WorkloadId api{"shop", "Deployment", "api"};
  EXPECT_NE(workloads->decision(web), nullptr);
  EXPECT_EQ(workloads->decision(api), nullptr);
  set_replicas("api", 1);
  kube::Autoscaler moved = hpa();
  moved.spec.target.name = "api";
  apply(moved);
  loop.run_for(15s);
  EXPECT_EQ(workloads->decision(web), nullptr);
  EXPECT_NE(workloads->decision(api), nullptr);
  cluster.hpas.erase({"shop", "web"});
  EXPECT_EQ(workloads->decision(api), nullptr);
}

TEST_F(Health, AQuotaBoundsAnExtendedResourceOnlyByItsRequests) {
  const kube::Pod pod = make_pod(
      "trainer",
      "containers: [{name: main, resources: {requests: {nvidia.com/gpu: 1}, limits: {nvidia.com/gpu: 1}}}]");
  const auto allowance = [&](const std::string& hard) {
    set_quota(hard, "");
    return allowance_of(*cluster.quotas.find({"shop", "compute"}), *pod.shape);
  };
  EXPECT_FALSE(allowance("nvidia.com/gpu: 0, limits.nvidia.com/gpu: 0"));
  EXPECT_EQ(allowance("requests.nvidia.com/gpu: 3").value_or(kube::Allowance()).pods, 3);
}

TEST_F(Health, ACrashLoopIsATroubleBetweenCrashesTooButAnOldRestartIsNot) {
  const std::string last = "lastState: {terminated: {exitCode: 1, finishedAt: '2026-01-31T08:59:00Z'}}, ";
  set_pod("web-1", last + "restartCount: 5, state: {waiting: {reason: CrashLoopBackOff}}", "False");
  EXPECT_THAT(
      text(),
      AllOf(HasSubstr(
                "PodsFailing: 1 pod is failing: main of web-1 exited with code 1, and has had 5 restarts"),
            HasSubstr("$ kubectl logs pod/web-1 -n shop -c main --previous\n"),
            HasSubstr("hpa/web is at 2 replicas, with 1 ready.")));
  set_pod("web-1", last + "restartCount: 6, state: {running: {}}");
  EXPECT_THAT(from_objects(State::Alive).troubles, ElementsAre(is_trouble(Kind::PodsFailing, "6 restarts")));
  loop.run_for(10min);
  EXPECT_THAT(status().troubles, IsEmpty());
  set_pod("web-1", "state: {waiting: {reason: ImagePullBackOff}}", "False");
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::PodsFailing, "cannot get its image")));
}

TEST_F(Health, PodsThatAllCrashAreTheTroubleAndNotTheirMissingMetrics) {
  for (const char* name : {"web-0", "web-1"}) {
    set_pod(name,
            "lastState: {terminated: {exitCode: 1, finishedAt: '2026-01-31T08:59:00Z'}}, restartCount: 5, "
            "state: {waiting: {reason: CrashLoopBackOff}}",
            "False");
  }
  apply(make_hpa("web",
                 "metrics: [{type: Pods, pods: {metric: {name: tasks}, target: {type: AverageValue, "
                 "averageValue: 1}}}]"));
  loop.run_for(15s);
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::PodsFailing, "2 pods")));
  set_pod("web-0", "");
  EXPECT_EQ(status().troubles.at(0).kind, Kind::NoMetrics);
}

TEST_F(Health, PredictionOnAnAutoscalerHasNoEffectOnceItsHpaIsBack) {
  kube::Autoscaler own =
      make_hpa("web", "metrics: [" + cpu_metric(50) + "]", "headroom.dev/predictive: enabled");
  own.kind = kube::AutoscalerKind::Autoscaler;
  apply(own);
  loop.run_for(15s);
  EXPECT_THAT(status().troubles,
              ElementsAre(is_trouble(Kind::NoEffect, "while an HPA names the same target")));
}

TEST_F(Health, AnOomKillsRemedyIsWhateverHoldsTheMemoryDown) {
  set_pod("web-1",
          "restartCount: 1, state: {running: {}}, "
          "lastState: {terminated: {reason: OOMKilled, exitCode: 137, finishedAt: '2026-01-31T08:10:00Z'}}");
  const auto cap_at = [&](const std::string& most) {
    caches().vpas.put(from_yaml(
        fmt::format(
            "{{metadata: {{name: web, namespace: shop}}, spec: {{targetRef: {{kind: Deployment, name: web}}, "
            "resourcePolicy: {{containerPolicies: [{{containerName: '*', maxAllowed: {{memory: {}}}}}]}}}}}}",
            most),
        kube::decode_vertical_autoscaler));
  };
  ASSERT_THAT(status().troubles, ElementsAre(is_trouble(Kind::OutOfMemory, "at a limit of 1Gi 50m")));
  EXPECT_EQ(status().troubles[0].remedy, "raise the memory limit of main");
  cap_at("1Gi");
  EXPECT_EQ(status().troubles.at(0).remedy,
            "raise maxAllowed of vpa/web, which holds the memory of main to 1Gi");
  EXPECT_EQ(scaling_troubles().at(0).second.object, "vpa/web");
  cap_at("8Gi");
  EXPECT_THAT(status().troubles, IsEmpty());
}

TEST_F(Health, PodsOnADeadNodeOrLongUnreadyAreTroublesWithOrWithoutAnAutoscaler) {
  set_pod("web-1", "", "False");
  EXPECT_EQ(status().summary, "at 2 replicas, with 1 ready");
  cluster.hpas.erase({"shop", "web"});
  EXPECT_THAT(troubled_without_autoscaler(), IsEmpty());
  loop.run_for(10min);
  EXPECT_THAT(troubled_without_autoscaler().at(0).troubles,
              ElementsAre(is_trouble(Kind::PodsNotReady, "web-1")));
  cluster.nodes.put(from_yaml("{metadata: {name: a}, status: {conditions: [{type: Ready, status: Unknown}]}}",
                              kube::decode_node));
  EXPECT_THAT(text(), AllOf(HasSubstr("NodeDown: 2 pods are on nodes that are not ready"),
                            HasSubstr("$ kubectl describe node/a\n")));
}

TEST_F(Health, AnotherWriterOfTheReplicasIsNamedUntilItStops) {
  cores = 2;
  const auto reset_as_argo = [&] {
    for (const char* name : {"web-2", "web-3"}) cluster.pods.erase({"shop", name});
    set_deployment(fmt::format("resourceVersion: 'argo{}', managedFields: [{{manager: argocd, fieldsV1: "
                               "{{'f:spec': {{'f:replicas': {{}}}}}}}}]",
                               rescales.size()),
                   2, "replicas: 2");
  };
  loop.run_for(20s);
  reset_as_argo();
  EXPECT_THAT(from_objects(State::Alive).troubles,
              ElementsAre(is_trouble(Kind::ReplicasContested, R"("argocd" set its replicas back to 2)")));
  EXPECT_THAT(status().troubles, IsEmpty());
  for (int i = 0; i < 3; ++i) {
    loop.run_for(15s);
    reset_as_argo();
  }
  EXPECT_THAT(status().troubles,
              ElementsAre(is_trouble(Kind::ReplicasContested, R"("argocd" keeps resetting its replicas)")));
  loop.run_for(3min);
  EXPECT_THAT(status().troubles, IsEmpty());
}

TEST_F(Health, ForeignPodsThatAreCountedGetNoAdviceToRaiseTheMaximum) {
  change_pod("indexer-0", [](kube::Pod& pod) {
    pod.meta.controller = kube::Reference{"apps/v1", "Deployment", "indexer"};
  });
  cores = 3;
  kube::Autoscaler unguarded =
      make_hpa("web", "metrics: [" + cpu_metric(50) + "]", "headroom.dev/guards: 'off'");
  unguarded.spec.max_replicas = 2;
  apply(unguarded);
  loop.run_for(15s);
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::ForeignPods, "the Deployment indexer")));
  EXPECT_THAT(text(), Not(HasSubstr("Raise it")));
}

TEST_F(Health, SettingsOnAnHpaOfTheStockControllerAreSaidToHaveNoEffect) {
  const std::string settings = R"(headroom.dev/predictive: enabled, headroom.dev/fallback-replicas: '5',
      headroom.dev/schedule: '[{name: day, start: "0 8 * * *", duration: 4h, minReplicas: 7}]')";
  foreign_write();
  annotate(settings);
  const auto told = ElementsAre(is_trouble(
      Kind::NoEffect,
      "headroom.dev/predictive, headroom.dev/schedule and headroom.dev/fallback-replicas have no effect"));
  EXPECT_THAT(status().troubles, told);
  EXPECT_THAT(from_objects(State::Alive).troubles, told);
  EXPECT_THAT(text(), AllOf(HasSubstr("would keep at least 7 replicas, but Headroom only observes"),
                            HasSubstr("$ headroom adopt hpa/web -n shop | kubectl apply -f -\n")));

  apply(make_hpa("web", "metrics: [" + external_metric("predicted_replicas", "AverageValue", "1") + "]",
                 settings));
  foreign_write();
  EXPECT_THAT(status().troubles,
              ElementsAre(is_trouble(Kind::NoEffect, "headroom.dev/fallback-replicas has no effect")));
}

TEST_F(Health, AnAutoscalerThatHeadroomMayNotScaleForIsNotSaidToScale) {
  workloads.reset();
  cluster.hpas.erase({"shop", "web"});
  kube::Autoscaler adopted = make_hpa("web", "metrics: [" + cpu_metric(50) + "]");
  adopted.kind = kube::AutoscalerKind::Autoscaler;
  apply(adopted);
  options.observe_only = true;
  cores = 2;
  restart();
  workloads.emplace(insight::WorkloadExplainer::Sources{loop, caches(), &controller(), &planner()});
  loop.run_for(15s);
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::CannotScale, "hpa.mode=autoscalers")));
  EXPECT_THAT(text(), HasSubstr("autoscaler/web is only observing, because Headroom may not scale."));
}

TEST_F(Health, SettingsThatLackWhatTheyNeedAreSaidToHaveNoEffect) {
  for (const auto& [annotations, message] :
       {std::pair("headroom.dev/quantile: '0.95'", "without prediction"),
        {"headroom.dev/fallback-after: 5m", "by itself"},
        {"headroom.dev/fallback-replicas: '1'", "at or below minReplicas"},
        {"headroom.dev/fallback-replicas: '5', headroom.dev/guards: 'off'", "while the guards are off"}}) {
    annotate(annotations);
    EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::NoEffect, message)));
  }
  annotate(
      "headroom.dev/predictive: enabled, headroom.dev/quantile: '0.95', headroom.dev/fallback-replicas: '5'");
  EXPECT_THAT(status().troubles, IsEmpty());
}

TEST_F(Health, AnAnnotationOnTheWrongObjectIsSaidToHaveNoEffect) {
  set_deployment("annotations: {headroom.dev/predictive: enabled, headroom.dev/recommend: 'off'}", 2,
                 "replicas: 2");
  EXPECT_THAT(
      text(),
      AllOf(HasSubstr("headroom.dev/predictive has no effect on a Deployment"),
            HasSubstr("$ kubectl annotate hpa/web -n shop --overwrite headroom.dev/predictive=enabled\n")));
  annotate("headroom.dev/predictive: enabled");
  EXPECT_THAT(status().troubles, IsEmpty());
  caches().namespaces.put(from_yaml("metadata: {name: shop, annotations: {headroom.dev/paused: 'true'}}",
                                    kube::decode_namespace));
  EXPECT_THAT(status().troubles, ElementsAre(is_trouble(Kind::NoEffect, "a pause on its namespace")));
  cluster.hpas.erase({"shop", "web"});
  EXPECT_THAT(workloads->statuses().at(0).troubles,
              ElementsAre(is_trouble(Kind::NoEffect, "on a Deployment")));
}

TEST_F(Health, APauseIsShownWithWhoSetItAndHowItEnds) {
  annotate(
      "headroom.dev/paused-replicas: '7', headroom.dev/paused-by: ana, headroom.dev/paused-at: "
      "'2026-01-31T09:00:00Z', "
      "headroom.dev/paused-until: '2026-01-31T11:00:00Z'");
  caches().pause = std::make_shared<kube::Pause>(kube::Pause{.by = "bo"});
  const std::string pinned = "pinned at 7 replicas by ana since 09:00:00 UTC, until 11:00:00 UTC";
  EXPECT_EQ(from_objects(State::Alive).summary, pinned);
  const auto told = AllOf(
      HasSubstr("hpa/web is " + pinned), HasSubstr("$ headroom resume deployment/web -n shop\n"),
      HasSubstr("lending are paused by bo, until it is resumed"), HasSubstr("$ headroom resume --all\n"));
  EXPECT_THAT(text(), told);
  EXPECT_THAT(app::status_table(workloads->statuses(), false), told);
  const Json json = encode(status());
  EXPECT_EQ(json["pauses"][0]["until"], "2026-01-31T11:00:00Z");
  EXPECT_EQ(json["clusterPause"]["by"], "bo");
  EXPECT_EQ(workloads->pauses().size(), 1);
  loop.run_for(2h);
  EXPECT_THAT(status().pauses, IsEmpty());
}

TEST_F(Health, APauseOnAnHpaOfTheStockControllerIsNoPause) {
  foreign_write();
  annotate("headroom.dev/paused: 'true'");
  EXPECT_THAT(status().pauses, IsEmpty());
  EXPECT_THAT(text(),
              AllOf(HasSubstr("its pause has no effect"), HasSubstr(R"({"minReplicas":2,"maxReplicas":2})")));
}

}  // namespace
}  // namespace headroom::test
