#include <gmock/gmock.h>

#include "tests/support/busy_loop.h"
#include "tests/vpa/fixture.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::DoubleNear;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

TEST_F(Vpa, RecommendsAtOnceButMovesPodsOnlyAsItGrowsSureAndThenWritesCease) {
  apply(make_vpa("web", ""));
  run_for(5s);
  EXPECT_THAT(condition("RecommendationProvided"),
              StartsWith("True Recommended: main cpu (confidence 0.00): "));
  EXPECT_THAT(condition("LowConfidence"), HasSubstr("too little history"));
  run_for(20min);
  EXPECT_THAT(running_sizes(), Each("main 1/1Gi"));

  run_for(4 * 24h);
  EXPECT_THAT(target(kCpu), between(0.2, 0.3));
  EXPECT_THAT(target(kMemory), between(300 * kMebibyte, 450 * kMebibyte));
  EXPECT_GT(vpa().rationale.unpack().at("main").confidence, 0.7);
  EXPECT_EQ(condition("LowConfidence"), "absent");
  EXPECT_THAT(condition("PodsUpToDate"), StartsWith("True"));
  EXPECT_THAT(vpa::amount_in(pods()[0]->shape->containers[0].requests, kCpu), between(0.2, 0.33));
  calls.clear();
  run_for(12h);
  EXPECT_LE(calls["set_vpa_status"], 1);
  EXPECT_EQ(calls["resize"] + calls["evict"], 0);
}

class SlowVpas : public Vpa {
 public:
  void pod_usage(const metrics::PodScope& scope, Callback<metrics::ByPod<metrics::Usage>> done) override {
    busy.spent += Loop::kSlice / 2;
    ++readings_by_turn[busy.turn];
    read.insert(scope.selector.text());
    Vpa::pod_usage(scope, std::move(done));
  }

  BusyLoop busy{loop};
  std::map<int, int> readings_by_turn;
  std::set<std::string> read;
};

TEST_F(SlowVpas, ABatchOfVisitsTakesSeveralTurnsAndMissesNone) {
  for (int i = 0; i < 7; ++i) {
    deploy(fmt::format("app{}", i), 1);
    apply(make_vpa(fmt::format("app{}", i), kOff));
  }
  loop.run_for(1s);
  simulator::InMemoryClient client(server);
  process->controller.emplace(vpa::World{busy, process->caches, process->planner, *this, client, events,
                                         process->telemetry, [] { return false; }, [] { return true; }},
                              options);
  loop.run_for(options.period);
  read.clear();
  loop.run_for(options.period);
  process->controller.reset();
  EXPECT_EQ(read.size(), 7);
  EXPECT_THAT(readings_by_turn, Each(testing::Pair(testing::_, testing::Le(2))));
}

TEST_F(SlowVpas, TheStartTakesSeveralTurnsAndTheWebhookDoesNotWaitForIt) {
  for (int i = 0; i < 70; ++i) {
    deploy(fmt::format("app{}", i), 1);
    apply(make_vpa(fmt::format("app{}", i), kOff));
  }
  apply(make_vpa("web", "updatePolicy: {updateMode: Initial}", recommends("cpu: 2")));
  loop.run_for(1s);
  // The first VPA has the stock one's Leases read, which here uses up the first slice.
  std::set<std::string> loaded;
  simulator::InMemoryClient client(
      server, [&](const simulator::Request& request, const Task& serve, const simulator::Answer& answer) {
        if (request.name == "get_lease_renewal") busy.spent += Loop::kSlice;
        if (request.name == "get_history") loaded.insert(request.object.name);
        serve();
        answer(std::nullopt);
      });
  process->controller.emplace(vpa::World{busy, process->caches, process->planner, *this, client, events,
                                         process->telemetry, [] { return false; }, [] { return true; }},
                              options);
  kube::Pod pod = *pods()[0];
  EXPECT_TRUE(process->controller->size_new_pod(pod));
  EXPECT_EQ(sizes(*pod.shape), "main 2/1Gi");
  loop.run_for(1s);
  process->controller.reset();
  EXPECT_EQ(loaded.size(), 71);
}

