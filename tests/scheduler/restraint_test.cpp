// When a pod that could preempt does not.
#include "scheduler/placement/snapshot/loads.h"
#include "tests/scheduler/rig.h"
#include "tests/support/cluster_pause.h"
#include "tests/support/placement/load_objects.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Restraint : public Scheduler {
 protected:
  // Nothing is measured, and one pod may be starting on a node.
  void feed_live_usage() {
    const auto unknown = [](const auto&) { return std::nullopt; };
    planner.set_live_usage(std::make_shared<placement::LiveUsage>(
        placement::LiveUsage{loop.now(), {1, 1}, {1, 1}, 1, unknown, unknown, unknown}));
  }

  void add_young(const std::string& name, int cores, const std::string& spec) {
    add_pod(name, cores, spec);
    edit(name, [&](kube::Pod& pod) { pod.meta.created = loop.now(); });
  }

  void add_running(const std::string& name, int cores, const std::string& spec) {
    add_pod(name, cores, spec);
    edit(name, [&](kube::Pod& pod) {
      pod.phase = kube::PodPhase::Running;
      pod.ready = kube::Readiness::True;
      pod.started = pod.ready_changed = pod.meta.created = loop.now() - 1h;
    });
  }
};

TEST_F(Restraint, APodWaitsForANodeThatIsOnlyBusyStartingPods) {
  add_node("busy", 8);
  add_running("service", 2, "nodeName: node");
  add_young("starting", 1, "nodeName: busy");
  feed_live_usage();
  add_young("high", 2, "priority: 10");
  EXPECT_THAT(run(61s), IsEmpty());
  EXPECT_THAT(pod("high").unscheduled->message,
              HasSubstr("not needed, since a node that is only busy has room"));
  feed_live_usage();
  EXPECT_THAT(run(1s), ElementsAre("high"));
  EXPECT_EQ(open_binds.at(0).node, "busy");
  EXPECT_THAT(victims, IsEmpty());
}

TEST_F(Restraint, ANodeThatIsBusyAndFullStillGivesUpTheLeastImportantVictim) {
  add_node("busy", 3);
  add_running("service", 2, "nodeName: node, priority: 5");
  add_running("batch", 2, "nodeName: busy, priority: -5");
  add_young("starting", 1, "nodeName: busy, priority: 10");
  feed_live_usage();
  add_young("high", 2, "priority: 10");
  run(1s);
  EXPECT_THAT(victims, ElementsAre("batch"));
  let_victims_go();
  run(30s);
  EXPECT_THAT(victims, IsEmpty());
  EXPECT_EQ(pod("high").trouble().nominated_node, "busy");
}

TEST_F(Restraint, APodWaitsForANodeThatOnlyRests) {
  add_node("resting", 2);
  add_running("service", 2, "nodeName: node");
  add_pod("failed", 1, "nodeName: resting");
  edit("failed", [](kube::Pod& pod) {
    pod.phase = kube::PodPhase::Failed;
    pod.trouble_if_any = kube::PodTrouble{.failure_reason = "OutOfcpu"};
  });
  add_pod("high", 2, "priority: 10");
  EXPECT_THAT(run(20s), ElementsAre("high"));
  EXPECT_THAT(victims, IsEmpty());
}

TEST_F(Restraint, ABudgetThatAnotherControllerHasSpentGuardsItsPods) {
  load_objects(cluster,
               "{kind: PodDisruptionBudget, metadata: {name: web, namespace: shop}, spec: {selector: "
               "{matchLabels: {app: web}}}, status: {disruptionsAllowed: 1}}");
  add_node("second", 2);
  add_pod("restarted", 0, "nodeName: second, priority: 100");
  add_pod("guarded", 2, "nodeName: node");
  add_pod("free", 2, "nodeName: second, priority: 5", "app: batch");
  cluster.disruption_tracker.charge(pod("restarted"), loop.uptime());
  add_pod("high", 2, "priority: 10");
  run(1s);
  EXPECT_THAT(victims, ElementsAre("free"));
}

TEST_F(Restraint, NothingIsPreemptedUntilThePauseEndsAndBindingGoesOn) {
  set_pause(cluster, kube::Pause());
  add_pod("low", 1, "nodeName: node");
  add_pod("small", 1, "priority: 20");
  add_pod("high", 1, "priority: 10");
  EXPECT_THAT(run(1h), ElementsAre("small"));
  EXPECT_THAT(victims, IsEmpty());
  EXPECT_THAT(pod("high").unscheduled->message, HasSubstr("preemption: not done while Headroom is paused."));
  EXPECT_EQ(pod("high").trouble().nominated_node, "");
  set_pause(cluster, std::nullopt);
  run(1s);
  EXPECT_THAT(victims, ElementsAre("low"));
}

TEST_F(Restraint, PreemptionGoesOnOnceThePauseRunsOut) {
  set_pause(cluster, kube::Pause{.until = loop.now() + 100s});
  add_pod("low", 2, "nodeName: node");
  add_pod("high", 2, "priority: 10");
  run(99s);
  EXPECT_THAT(victims, IsEmpty());
  run(2s);
  EXPECT_THAT(victims, ElementsAre("low"));
}

TEST_F(Restraint, AWaitingBorrowerIsToldOfThePause) {
  add_pod("job", 0, "initContainers: [{resources: {requests: {headroom.dev/lent-cpu: 1}}}]");
  run(1min);
  set_pause(cluster, kube::Pause());
  run(1s);
  EXPECT_THAT(pod("job").unscheduled->message, HasSubstr("Nothing is lent while Headroom is paused."));
}

}  // namespace
}  // namespace headroom::test
