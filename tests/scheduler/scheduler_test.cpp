#include "tests/scheduler/rig.h"
#include "tests/support/placement/load_objects.h"
#include "tests/support/property.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Scheduler, GoesByPriorityAndCountsAPodBeforeItsBindEnds) {
  add_pod("low", 1, "priority: -5");
  add_pod("older", 1);
  add_pod("high", 1, "priority: 1000");
  add_pod("newer", 1);
  EXPECT_THAT(run(1s), ElementsAre("high", "older"));
  end_bind({}, true);
  EXPECT_THAT(
      events.lines,
      ElementsAre(HasSubstr("newer FailedScheduling: 0/1 nodes are available: 1 Insufficient cpu."),
                  HasSubstr("low Failed"), "high Scheduled: Successfully assigned shop/high to node"));
}

TEST_F(Scheduler, CountsOtherSchedulersPodsUntilTheyFinishAndBindsNoneOfThem) {
  add_pod("theirs", 2, "schedulerName: other, nodeName: node");
  add_pod("unbound", 0, "schedulerName: other");
  add_pod("ours", 1);
  edit("theirs", [](kube::Pod& pod) { pod.meta.deleting = true; });
  EXPECT_THAT(run(1min), IsEmpty());
  edit("theirs", [](kube::Pod& pod) { pod.phase = kube::PodPhase::Succeeded; });
  EXPECT_THAT(run(0s), ElementsAre("ours"));
}

TEST_F(Scheduler, AParkedPodWakesForANewNodeOrAChangeToItself) {
  add_pod("big", 8);
  add_pod("gated", 1, "schedulingGates: [{name: wait}]");
  EXPECT_THAT(run(1min), IsEmpty());
  add_pod("gated", 1);
  EXPECT_THAT(run(0s), ElementsAre("gated"));
  add_node("large", 8);
  EXPECT_THAT(run(0s), ElementsAre("big"));
}

TEST_F(Scheduler, FreedRoomGoesToAParkedPodBeforeANewcomerOfLowerPriority) {
  add_pod("resident", 2, "nodeName: node");
  add_pod("high", 2, "priority: 10");
  run(1s);
  add_node("tiny", 1);  // Uses up this second's retry.
  run(1ms);
  cluster.pods.erase({"shop", "resident"});
  add_pod("low", 2);
  EXPECT_THAT(run(1min), ElementsAre("high"));
}

TEST_F(Scheduler, ARefusedBindGivesItsRoomBackAndBacksOff) {
  add_pod("first", 2);
  add_pod("second", 2);
  run(5s);
  end_bind(fail(Error{"denied", 403}), false);
  EXPECT_THAT(run(0s), ElementsAre("second"));
  add_node("other", 2);
  EXPECT_THAT(run(999ms), IsEmpty());
  EXPECT_THAT(run(1ms), ElementsAre("first"));
}

TEST_F(Scheduler, ABindInDoubtIsSentAgainAndKeepsItsRoomThroughAConflict) {
  add_pod("first", 2);
  run(1s);
  end_bind(fail("timed out"), false);
  add_node("larger", 3);
  run(5s);
  EXPECT_EQ(open_binds.at(0).node, "node");
  end_bind(fail(Error{"already assigned", 409}), false);
  cluster.nodes.erase({"", "larger"});
  add_pod("second", 2);
  EXPECT_THAT(run(500ms), IsEmpty());
}

TEST_F(Scheduler, ABindInDoubtIsNotSentAgainToANodeThatHasBeenClosed) {
  add_pod("first", 2);
  run(1s);
  end_bind(fail("timed out"), false);
  cluster.nodes.put(make_node("node", "cpu: 2", "unschedulable: true"));
  add_node("second", 2);
  run(5s);
  EXPECT_EQ(open_binds.at(0).node, "second");
  end_bind(fail("timed out"), false);
  cluster.nodes.put(make_node("second", "cpu: 2", "taints: [{key: repair, effect: NoSchedule}]"));
  add_node("third", 2);
  run(5s);
  EXPECT_EQ(open_binds.at(0).node, "third");
}

TEST_F(Scheduler, ABindInDoubtIsNotSentAgainToANodeThatAnotherLeaderHasFilled) {
  add_pod("first", 2);
  run(1s);
  end_bind(fail("timed out"), false);
  add_pod("theirs", 1, "nodeName: node");
  add_node("second", 2);
  run(5s);
  EXPECT_EQ(open_binds.at(0).node, "second");
}

TEST_F(Scheduler, ABindInDoubtKeepsItsRoom) {
  add_pod("first", 2);
  add_pod("second", 2);
  run(5s);
  end_bind(fail("timed out"), false);
  EXPECT_THAT(run(500ms), IsEmpty());
  edit("first", [](kube::Pod& pod) { pod.node_name = "node"; });
  EXPECT_THAT(run(1min), IsEmpty());
}

TEST_F(Scheduler, MeasuresLatencyFromArrivalToBindAndCountsEachQueue) {
  add_pod("refused", 1);
  add_pod("huge", 9);
  run(3s);
  end_bind(fail(Error{"no", 409}), false);
  add_pod("new", 9);
  for (const char* queue : {"active", "backoff", "unschedulable"})
    EXPECT_THAT(telemetry.scrape(), HasSubstr(fmt::format("pending_pods{{queue=\"{}\"}} 1\n", queue)));

  run(4s);
  end_bind({}, true);
  EXPECT_THAT(telemetry.scrape(), HasSubstr("scheduling_latency_seconds_count 1\n"));
  EXPECT_THAT(telemetry.scrape(), HasSubstr("scheduling_latency_seconds_sum 7\n"));
  EXPECT_THAT(telemetry.scrape(), HasSubstr("pending_pods{queue=\"backoff\"} 0\n"));

  leading = false;
  EXPECT_THAT(telemetry.scrape(), testing::Not(HasSubstr("pending_pods{")));
}