TEST_F(Vpa, TheReasonNamesTheBoundThatDecided) {
  apply(make_vpa("web", R"(resourcePolicy: {containerPolicies: [
    {containerName: main, minAllowed: {cpu: 3}, maxAllowed: {memory: 200Mi}}]})"));
  run_for(5s);
  EXPECT_EQ(target(kCpu), 3);
  EXPECT_THAT(condition("RecommendationProvided"),
              AllOf(HasSubstr("raised to 3 by minAllowed"), HasSubstr("held to 200Mi by maxAllowed")));
  EXPECT_GT(vpa::amount_in(vpa().status.recommendation.at("main").uncapped_target, kMemory), 300 * kMebibyte);
}

TEST_F(Vpa, ALimitThatFollowsItsRequestStaysAboveEveryPeak) {
  know_a_week(0.2, 300 * kMebibyte);
  vpa::ReplicaState other;
  (**past)["main"].usage.add({kNow - (6 * 24h), std::nullopt, 900 * kMebibyte}, other);
  deploy("web", 3, "containers: [{name: main, resources: {limits: {cpu: 1, memory: 4Gi}}}]");
  apply(make_vpa("web", ""));
  run_for(2h);
  const kube::Container container = pods()[0]->shape->containers[0];
  EXPECT_EQ(container.requests, container.limits);
  EXPECT_THAT(vpa::amount_in(container.limits, kMemory), between(900 * kMebibyte, 2 * kGibibyte));
}

TEST_F(Vpa, ANewTemplateWithATighterLimitGetsItsOwnTargetAtOnce) {
  know_a_week(0.2, 300 * kMebibyte);
  vpa::ReplicaState other;
  (**past)["main"].usage.add({kNow - (6 * 24h), std::nullopt, 900 * kMebibyte}, other);
  apply(make_vpa("web", ""));
  run_for(10min + 30s);
  ASSERT_LT(target(kMemory), 900 * kMebibyte);
  deploy("web", 1, "containers: [{name: main, resources: {limits: {memory: 4Gi}}}]");
  run_for(10s);
  EXPECT_THAT(vpa::amount_in(pods()[0]->shape->containers[0].limits, kMemory),
              between(900 * kMebibyte, 2 * kGibibyte));
}

TEST_F(Vpa, SaysWhyPodsDoNotGetTheTarget) {
  know_a_week(0.2, 320 * kMebibyte);
  apply(make_vpa(
      "web", "resourcePolicy: {containerPolicies: [{containerName: main, controlledValues: RequestsOnly}]}"));
  deploy("web", 1, "containers: [{name: main, resources: {limits: {memory: 310Mi}}}]");
  run_for(2min);
  EXPECT_THAT(condition("RecommendationLimited"),
              HasSubstr("main needs more than its memory limit of 310Mi"));
  deploy("web", 1, "resources: {requests: {cpu: 1}}, containers: [{name: main}]");
  run_for(2min);
  EXPECT_THAT(condition("RecommendationLimited"), StartsWith("True PodLevelResources"));
  cluster.limit_ranges.put(from_yaml(
      "{metadata: {name: r, namespace: shop}, spec: {limits: [{type: Container, min: {cpu: 900m}}]}}",
      kube::decode_limit_range));
  deploy("web", 1);
  run_for(2min);
  EXPECT_THAT(condition("RecommendationLimited"), HasSubstr("below the minimum of 900m in LimitRange r"));
}

TEST_F(Vpa, AnOomKillCountsThoughThePodIsGoneBeforeTheNextVisit) {
  know_a_week(0.2, 300 * kMebibyte);
  deploy("web", 30, "containers: [{name: main, resources: {limits: {memory: 400Mi}}}]");
  apply(make_vpa("web", "updatePolicy: {updateMode: Initial}"));
  run_for(90s);
  const double before = target(kMemory);
  const kube::PodPtr victim = create_pod("web");
  kill_for_memory(*victim);
  cluster.pods.erase(victim->meta.key);
  run_for(2s);
  EXPECT_GE(vpa::amount_in(create_pod("web")->shape->containers[0].limits, kMemory),
            before + (100 * kMebibyte));
}

TEST_F(Vpa, APodThatDiesAtStartGrowsWithNoSampleAndOnlyOnceForEachKill) {
  usage.clear();
  deploy("web", 1, "containers: [{name: main, resources: {limits: {memory: 100Mi}}}]");
  change(*pods()[0], [](kube::Pod& pod) { pod.ready = kube::Readiness::False; });
  kill_for_memory(*pods()[0]);
  apply(make_vpa("web", ""));
  run_for(10s);
  EXPECT_THAT(running_sizes(), Each("main -/260Mi -/260Mi"));
  kill_for_memory(*pods()[0]);
  run_for(10s);
  EXPECT_THAT(running_sizes(), Each("main -/468Mi -/468Mi"));
  restart();
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each("main -/468Mi -/468Mi"));
}

