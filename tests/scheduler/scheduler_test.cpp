#include "scheduler/scheduler.h"

#include <gmock/gmock.h>

#include "base/log.h"
#include "base/virtual_loop.h"
#include "kube/objects/storage.h"
#include "tests/support/objects.h"
#include "tests/support/placement/load_object.h"
#include "tests/support/property.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The real scheduler, with binds that stay open until the test ends them.
struct Rig : scheduler::Actions {
  struct Bind {
    kube::ObjectKey pod;
    std::string node;
    Callback<> done;
  };

  void bind(const kube::Pod& pod, const std::string& node, Callback<> done) override {
    attempts.push_back(pod.meta.key.name);
    open_binds.push_back({pod.meta.key, node, std::move(done)});
  }

  void set_unschedulable(const kube::Pod& pod, const kube::Condition& condition,
                         const std::string& nominated_node, Callback<> done) override {
    loop.post([=, this] {
      edit(pod.meta.key.name, [&](kube::Pod& marked) {
        marked.unscheduled = std::make_shared<kube::Condition>(condition);
        marked.trouble_if_any =
            std::make_shared<kube::PodTrouble>(kube::PodTrouble{.nominated_node = nominated_node});
      });
      done({});
    });
  }

  // The victim stays in the cache, unchanged, until the test takes it away.
  void preempt(const kube::Pod& victim, const kube::Condition& /*condition*/, Callback<> done) override {
    victims.push_back(victim.meta.key.name);
    loop.post([this, done] { done(preemption_reply); });
  }

  void earmark(const kube::Volume& volume, const kube::VolumeClaim& claim, Callback<> done) override {
    volume_requests.push_back(claim.meta.key.name + " gets " + volume.meta.key.name);
    done({});
  }

  void provision(const kube::VolumeClaim& claim, const std::string& node, Callback<> done) override {
    volume_requests.push_back(claim.meta.key.name + " on " + node);
    done({});
  }

  double tries() const {
    const std::string series = "headroom_scheduler_attempt_duration_seconds_count ";
    const std::string text = telemetry.scrape();
    return std::stod(text.substr(text.find(series) + series.size()));
  }

  const kube::Pod& pod(const std::string& name) const { return *cluster.pods.find({"shop", name}); }

  void add_node(const std::string& name, int cores) {
    cluster.nodes.put(make_node(name, fmt::format("cpu: {}", cores)));
  }

  void add_pod(const std::string& name, int cores, const std::string& spec = "",
               const std::string& labels = "app: web") {
    cluster.pods.put(make_pod(
        name,
        fmt::format("schedulerName: headroom, containers: [{{resources: {{requests: {{cpu: {}}}}}}}], {}",
                    cores, spec),
        labels));
  }

  void edit(const std::string& name, const std::function<void(kube::Pod&)>& change) {
    const kube::PodPtr found = cluster.pods.find({"shop", name});
    if (!found) return;
    kube::Pod pod = *found;
    change(pod);
    cluster.pods.put(pod);
  }

  void end_bind(const Result<>& answer, bool takes_effect) {
    const Bind oldest = open_binds.at(0);
    open_binds.erase(open_binds.begin());
    if (takes_effect) edit(oldest.pod.name, [&](kube::Pod& pod) { pod.node_name = oldest.node; });
    oldest.done(answer);
  }

  bool let_victims_go() {
    for (const std::string& victim : victims) cluster.pods.erase({"shop", victim});
    return !std::exchange(victims, {}).empty();
  }

  // The pods for which a bind was started in this span.
  std::vector<std::string> run(Duration span) {
    loop.run_for(span);
    return std::exchange(attempts, {});
  }

  VirtualLoop loop{kNow};
  kube::Cluster cluster;
  RecordedEvents events;
  Telemetry telemetry;
  bool leading = true;
  std::vector<std::string> attempts;
  std::vector<Bind> open_binds;
  std::vector<std::string> victims;
  Result<> preemption_reply;
  std::vector<std::string> volume_requests;
  placement::Planner planner{cluster};
  scheduler::Scheduler scheduler{
      {loop, cluster, planner, *this, events, telemetry, [this] { return leading; }},
      headroom::scheduler::default_config("headroom")};
};

