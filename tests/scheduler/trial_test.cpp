#include <gtest/gtest.h>

#include "scheduler/placement/fit.h"
#include "scheduler/placement/snapshot/loads.h"
#include "scheduler/placement/snapshot/snapshot.h"
#include "tests/support/objects.h"

namespace headroom::placement {
namespace {

// Two nodes of 4 cores, and one pod of 1 core on the first.
class OnTrial : public testing::Test {
 protected:
  OnTrial() {
    for (const char* name : {"a", "b"})
      cluster.nodes.put(test::make_node(name, "cpu: 4, memory: 40Gi, pods: 100"));
    pod.node_name = "a";
    cluster.pods.put(pod);
  }

  std::map<std::string, int> room() {
    std::map<std::string, int> by_node;
    for (const std::string& node : plan_replicas(planner, {other, 100}).nodes) ++by_node[node];
    return by_node;
  }

  kube::Cluster cluster;
  Planner planner{cluster};
  kube::Pod pod = test::ready_pod("web-1");
  const kube::PodPtr other = std::make_shared<kube::Pod>(test::ready_pod("api-1", "api"));
};

TEST_F(OnTrial, EveryChangeIsUndoneAtTheEndOfItsScope) {
  const std::map<std::string, int> before{{"a", 3}, {"b", 4}};
  ASSERT_EQ(room(), before);
  Snapshot& snapshot = planner.snapshot();
  {
    Trial trial(snapshot);
    trial.add_replica(snapshot.pod_info_for(next_replica(pod)), snapshot.nodes().find("a").value());
    trial.put_pod(other, "a");
    trial.put_pod(std::make_shared<kube::Pod>(pod), "b");
    EXPECT_EQ(room(), (std::map<std::string, int>{{"a", 2}, {"b", 3}}));
    trial.remove_pod(pod.meta.key);
    EXPECT_EQ(room(), (std::map<std::string, int>{{"a", 2}, {"b", 4}}));
  }
  EXPECT_EQ(room(), before);
  EXPECT_EQ(snapshot.find(pod.meta.key)->pod, cluster.pods.find(pod.meta.key));
  EXPECT_EQ(snapshot.find(other->meta.key), nullptr);
}

TEST_F(OnTrial, ReservedRoomCountsAsItComesAndGoes) {
  Snapshot& snapshot = planner.snapshot();
  const NodeId second = snapshot.nodes().find("b").value();
  for (int i = 0; i < 4; ++i) snapshot.reserve("batch", next_replica(pod), second);
  EXPECT_EQ(room(), (std::map<std::string, int>{{"a", 3}}));
  snapshot.release_first("batch");
  EXPECT_EQ(room(), (std::map<std::string, int>{{"a", 3}, {"b", 1}}));
  snapshot.reserve(NewReplicas{other}.owner(), other, second);
  EXPECT_EQ(room(), (std::map<std::string, int>{{"a", 3}, {"b", 1}}));
}

TEST_F(OnTrial, PodsCannotNameResourcesWithoutEnd) {
  kube::PodShape shape = *other->shape;
  for (int i = 1000; i < 3000; ++i)
    shape.containers[0].requests[fmt::format("example.com/r{}", i)] = kube::Quantity::from_milli(1000);
  kube::Pod greedy = *other;
  greedy.shape = shape;
  EXPECT_FALSE(fit_replacement(planner, greedy));
  EXPECT_EQ(planner.snapshot().nodes().column("example.com/r1100"), nullptr);

  shape = *other->shape;
  shape.containers[0].requests["example.com/gpu"] = kube::Quantity::from_milli(1000);
  greedy.shape = shape;
  EXPECT_EQ(fit_replacement(planner, greedy).why_not,
            "0/2 nodes are available: 2 Insufficient resources that no node has.");
  cluster.nodes.put(test::make_node("c", "cpu: 4, memory: 40Gi, pods: 100, example.com/gpu: 1"));
  EXPECT_EQ(fit_replacement(planner, greedy).node, "c");
}

TEST_F(OnTrial, APodWithTooManyTermsIsRefusedByName) {
  kube::PodShape shape = *other->shape;
  kube::Pod greedy = *other;
  shape.constraints.pod_anti_affinity.preferred.resize(200);
  greedy.shape = shape;
  EXPECT_TRUE(fit_replacement(planner, greedy));
  shape.constraints.pod_affinity.preferred.resize(1);
  greedy.shape = shape;
  EXPECT_EQ(plan_replicas(planner, {std::make_shared<kube::Pod>(greedy), 100000}).shortage,
            "cannot be placed: the pod has 201 pod affinity terms and spread constraints, and Headroom's "
            "limit is 200");
}

TEST_F(OnTrial, TheCachesMayNotChange) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const Trial trial(planner.snapshot());
  EXPECT_DEATH(cluster.pods.erase(pod.meta.key), "check failed");
}

TEST_F(OnTrial, ASnapshotThatIsBuiltInStepsMissesNoChangeBetweenThem) {
  const auto put = [&](int number) {
    pod.meta.key.name = pod.meta.uid = fmt::format("web-{}", number);
    cluster.pods.put(pod);
  };
  for (int number = 100; number < 200; ++number) put(number);
  ASSERT_TRUE(planner.build_more());  // The nodes.
  ASSERT_TRUE(planner.build_more());  // The first pods.
  for (const char* name : {"web-100", "web-199"}) cluster.pods.erase({"shop", name});
  for (const int number : {0, 101, 198, 999}) put(number);
  const Snapshot& snapshot = planner.snapshot();
  EXPECT_EQ(snapshot.pod_infos(snapshot.nodes().find("a").value()).size(), cluster.pods.all().size());
  for (const auto& [key, cached] : cluster.pods.all()) EXPECT_EQ(snapshot.find(key)->pod, cached);
}

TEST_F(OnTrial, LoadsCountOnlyOnceAllAreAddedUpAndIncludePodsThatCameMeanwhile) {
  const Snapshot& snapshot = planner.snapshot();
  const auto one_core = [](const auto& /*object*/) { return std::optional(Resources{1, 0}); };
  planner.offer_live_usage(std::make_shared<LiveUsage>(
      LiveUsage{.now = test::kNow,
                .node_usage = one_core,
                .pod_usage = one_core,
                .usual_day = [](const kube::Pod& /*pod*/) { return std::optional<Day>(); }}));
  ASSERT_TRUE(planner.take_in_live_usage());
  for (const char* node : {"a", "b"}) {
    kube::Pod late = test::ready_pod(std::string("late-") + node);
    late.node_name = node;
    cluster.pods.put(late);
  }
  EXPECT_EQ(snapshot.loads(), nullptr);
  while (planner.take_in_live_usage()) continue;
  EXPECT_EQ(snapshot.loads()->of(snapshot.nodes().find("a").value()).used.cpu, 2);
  EXPECT_EQ(snapshot.loads()->of(snapshot.nodes().find("b").value()).used.cpu, 1);
}

TEST_F(OnTrial, APodWithNoSampleIsNoLoadOnceItHasFailedToStart) {
  const Snapshot& snapshot = planner.snapshot();
  const auto unknown = [](const auto& /*object*/) { return std::nullopt; };
  planner.set_live_usage(std::make_shared<LiveUsage>(
      LiveUsage{.now = test::kNow, .node_usage = unknown, .pod_usage = unknown, .usual_day = unknown}));
  const auto load_added_by = [&](const std::string& name, Duration age) {
    const NodeId node = snapshot.nodes().find("a").value();
    const double before = snapshot.loads()->of(node).used.cpu;
    kube::Pod pod =
        test::make_pod(name, "nodeName: a, containers: [{name: main, resources: {requests: {cpu: 2}}}]");
    pod.started = test::kNow - age;
    cluster.pods.put(pod);
    return snapshot.loads()->of(node).used.cpu - before;
  };
  EXPECT_NEAR(load_added_by("starting", 4min), 1.7, 1e-9);
  EXPECT_EQ(load_added_by("crashing", 5min), 0);
}

TEST_F(OnTrial, APodIsListedAsUnboundUntilTheCacheShowsItsNode) {
  kube::Pod waiting = test::make_pod("waiting", "containers: []");
  cluster.pods.put(waiting);
  EXPECT_EQ(planner.unbound_pods().size(), 1);
  waiting.node_name = "a";
  cluster.pods.put(waiting);
  EXPECT_TRUE(planner.unbound_pods().empty());
}

TEST_F(OnTrial, LabelsThatNoNodeHasShareOneTopology) {
  const NodeTable& nodes = planner.snapshot().nodes();
  EXPECT_EQ(&nodes.topology("rack"), &nodes.topology("row"));
  cluster.nodes.put(test::make_node("c", "cpu: 1", "", "rack: first"));
  EXPECT_TRUE(nodes.topology("rack").domains.contains("first"));
  cluster.nodes.erase({"", "c"});
  EXPECT_EQ(&nodes.topology("rack"), &nodes.topology("row"));
}

TEST_F(OnTrial, APlanStopsAtItsLimitHoweverManyReplicasAreAskedFor) {
  for (int i = 0; i < 30; ++i)
    cluster.nodes.put(test::make_node(fmt::format("n{}", i), "cpu: 200, memory: 200Gi"));
  const ReplicaPlan plan = plan_replicas(planner, {other, INT32_MAX});
  EXPECT_EQ(std::ssize(plan.nodes), kMostReplicasPlanned);
  EXPECT_EQ(plan.shortage, "");
}

}  // namespace
}  // namespace headroom::placement