TEST_F(Vpa, AdviceAndHistoryOutlastALostTargetAndFailingMetrics) {
  know_a_week(0.2, 300 * kMebibyte);
  apply(make_vpa("web", kOff));
  run_for(10min);
  const kube::Recommendation before = vpa().status.recommendation;
  cluster.scales_of({"apps/v1", "Deployment"})->erase({"shop", "web"});
  run_for(10min);
  EXPECT_THAT(condition("ConfigUnsupported"), HasSubstr("there is no Deployment \"web\""));
  EXPECT_EQ(vpa().status.recommendation, before);
  deploy("web", 0);
  run_for(2min);
  EXPECT_EQ(condition("NoPodsMatched"), "True NoPodsMatched: No pods match this VPA object");
  deploy("web", 3);
  failing["pod_usage"] = {"timed out"};
  run_for(10min);
  EXPECT_THAT(condition("UsageUnavailable"), HasSubstr("cannot read resource metrics: timed out"));
  failing.clear();
  run_for(10min);
  EXPECT_EQ(vpa().status.recommendation, before);
  EXPECT_EQ(vpa().status.conditions.size(), 1);
}

TEST_F(Vpa, OnlyLiveContainersAreAdvisedAndSidecarsAreAmongThem) {
  options.recommender.strategy = vpa::Strategy::Upstream;
  use("1m", "1Mi");
  use("1m", "1Mi", "renamed");
  use("1m", "1Mi", "proxy");
  apply(make_vpa("web", kOff));
  run_for(10min);
  deploy("web", 3, "containers: [{name: renamed}]");
  run_for(10min);
  EXPECT_EQ(vpa().status.recommendation.size(), 1);
  EXPECT_EQ(target(kMemory, "renamed"), 250 * kMebibyte);
  deploy("web", 3, "containers: [{name: renamed}], initContainers: [{name: proxy, restartPolicy: Always}]");
  run_for(10min);
  EXPECT_EQ(target(kMemory, "proxy"), 125 * kMebibyte);
}

TEST_F(Vpa, AdvisesNoPodThatNoNodeCouldHold) {
  cluster.nodes.put(make_node("a", "cpu: 8, memory: 7700Mi"));
  cluster.nodes.put(make_node("b", "cpu: 8, memory: 64Gi", "taints: [{key: gpu, effect: NoSchedule}]"));
  use("200m", "9Gi");
  apply(make_vpa("web", "updatePolicy: {updateMode: Recreate}"));
  run_for(1h);
  EXPECT_EQ(target(kMemory), 7700 * kMebibyte);
  EXPECT_THAT(condition("RecommendationLimited"), StartsWith("True NodeSize: no node could hold"));
  EXPECT_THAT(condition("RecommendationProvided"), HasSubstr("by the largest node"));
  EXPECT_THAT(condition("PodsUpToDate"), StartsWith("False ReplacementWouldNotFit"));
  EXPECT_EQ(calls["evict"], 0);
  options.larger_nodes_come = true;
  restart();
  run_for(5s);
  EXPECT_GT(target(kMemory), 9 * kGibibyte);
  EXPECT_THAT(condition("RecommendationLimited"), StartsWith("True NeedsLargerNode"));
}

TEST_F(Vpa, LeavesEveryReplicaAndOneMoreTheirShareOfAQuota) {
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("5")}}}});
  use("6", "300Mi");
  apply(make_vpa("web", kOff));
  run_for(5s);
  EXPECT_EQ(target(kCpu), 2);
  EXPECT_THAT(condition("RecommendationLimited"), StartsWith("True ResourceQuota"));
}

TEST_F(Vpa, AnotherMetricCanStandInForUsage) {
  options.recommender = {.strategy = vpa::Strategy::Percentile, .margin = 0};
  other_metrics = {{"heap", kGibibyte}, {"work", 6}};
  apply_with_metrics(R"(
- {container: main, resource: memory, type: Pods, pods: {metric: {name: heap}}, factor: 2}
- {container: main, resource: cpu, type: External, external: {metric: {name: work}}, total: true})");
  run_for(5min);
  other_metrics.erase("heap");
  run_for(5min);
  EXPECT_THAT(target(kMemory), DoubleNear(2 * kGibibyte, 0.1 * kGibibyte));
  EXPECT_THAT(target(kCpu), DoubleNear(2, 0.1));
  EXPECT_THAT(condition("UsageUnavailable"), HasSubstr("cannot read heap"));
}

