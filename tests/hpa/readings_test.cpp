#include "hpa/readings.h"

#include <gmock/gmock.h>

#include "hpa/reconciler.h"
#include "tests/support/hpa_rig.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

class Readings : public testing::Test, public HpaRig {
 protected:
  Readings() { set_replicas("web", 2); }

  void own(const std::string& name, const kube::Reference& controller) {
    kube::Pod pod = ready_pod(name);
    pod.meta.controller = controller;
    cluster.pods.put(pod);
  }

  void add_replica_set(const std::string& name, const kube::Reference& controller) {
    kube::Scale scale{{{"shop", name}}};
    scale.meta.controller = controller;
    caches().workloads.at(2).scales.put(scale);
  }
};

TEST_F(Readings, AnotherWorkloadsPodsWithTheSameLabelsAreLeftOutAndNamed) {
  restart();
  add_replica_set("web-1", {"apps/v1", "Deployment", "web"});
  add_replica_set("indexer-1", {"apps/v1", "Deployment", "indexer"});
  for (const char* name : {"web-0", "web-1"}) own(name, {"apps/v1", "ReplicaSet", "web-1"});
  for (const char* name : {"a", "b", "c"}) own(name, {"apps/v1", "ReplicaSet", "indexer-1"});
  external["latency"] = "200";
  apply(make_hpa("web", "metrics: [" + external_metric("latency", "Value", "100") + "]"));
  loop.run_for(1s);
  EXPECT_EQ(hpa().status.desired_replicas, 4);
  EXPECT_THAT(condition(hpa(), "ScalingActive"),
              HasSubstr("guard ForeignPods: left out 3 pod(s) that match the selector but belong to another "
                        "workload, such as Deployment indexer"));
}

TEST_F(Readings, PodsThatTheTargetMayOwnAreCounted) {
  restart();
  own("a", {"apps/v1", "ReplicaSet", "not-cached-yet"});
  external["latency"] = "130";
  apply(make_hpa("web", "metrics: [" + external_metric("latency", "Value", "100") + "]"));
  loop.run_for(1s);
  EXPECT_THAT(condition(hpa(), "ScalingActive"), HasSubstr("3 pods exist for 2 replicas"));
}

TEST_F(Readings, ACustomKindLosesOnlyPodsThatSurelyAreAnothers) {
  restart();
  const kube::Reference rollout{"argoproj.io/v1alpha1", "Rollout", "web"};
  add_replica_set("own", rollout);
  add_replica_set("old", {"apps/v1", "Deployment", "web"});
  const auto foreign_among = [&](const std::vector<kube::Reference>& controllers) {
    hpa::Readings readings{hpa::Reading()};
    for (const kube::Reference& controller : controllers) {
      kube::Pod pod = ready_pod("pod");
      pod.meta.controller = controller;
      readings[0]->pods.push_back({std::make_shared<kube::Pod>(pod)});
    }
    hpa::mark_foreign_pods(caches(), rollout, readings);
    return std::ranges::count_if(readings[0]->pods, &hpa::MeasuredPod::is_foreign);
  };
  const kube::Reference own{"apps/v1", "ReplicaSet", "own"};
  const kube::Reference old{"apps/v1", "ReplicaSet", "old"};
  EXPECT_EQ(foreign_among({own, old, old}), 2);
  EXPECT_EQ(foreign_among({old, old}), 0) << "it may scale a Deployment that it does not own";
  EXPECT_EQ(foreign_among({own, {"example.com/v1", "PodSet", "part"}}), 0);
}

// The rig never answers for a metric that it lacks, so a sync that asked would never end.
TEST_F(Readings, AnObserverAndAStandbyAskNoExternalSource) {
  kube::Autoscaler published =
      make_hpa("web", "metrics: [" + external_metric("queue", "AverageValue", "10") + "]");
  published.status.current_replicas = 2;
  published.status.metrics = {
      kube::MetricStatus{published.spec.metrics[0].id, {.average_value = quantity("35")}}};
  apply(published);
  for (const bool observes : {true, false}) {
    options.stock_hpas = observes ? hpa::StockHpas::Observe : hpa::StockHpas::Auto;
    leading = observes;
    restart();
    loop.run_for(1min);
    EXPECT_THAT(telemetry->scrape(), testing::ContainsRegex("headroom_hpa_sync_duration_seconds_count [45]"));
  }
  loop.run_for(10min);
  const hpa::ScaleHistory& window = controller().reconcilers_in("shop").at(0)->history();
  EXPECT_THAT(window.proposals,
              testing::AllOf(testing::Not(testing::IsEmpty()),
                             testing::Each(testing::Field(&hpa::PastProposal::replicas, 7))));
}

TEST(PublishedReading, AsksForTheCountThatTheTrueTotalDid) {
  const kube::MetricSpec metric =
      make_hpa("web", "metrics: [" + external_metric("queue", "AverageValue", "10") + "]").spec.metrics[0];
  for (int replicas = 1; replicas <= 12; ++replicas) {
    for (int64_t total = 0; total <= 200'000; total += 500) {
      const auto average = kube::Quantity::from_milli((total + replicas - 1) / replicas);
      // A quota or a rollout keeps the pods in existence from the count that is asked for.
      const hpa::ReplicaCounts counts{9, replicas};
      const kube::AutoscalerStatus status{
          .current_replicas = 9,
          .desired_replicas = 9,
          .metrics = {kube::MetricStatus{metric.id, {.average_value = average}}}};
      const hpa::ProposalContext context{counts};
      const hpa::Reading reading = must(hpa::published_reading(metric, status, counts, {}));
      EXPECT_EQ(must(hpa::propose(metric, reading, context)).replicas, (total + 9'999) / 10'000);
    }
  }
  EXPECT_FALSE(hpa::published_reading(metric, {}, {}, {}));
}

TEST(Schedule, AWindowThatWouldNeverOpenOrCloseIsNamedAndTheOthersHold) {
  for (const auto& [times, cause] : {std::pair("start: 0 9 * * *, end: 0 9 * * *", "would never close"),
                                     std::pair("start: 0 9 * * *, end: 0 9 * * 6", "would never close"),
                                     std::pair("start: '* * * * *', end: 0 17 * * *", "would never close"),
                                     std::pair("start: 0 9 * * *, end: 0 9 30 2 *", "its end never comes"),
                                     std::pair("start: 0 9 30 2 *, duration: 1h", "its start never comes")}) {
    const hpa::Tuning tuning =
        hpa::read_tuning({{"headroom.dev/schedule",
                           fmt::format("[{{name: odd, minReplicas: 9, {}}}, {{name: week, minReplicas: 2, "
                                       "start: 0 9 * * 1-5, end: 0 9 * * *}}]",
                                       times)}});
    EXPECT_THAT(tuning.problems,
                testing::ElementsAre(testing::AllOf(HasSubstr("\"odd\""), HasSubstr(cause))));
    EXPECT_THAT(tuning.schedule, testing::ElementsAre(testing::Field(&hpa::ScheduledWindow::name, "week")));
  }
}

}  // namespace
}  // namespace headroom::test