TEST_F(Scheduler, CountsVictimsByNodeAndPriorityUntilTheNodeGoes) {
  add_pod("victim", 2, "nodeName: node, priority: -7");
  add_pod("urgent", 2, "priority: 10");
  run(1s);
  EXPECT_THAT(telemetry.scrape(), HasSubstr("preempted_pods_total{node_name=\"node\",priority=\"-7\"} 1\n"));
  cluster.nodes.erase({"", "node"});
  EXPECT_THAT(telemetry.scrape(), testing::Not(HasSubstr("preempted_pods_total{")));
}

TEST_F(Scheduler, AStandbyBindsNothing) {
  leading = false;
  add_pod("pod", 1);
  EXPECT_THAT(run(1min), IsEmpty());
  leading = true;
  scheduler.run_soon();
  EXPECT_THAT(run(0s), ElementsAre("pod"));
}

TEST_F(Scheduler, AParkedPodWakesOnlyForAChangeThatCouldHelpIt) {
  add_pod("big", 8);
  add_pod("friendly", 0,
          "affinity: {podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
          "[{topologyKey: rack, labelSelector: {matchLabels: {app: db}}}]}}");
  cluster.nodes.put(make_node("node", "cpu: 2", "", "rack: r1"));
  run(5s);
  const double before = tries();
  add_pod("stranger", 0, "nodeName: node");
  cluster.nodes.put(make_node("node", "cpu: 2", "", "rack: r1"));
  load_objects(cluster, "{kind: StorageClass, metadata: {name: fast}}");
  run(5s);
  EXPECT_EQ(tries(), before);
  add_pod("db", 0, "nodeName: node", "app: db");
  EXPECT_THAT(run(0s), ElementsAre("friendly"));
  EXPECT_EQ(tries(), before + 1);
}

TEST_F(Scheduler, ANodeWhoseKubeletTurnedAPodAwayRestsForAWhile) {
  add_pod("raced", 2, "nodeName: node");
  edit("raced", [](kube::Pod& pod) {
    pod.phase = kube::PodPhase::Failed;
    pod.trouble_if_any = kube::PodTrouble{.failure_reason = "OutOfcpu"};
  });
  add_pod("replacement", 2);
  EXPECT_THAT(run(14s), IsEmpty());
  EXPECT_THAT(run(1s), ElementsAre("replacement"));
}

TEST_F(Scheduler, APodThatKeepsFailingIsTriedLessOftenHoweverMuchChanges) {
  add_pod("big", 8);
  for (int i = 0; i < 600; ++i) {
    add_pod("job", 1, "nodeName: node");
    cluster.pods.erase({"shop", "job"});
    run(100ms);
  }
  EXPECT_LT(tries(), 15);
  add_node("large", 8);
  EXPECT_THAT(run(10s), ElementsAre("big"));
}

int64_t free_cores(const kube::Cluster& cluster, const kube::Node& node) {
  int64_t cores = node.allocatable->at("cpu").whole();
  for (const auto& [key, pod] : cluster.pods.all()) {
    if (pod->node_name == node.meta.key.name)
      cores -= kube::effective_requests(*pod->shape).at("cpu").whole();
  }
  return cores;
}

void take_a_random_step(SchedulerRig& rig, int step) {
  const int action = pick(0, 9);
  if (action == 0) rig.add_node(fmt::format("node{}", step), pick(1, 6));
  if (action == 1) rig.cluster.pods.erase({"shop", fmt::format("pod{}", pick(0, step))});
  if (action >= 2 && action <= 5)
    rig.add_pod(fmt::format("pod{}", step), pick(1, 3), fmt::format("priority: {}", pick(0, 2)));
  if (pick(0, 2) == 0) rig.let_victims_go();
  if (action == 6 && !rig.open_binds.empty()) rig.end_bind(fail(Error{"denied", 403}), false);
  if (action >= 7 && !rig.open_binds.empty())
    rig.end_bind(action == 7 ? fail("timed out") : Result<>(), true);
  rig.run(pick(0, 2) * 400ms);
}

TEST(AnySchedule, OverfillsNoNodeAndLeavesNoPodWaitingThatFits) {
  log::configure(log::Level::Error, log::Format::Text);
  expect_property([] {
    SchedulerRig rig;
    for (int step = 0; step < 60; ++step) take_a_random_step(rig, step);
    while (!rig.run(1min).empty() || !rig.open_binds.empty() || !rig.victims.empty()) {
      if (!rig.let_victims_go()) rig.end_bind({}, true);
    }
    for (const auto& [name, node] : rig.cluster.nodes.all()) {
      const int64_t room = free_cores(rig.cluster, *node);
      RC_ASSERT(room >= 0);
      for (const auto& [key, pod] : rig.cluster.pods.all()) {
        RC_ASSERT(!pod->node_name.empty() || kube::effective_requests(*pod->shape).at("cpu").whole() > room);
      }
    }
  });
}

}  // namespace
}  // namespace headroom::test
