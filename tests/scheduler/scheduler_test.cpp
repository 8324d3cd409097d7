#include "scheduler/scheduler.h"

#include <gmock/gmock.h>

#include "base/log.h"
#include "base/virtual_loop.h"
#include "tests/support/objects.h"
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

  void preempt(const kube::Pod&, const kube::Condition&, Callback<>) override {}
  void earmark(const kube::Volume&, const kube::VolumeClaim&, Callback<>) override {}
  void provision(const kube::VolumeClaim&, const std::string&, Callback<>) override {}
  void set_unschedulable(const kube::Pod& pod, const kube::Condition& condition, const std::string&,
                         Callback<> done) override {
    loop.post([=, this] {
      edit(pod.meta.key.name,
           [&](kube::Pod& marked) { marked.unscheduled = std::make_shared<kube::Condition>(condition); });
      done({});
    });
  }

  void add_node(const std::string& name, int cores) {
    cluster.nodes.put(make_node(name, fmt::format("cpu: {}", cores)));
  }

  void add_pod(const std::string& name, int cores, const std::string& spec = "") {
    cluster.pods.put(make_pod(
        name,
        fmt::format("schedulerName: headroom, containers: [{{resources: {{requests: {{cpu: {}}}}}}}], {}",
                    cores, spec)));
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
  placement::Planner planner{cluster};
  scheduler::Scheduler scheduler{
      {loop, cluster, planner, *this, events, telemetry, [this] { return leading; }},
      headroom::scheduler::default_config("headroom")};
};

class Scheduler : public testing::Test, public Rig {
 protected:
  Scheduler() { add_node("node", 2); }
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
  EXPECT_THAT(run(1h), IsEmpty());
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

TEST_F(Scheduler, ABindInDoubtKeepsItsRoom) {
  add_pod("first", 2);
  add_pod("second", 2);
  run(5s);
  end_bind(fail("timed out"), false);
  EXPECT_THAT(run(500ms), IsEmpty());
  edit("first", [](kube::Pod& pod) { pod.node_name = "node"; });
  EXPECT_THAT(run(1min), IsEmpty());
}

TEST_F(Scheduler, AStandbyBindsNothing) {
  leading = false;
  add_pod("pod", 1);
  EXPECT_THAT(run(1min), IsEmpty());
  leading = true;
  scheduler.run_soon();
  EXPECT_THAT(run(0s), ElementsAre("pod"));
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
    while (!rig.run(1min).empty() || !rig.open_binds.empty()) rig.end_bind({}, true);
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
