#include "scheduler/placement/snapshot/snapshot.h"
#include "tests/scheduler/rig.h"
#include "tests/support/placement/load_objects.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Scheduler, APreemptorWaitsOutTheGracePeriodAndKeepsItsRoom) {
  add_pod("low", 1, "nodeName: node, priority: 100");
  add_pod("lower", 1, "nodeName: node, priority: 50");
  add_pod("polite", 2, "priority: 2000, preemptionPolicy: Never, nodeSelector: {a: b}");
  add_pod("high", 2, "priority: 1000");
  run(1s);
  EXPECT_THAT(victims, ElementsAre("low", "lower"));
  EXPECT_EQ(pod("high").trouble().nominated_node, "node");
  EXPECT_THAT(pod("polite").unscheduled->message,
              HasSubstr("preemption: not eligible due to preemptionPolicy=Never."));
  EXPECT_THAT(events.lines, testing::Contains("low Preempted: Preempted by pod high on node node"));

  cluster.pods.erase({"shop", "lower"});
  add_pod("peer", 1, "priority: 1000");
  EXPECT_THAT(run(1min), IsEmpty());
  EXPECT_THAT(pod("high").unscheduled->message, HasSubstr("a terminating pod on the nominated node"));
  cluster.pods.erase({"shop", "low"});
  EXPECT_THAT(run(1min), ElementsAre("high"));
  EXPECT_EQ(victims.size(), 2);
}

TEST_F(Scheduler, ANominatedPodThatIsCutHoldsOnlyItsNewSize) {
  add_pod("a", 2, "nodeName: node");
  add_pod("first", 2, "priority: 10");
  run(1s);
  edit("first", [](kube::Pod& pod) {
    kube::PodShape smaller = *pod.shape;
    smaller.containers[0].requests["cpu"] = quantity("1");
    pod.shape = smaller;
  });
  const auto node = planner.snapshot().nodes().find("node");
  EXPECT_EQ(planner.snapshot().reservations().at(node.value()).at(0).pod_info.pod->shape, pod("first").shape);
}

TEST_F(Scheduler, OneVictimServesTwoPreemptorsIfItIsLargeEnough) {
  add_node("other", 2);
  add_pod("a", 2, "nodeName: node");
  add_pod("b", 2, "nodeName: other");
  add_pod("first", 1, "priority: 10");
  add_pod("second", 1, "priority: 10");
  run(1s);
  EXPECT_THAT(victims, ElementsAre("a"));
  cluster.pods.erase({"shop", "a"});
  EXPECT_THAT(run(1s), ElementsAre("first", "second"));
}

TEST_F(Scheduler, CountsItsOwnVictimsAgainstABudgetThatDoesNotShowThemYet) {
  const auto allow = [&](int disruptions) {
    load_objects(
        cluster,
        fmt::format(
            "{{kind: PodDisruptionBudget, metadata: {{name: web, namespace: shop}}, spec: {{selector: "
            "{{matchLabels: {{app: web}}}}}}, status: {{disruptionsAllowed: {}}}}}",
            disruptions));
  };
  allow(1);
  for (const char* node : {"second", "third", "fourth"}) add_node(node, 2);
  add_pod("guarded1", 2, "nodeName: node");
  add_pod("guarded2", 2, "nodeName: second");
  add_pod("free1", 2, "nodeName: third, priority: 5", "app: batch");
  add_pod("free2", 2, "nodeName: fourth, priority: 6", "app: batch");
  add_pod("one", 2, "priority: 10");
  add_pod("two", 2, "priority: 10");
  run(1s);
  EXPECT_THAT(victims, ElementsAre("guarded1", "free1"));
  allow(0);
  allow(1);
  add_pod("three", 2, "priority: 10");
  run(1s);
  EXPECT_EQ(victims.back(), "guarded2");
}

TEST_F(Scheduler, DeletesNothingWhereAnotherFilterWouldStillRefuse) {
  add_pod("low", 2, "nodeName: node");
  add_pod("high", 1, "priority: 10, topologySpreadConstraints: [{topologyKey: rack, maxSkew: 1}]");
  run(1min);
  EXPECT_THAT(victims, IsEmpty());
  EXPECT_THAT(pod("high").unscheduled->message,
              HasSubstr("preemption: 0/1 nodes are available: 1 node(s) didn't match pod topology"));
}

TEST_F(Scheduler, APreemptionThatFailsIsTriedAgain) {
  preemption_reply = fail(Error{"denied", 403});
  add_pod("low", 2, "nodeName: node");
  add_pod("high", 1, "priority: 10");
  run(100ms);
  preemption_reply = {};
  run(1min);
  EXPECT_THAT(victims, ElementsAre("low", "low"));
}

TEST_F(Scheduler, HoldsRoomForReplicasAgainstEqualsButNotAgainstHigherPrioritiesNorForLong) {
  add_node("node", 4);
  add_pod("web1", 1, "nodeName: node");
  scheduler.expect({cluster.pods.find({"shop", "web1"}), 5, selector("app=web")});
  add_pod("rival", 1, "", "app: batch");
  EXPECT_THAT(run(1s), IsEmpty());
  add_pod("web2", 1);
  add_pod("urgent", 1, "priority: 10", "app: batch");
  EXPECT_THAT(run(0s), ElementsAre("urgent", "web2"));
  EXPECT_THAT(run(8s), IsEmpty());
  EXPECT_THAT(run(1s), ElementsAre("rival"));
}

TEST_F(Scheduler, PreemptsNobodyForRoomThatIsOnlyHeld) {
  add_node("node", 3);
  add_pod("web1", 1, "nodeName: node");
  add_pod("low", 1, "nodeName: node, priority: -1", "app: batch");
  scheduler.expect({cluster.pods.find({"shop", "web1"}), 1, selector("app=web")});
  add_pod("rival", 1, "", "app: batch");
  EXPECT_THAT(run(11s), ElementsAre("rival"));
  EXPECT_THAT(victims, IsEmpty());
}

}  // namespace
}  // namespace headroom::test
