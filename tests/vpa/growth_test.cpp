#include "tests/vpa/fixture.h"

namespace headroom::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;

class Growth : public Vpa {
 protected:
  Growth() {
    usage.clear();
    deploy("web", 1,
           "containers: [{name: main, resources: {requests: {memory: 48Mi}, limits: {memory: 64Mi}}}]");
  }

  void crash() {
    change(*pods()[0], [&](kube::Pod& pod) {
      pod.ready = kube::Readiness::False;
      pod.trouble_if_any = kube::PodTrouble{.oom_kills = {{"main", loop.now()}}, .container_down = true};
    });
  }

  double limit() const { return vpa::amount_in(pods()[0]->shape->containers[0].limits, kMemory); }
};

TEST_F(Growth, APodThatIsDownAfterAKillIsReplacedRatherThanResized) {
  crash();
  apply(make_vpa("web", ""));
  run_for(1min);
  EXPECT_EQ(calls["resize"], 0);
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_THAT(limit(), between(164 * kMebibyte, 256 * kMebibyte));
}

TEST_F(Growth, KillsAfterAResizeThatMayNotHaveTakenEffectRaiseNothing) {
  crash();
  apply(make_vpa("web", "updatePolicy: {updateMode: InPlace}"));
  run_for(1min);
  const double raised = limit();
  ASSERT_GT(raised, 164 * kMebibyte);
  for (int i = 0; i < 10; ++i) {
    if (i == 5) restart();
    run_for(1min);
    crash();
  }
  run_for(1min);
  EXPECT_EQ(limit(), raised);
  EXPECT_THAT(condition("PodsUpToDate"), StartsWith("False ResizeNotInForce"));

  apply(make_vpa("web", ""));
  run_for(5min);
  EXPECT_EQ(calls["evict"], 1);
  EXPECT_EQ(limit(), raised);
  EXPECT_THAT(condition("PodsUpToDate"), StartsWith("True"));
}

TEST_F(Growth, AKillThatMayBeOlderThanTheResizeIsNoReasonToReplaceAPodThatRuns) {
  crash();
  apply(make_vpa("web", "updatePolicy: {updateMode: InPlace}"));
  run_for(1min);
  const double raised = limit();
  change(*pods()[0], [&](kube::Pod& pod) {
    pod.ready = kube::Readiness::True;
    pod.trouble_if_any = kube::PodTrouble{{{"main", loop.now()}}};
  });
  restart();  // The new process finds a kill that its history lacks.
  run_for(5min);
  EXPECT_EQ(limit(), raised);
  EXPECT_THAT(condition("PodsUpToDate"), StartsWith("True"));
}

TEST_F(Growth, KillsOfAContainerWithNoLimitDoNotRaiseItsRequestAgainAndAgain) {
  deploy("web", 1, "containers: [{name: main, resources: {requests: {memory: 1Gi}}}]");
  use("100m", "300Mi");
  apply(make_vpa("web", ""));
  for (int i = 0; i < 10; ++i) {
    run_for(10min);
    kill_for_memory(*pods()[0]);
  }
  EXPECT_EQ(target(kMemory), 1229 * kMebibyte);
}

TEST_F(Growth, ANewPodLeavesTheReplicasStillToComeTheirShareOfAQuota) {
  deploy("web", 2, "containers: [{name: main, resources: {requests: {cpu: 500m}}}]");
  apply(make_vpa("web", "recommenders: [{name: other}]", recommends("cpu: 2")));
  run_for(10min);
  cluster.quotas.put({{{"shop", "quota"}}, {{{"cpu", quantity("2400m")}}}});
  cluster.scales_of({"apps/v1", "Deployment"})->put({{{"shop", "web"}, "web"}, 5, 5, selector("app=web")});
  EXPECT_EQ(sizes(*create_pod("web")->shape), "main 800m/-");
}

// The same sample is served again and again, and is dated an hour after this process's clock.
class SlowClock : public Vpa {
 protected:
  void pod_usage(const metrics::PodScope& scope, Callback<metrics::ByPod<metrics::Usage>> done) override {
    Vpa::pod_usage(scope, [&](const auto& answer) {
      auto samples = std::make_shared<std::unordered_map<std::string, metrics::Usage>>(*must(answer));
      for (auto& [name, sample] : *samples) sample.time = kNow + 1h;
      done(samples);
    });
  }
};

TEST_F(SlowClock, ARepeatDoesNotConfirmAnImpossibleSample) {
  know_a_week(0.2, 300 * kMebibyte);
  use("200m", "1Ti");
  apply(make_vpa("web", kOff));
  run_for(10min);
  EXPECT_THAT(target(kMemory), between(300 * kMebibyte, kGibibyte));
}

TEST_F(SlowClock, NorDoesItOnceTheClockHasCaughtUp) {
  know_a_week(0.2, 300 * kMebibyte);
  use("200m", "1Ti");
  apply(make_vpa("web", kOff));
  run_for(70min);
  EXPECT_THAT(target(kMemory), between(300 * kMebibyte, kGibibyte));
}

TEST(UsageAboveALimit, DoesNotConfirmAFarLargerSample) {
  vpa::UsageStats stats;
  vpa::ReplicaState replica;
  Time time = kNow;
  const auto counts = [&](double gibibytes) {
    time += 1min;
    const vpa::UsageSample sample{
        .time = time, .memory = gibibytes * kGibibyte, .ceiling = {0, kGibibyte}, .has_memory_limit = true};
    return stats.add(sample, replica).memory;
  };
  EXPECT_FALSE(counts(1.3));
  EXPECT_FALSE(counts(100));
  EXPECT_TRUE(counts(0.5));
  EXPECT_FALSE(counts(1.3));
  EXPECT_TRUE(counts(1.5));
}

TEST_F(Growth, OneImpossibleSampleChangesNothing) {
  know_a_week(0.2, 300 * kMebibyte);
  deploy("web", 2, "containers: [{name: main, resources: {requests: {cpu: 200m, memory: 300Mi}}}]");
  cluster.hpas.put(make_hpa("web", "metrics: [" + cpu_metric(90) + "]"));
  use("200m", "300Mi");
  apply(make_vpa("web", ""));
  run_for(10min + 30s);
  const kube::Recommendation before = vpa().status.recommendation;
  for (const char* absurd : {"9223372036854775807m", "2Ti"}) {
    use("2000", absurd);
    run_for(1min);
    use("200m", "300Mi");
    run_for(10min);
  }
  EXPECT_EQ(vpa().status.recommendation, before);
}

TEST_F(Growth, AResizeThatTheApiServerFindsInfeasibleBecomesAnEviction) {
  deploy("web", 2);
  failing["resize"] = {"pods is forbidden: node didn't have enough allocatable resources (NodeCapacity)",
                       403};
  apply(make_vpa("web", "recommenders: [{name: other}]", recommends("cpu: 2")));
  run_for(10min);
  EXPECT_THAT(running_sizes(), Each("main 2/1Gi"));
  EXPECT_THAT(events.lines, Contains(HasSubstr("EvictedByVPA: the API server refuses to resize")));
}

}  // namespace
}  // namespace headroom::test