TEST_F(Vpa, ABadAnnotationIsNamed) {
  for (const auto& [text, error] : std::map<std::string, std::string>{
           {"[{container: main, resource: disk}]", "[0].resource: \"disk\" is not one of cpu, memory"},
           {"{container: main, resource: cpu, metric: x}", "unknown field \"metric\""},
           {"{container: main, resource: cpu, type: Pods}", "a Pods metric needs pods"},
           {"[", "annotation headroom.dev/usage-metrics"}}) {
    apply_with_metrics(text);
    run_for(5s);
    EXPECT_THAT(condition("ConfigUnsupported"), HasSubstr(error));
  }
}

TEST_F(Vpa, LeavesTheStatusToUpstreamsRecommenderUnlessItIsNamed) {
  cluster.pods.put(ready_pod("recommender", "vpa-recommender"));
  apply(make_vpa("web", kOff));
  run_for(10min);
  EXPECT_EQ(calls["set_vpa_status"], 0);
  EXPECT_THAT(events.lines, Contains(HasSubstr("set spec.recommenders to [{name: headroom}]")));
  apply(make_vpa("web", std::string(kOff) + ", recommenders: [{name: headroom}]"));
  run_for(5s);
  EXPECT_GT(target(kCpu), 0);
}

TEST_F(Vpa, ThePauseAfterAFutileEvictionOutlastsARestart) {
  know_a_week(0.2, 300 * kMebibyte);
  webhook_answers = false;
  apply(make_vpa("web", "updatePolicy: {updateMode: Recreate}"));
  for (int i = 0; i < 3; ++i) {
    restart();
    run_for(1h);
  }
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_THAT(condition("PodsUpToDate"), StartsWith("False EvictionChangedNothing"));
}

class VpaWithHpa : public Vpa {
 protected:
  void scale_on(const std::string& metrics, int least, int most) {
    kube::Autoscaler hpa = make_hpa("web", "metrics: [" + metrics + "]");
    hpa.spec.min_replicas = least;
    hpa.spec.max_replicas = most;
    cluster.hpas.put(hpa);
    apply(make_vpa("web", ""));
  }
};

TEST_F(VpaWithHpa, ARequestThatSuitsTheHpaStays) {
  deploy("web", 4);
  use("500m", "300Mi");
  scale_on(cpu_metric(50), 1, 10);
  run_for(3 * 24h);
  EXPECT_EQ(target(kCpu), 1);
  EXPECT_LT(target(kMemory), 0.5 * kGibibyte);
  EXPECT_THAT(condition("RecommendationProvided"),
              HasSubstr("by the HPA web, whose range of replicas covers the load"));
}

TEST_F(VpaWithHpa, AnAutoscalerThatGivesWayToTheHpaIsNotTheOneToSuit) {
  kube::Autoscaler adopted = make_hpa("adopted", "metrics: [" + cpu_metric(10) + "]");
  adopted.kind = kube::AutoscalerKind::Autoscaler;
  adopted.spec.target.name = "web";
  cluster.autoscalers.put(adopted);
  scale_on(cpu_metric(50), 3, 10);
  run_for(29h);
  EXPECT_EQ(target(kCpu), 0.4);
}

TEST_F(VpaWithHpa, OnlyItsOwnPredictedLoadIsATargetOnItsCpu) {
  const auto hpa_targets = [](const std::string& workload) {
    return vpa::hpa_targets_of(
        make_hpa("web",
                 "metrics: [{type: External, external: {metric: {name: predicted_load, "
                 "selector: {matchLabels: {workload: " +
                     workload + "}}}, target: {type: Value, value: 60}}}]"));
  };
  EXPECT_EQ(hpa_targets("web").at(0).utilization, 0.6);
  EXPECT_TRUE(hpa_targets("api").empty());
}