class Scheduler : public testing::Test, public Rig {
 protected:
  Scheduler() {
    log::configure(log::Level::Error, log::Format::Text);
    add_node("node", 2);
  }
};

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
    pod.trouble_if_any = std::make_shared<kube::PodTrouble>(kube::PodTrouble{.failure_reason = "OutOfcpu"});
  });
  add_pod("replacement", 2);
  EXPECT_THAT(run(14s), IsEmpty());
  EXPECT_THAT(run(1s), ElementsAre("replacement"));
}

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

class SchedulerWithVolumes : public Scheduler {
 protected:
  SchedulerWithVolumes() {
    load_objects(cluster,
                 "{kind: StorageClass, metadata: {name: disk}, provisioner: csi, volumeBindingMode: "
                 "WaitForFirstConsumer}");
  }

  void put_claim(const std::string& name, const std::string& annotations = "",
                 const std::string& volume = "") {
    load_objects(
        cluster,
        fmt::format(
            "{{kind: PersistentVolumeClaim, metadata: {{name: {}, namespace: shop, annotations: {{{}}}}}, "
            "spec: "
            "{{storageClassName: disk, volumeName: '{}', resources: {{requests: {{storage: 2Gi}}}}}}}}",
            name, annotations, volume));
  }

  void put_volume(const std::string& name, const std::string& size) {
    load_objects(
        cluster,
        fmt::format("{{kind: PersistentVolume, metadata: {{name: {}}}, spec: {{storageClassName: disk, "
                    "capacity: {{storage: {}}}}}, status: {{phase: Available}}}}",
                    name, size));
  }

  void add_user(const std::string& name) {
    put_claim(name);
    add_pod(name, 0, "volumes: [{persistentVolumeClaim: {claimName: " + name + "}}]");
  }
};

TEST_F(SchedulerWithVolumes, GivesEachClaimTheSmallestFreeVolumeAndBindsThePodOnlyThen) {
  put_volume("huge", "9Gi");
  put_volume("snug", "2Gi");
  put_volume("tiny", "1Gi");
  for (const char* name : {"a", "b", "c"}) add_user(name);
  EXPECT_THAT(run(1min), IsEmpty());
  EXPECT_THAT(volume_requests, ElementsAre("a gets snug", "b gets huge", "c on node"));
  put_claim("a", "pv.kubernetes.io/bind-completed: 'yes'", "snug");
  EXPECT_THAT(run(0s), ElementsAre("a"));
}

TEST_F(SchedulerWithVolumes, APodThatSharesAClaimDoesNotRelyOnTheOthersRequest) {
  add_user("a");
  add_pod("twin", 0, "volumes: [{persistentVolumeClaim: {claimName: a}}]");
  run(1s);
  EXPECT_THAT(volume_requests, ElementsAre("a on node", "a on node"));
}

TEST_F(SchedulerWithVolumes, StartsAgainWhenTheProvisionerGivesUpOrNeverAnswers) {
  add_user("a");
  run(1s);
  put_claim("a", "volume.kubernetes.io/selected-node: node");
  put_claim("a");
  run(2s);
  EXPECT_THAT(volume_requests, ElementsAre("a on node", "a on node"));
  EXPECT_THAT(run(11min), IsEmpty());
  EXPECT_THAT(events.lines,
              ElementsAre(HasSubstr("could not be given a volume"), HasSubstr("not bound within 10m")));
}

int64_t free_cores(const kube::Cluster& cluster, const kube::Node& node) {
  int64_t cores = node.allocatable->at("cpu").whole();
  for (const auto& [key, pod] : cluster.pods.all()) {
    if (pod->node_name == node.meta.key.name)
      cores -= kube::effective_requests(*pod->shape).at("cpu").whole();
  }
  return cores;
}

void take_a_random_step(Rig& rig, int step) {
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
    Rig rig;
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