TEST_F(VpaWithHpa, PodsThatIdleAtMinReplicasShrinkToTheHpasTargetAfterADay) {
  scale_on(cpu_metric(50), 3, 10);
  run_for(23h);
  EXPECT_EQ(target(kCpu), 1);
  run_for(6h);
  EXPECT_EQ(target(kCpu), 0.4);
}

TEST_F(VpaWithHpa, PodsThatAreOverloadedAtMaxReplicasGrowAtOnce) {
  use("1500m", "300Mi");
  scale_on(cpu_metric(50), 1, 3);
  run_for(5min);
  EXPECT_EQ(target(kCpu), 3.75);
  EXPECT_THAT(running_sizes(), Each(StartsWith("main 3750m/")));
}

TEST_F(VpaWithHpa, MemoryIsSizedToLeaveTheReplicasToCpu) {
  know_a_week(0.7, 300 * kMebibyte);
  use("700m", "300Mi");
  scale_on(
      cpu_metric(70) +
          ", {type: Resource, resource: {name: memory, target: {type: Utilization, averageUtilization: 80}}}",
      3, 20);
  run_for(1h);
  EXPECT_EQ(target(kMemory), 500 * kMebibyte);
}

TEST_F(Vpa, RefusesPodsOfTooManyContainersAndChangesNone) {
  const auto deploy_with = [this](int containers) {
    std::string list = "{name: main, resources: {requests: {cpu: 10m, memory: 10Mi}}}";
    for (int i = 1; i < containers; ++i) list += fmt::format(", {{name: c{}}}", i);
    deploy("web", 2, "containers: [" + list + "]");
  };
  deploy_with(101);
  apply(make_vpa("web", "", recommends("cpu: 1, memory: 1Gi")));
  run_for(10min);
  EXPECT_THAT(condition("ConfigUnsupported"), HasSubstr("more than 100 containers"));
  EXPECT_THAT(events.lines, Contains(HasSubstr("more than 100 containers")).Times(1));
  EXPECT_THAT(running_sizes(), Each(StartsWith("main 10m/10Mi,")));
  EXPECT_THAT(sizes(*create_pod("web")->shape), StartsWith("main 10m/10Mi,"));

  deploy_with(100);
  run_for(2min);
  EXPECT_EQ(condition("ConfigUnsupported"), "absent");
}

TEST_F(Vpa, RefusesTooManyPolicies) {
  const auto with_policies = [](int count) {
    std::string list = "{containerName: main}";
    for (int i = 1; i < count; ++i) list += fmt::format(", {{containerName: c{}}}", i);
    return make_vpa("web", "resourcePolicy: {containerPolicies: [" + list + "]}");
  };
  EXPECT_EQ(with_policies(200).spec_error, "");
  apply(with_policies(201));
  run_for(10min);
  EXPECT_THAT(condition("ConfigUnsupported"), HasSubstr("containerPolicies: may have at most 200 entries"));
  EXPECT_THAT(events.lines, Contains(HasSubstr("at most 200 entries")).Times(1));
  EXPECT_EQ(condition("SettingsIgnored"), "absent");
}

TEST_F(Vpa, WarnsOfAWriteThatIsRefusedButNotOfOneThatIsThrottled) {
  failing["set_annotations"] = failing["set_status"] = {"slow down", 429};
  apply(make_vpa("web", kOff));
  run_for(3min);
  EXPECT_THAT(events.lines, Contains(HasSubstr("WriteRefused")).Times(0));

  for (const Error& error : {Error{"denied by a policy", 422}, Error{"request is too large", 500}}) {
    failing["set_annotations"] = failing["set_status"] = error;
    run_for(3min);
    EXPECT_THAT(events.lines, Contains("web WriteRefused: cannot write to this VPA: " + error.message));
  }
}

TEST_F(Vpa, TellsOnceOfDamagedSafeguards) {
  failing["set_annotations"] = {"timed out"};  // So that the damage stays.
  kube::VerticalAutoscaler object = make_vpa("web", kOff);
  object.safeguards = R"({"a":{"a":1}})";
  apply(object);
  run_for(10min);
  const auto told_once = Contains(HasSubstr("headroom.dev/safeguards is damaged")).Times(1);
  EXPECT_THAT(events.lines, told_once);

  failing.clear();
  run_for(10min);
  EXPECT_THAT(vpa().safeguards, HasSubstr(R"("version":1)"));
  EXPECT_THAT(events.lines, told_once);
}

}  // namespace
}  // namespace headroom::test
