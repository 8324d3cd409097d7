#include "colocation/controller.h"

#include <list>

#include <gmock/gmock.h>

#include "base/http/message.h"
#include "colocation/lending/load_feed.h"
#include "history/workload_archive.h"
#include "history/workload_format.h"
#include "tests/support/cluster_pause.h"
#include "tests/support/memory_storage.h"
#include "tests/support/usage_rig.h"

namespace headroom::colocation {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// One node of 100 cores, all of them requested by web.
class LendingController : public testing::Test, public test::UsageRig, public Actions {
 protected:
  LendingController() {
    cluster.nodes.put(test::make_node("a", "cpu: 100, memory: 100Gi"));
    add_pod("web-1", "a", "cpu: 100", {40, 0});
  }

  void start() {
    const auto leads = [this, number = controllers.size()] {
      return leading && number + 1 == controllers.size();
    };
    history::WorkloadHistory& history = histories.emplace_back(loop, cluster, poller, true);
    archives.emplace_back(
        history::WorkloadArchive::World{loop, poller, history, leads, "", secrets.storage(), {}, load_past});
    Controller& started =
        controllers.emplace_back(World{loop, cluster, planner, poller, history, *this, events, telemetry,
                                       leads, [this](Duration /*further*/) { return coming; }},
                                 Options());
    started.configure({.enabled = true});
    loop.run_for(1min);
  }

  void add_borrower(const std::string& name, int cores, const std::string& node = "a") {
    add_pod(name, node, fmt::format("cpu: 0, headroom.dev/lent-cpu: {}", cores * 1000),
            {static_cast<double>(cores), 0}, "headroom.dev/class: offline");
  }

  void publish(const kube::Node& node, std::optional<Resources> lent, Callback<> done) override {
    calls.push_back(lent ? fmt::format("lend {:.0f}", lent->cpu) : "lend nothing");
    if (publishing_fails) return done(fail(Error{"denied", http::kForbidden}));
    const std::string listed =
        lent ? fmt::format("headroom.dev/lent-cpu: {:.0f}, headroom.dev/lent-memory: {:.0f}",
                           lent->cpu * 1000, lent->memory)
             : "";
    cluster.nodes.put(test::make_node(node.meta.key.name, "cpu: 100, memory: 100Gi, " + listed));
    done({});
  }

  void evict(const kube::Pod& pod, Callback<> done) override {
    calls.push_back("evict " + pod.meta.key.name);
    if (pod.meta.key.name.starts_with("guarded"))
      return done(fail(Error{"a budget forbids it", http::kTooManyRequests}));
    loop.post([this, key = pod.meta.key] { cluster.pods.erase(key); });
    done({});
  }

  std::vector<std::string> calls_within(Duration span) {
    calls.clear();
    loop.run_for(span);
    return calls;
  }

  placement::Planner planner{cluster};
  Telemetry telemetry;
  bool leading = true;
  bool publishing_fails = false;
  std::vector<placement::NewReplicas> coming;
  std::vector<std::string> calls;
  test::MemoryStorage<history::Blob> secrets;
  decltype(history::WorkloadArchive::World::load_past) load_past;
  std::list<history::WorkloadHistory> histories;
  std::list<history::WorkloadArchive> archives;
  std::list<Controller> controllers;  // Only the last one leads.
};

TEST_F(LendingController, WritesOnceAtRestAndWithdrawsWhileMetricsAreStale) {
  start();
  EXPECT_THAT(calls, ElementsAre("lend 35"));
  add_borrower("job-1", 20);
  EXPECT_THAT(calls_within(1h), IsEmpty());
  outage = true;
  EXPECT_THAT(calls_within(1h), ElementsAre("lend nothing"));
  outage = false;
  EXPECT_THAT(calls_within(1min), ElementsAre("lend 35"));
}

TEST_F(LendingController, EvictsNoOnlinePodHoweverHotTheNode) {
  add_borrower("job-1", 10);
  start();
  usage["web-1"].cpu = 99;
  EXPECT_THAT(calls_within(1h), ElementsAre("lend nothing", "evict job-1"));
}

TEST_F(LendingController, AnImpossibleSampleOfOnePodIsNotExpectedOfItsNewSibling) {
  cluster.nodes.put(test::make_node("b", "cpu: 100, memory: 100Gi"));
  add_pod("web-2", "b", "cpu: 0", {10, 0});
  add_borrower("job-1", 3);
  start();
  usage["web-2"].cpu = 5000;
  add_pod("web-3", "a", "cpu: 0", {});
  usage.erase("web-3");
  EXPECT_THAT(calls_within(1min), testing::Not(Contains("evict job-1")));
}

TEST_F(LendingController, TurnsToTheNextVictimWhenABudgetRefuses) {
  add_borrower("job-1", 15);
  start();
  add_borrower("guarded-1", 15);
  loop.run_for(1min);
  usage["web-1"].cpu = 60;
  EXPECT_THAT(calls_within(30s), ElementsAre("lend nothing", "evict guarded-1", "evict job-1"));
  EXPECT_THAT(events.lines, Contains("guarded-1 FailedReclaim: a budget forbids it"));
}

TEST_F(LendingController, SparesAPodWhoseBudgetAnotherControllerHasJustSpent) {
  cluster.disruption_budgets.put({{{"shop", "jobs"}}, test::selector("headroom.dev/class=offline"), 1});
  add_borrower("job-1", 20);
  add_borrower("job-2", 1, "elsewhere");
  start();
  cluster.disruption_tracker.charge(*cluster.pods.find({"shop", "job-2"}), loop.uptime());
  usage["web-1"].cpu = 80;
  EXPECT_THAT(calls_within(50s), ElementsAre("lend nothing"));
  EXPECT_THAT(calls_within(70s), ElementsAre("evict job-1"));
  EXPECT_THAT(cluster.disruption_tracker.outstanding(loop.uptime()), testing::SizeIs(1));
}

TEST_F(LendingController, WatchesABorrowerThatHasNoLabel) {
  add_pod("job-1", "a", "cpu: 0, headroom.dev/lent-cpu: 10000", {10, 0});
  start();
  usage["web-1"].cpu = 80;
  EXPECT_THAT(calls_within(1min), Contains("evict job-1"));
}

TEST_F(LendingController, SaysThatLendingStartedOnlyOnceTheNodeListsSomething) {
  usage["web-1"].cpu = 80;
  start();
  publishing_fails = true;
  usage["web-1"].cpu = 40;
  EXPECT_THAT(calls_within(1h), Contains("lend 35"));
  EXPECT_THAT(events.lines, IsEmpty());
  publishing_fails = false;
  loop.run_for(1min);
  usage["web-1"].cpu = 80;
  loop.run_for(1min);
  EXPECT_THAT(events.lines, ElementsAre(HasSubstr("LendingStarted"), HasSubstr("LendingStopped")));
}

TEST_F(LendingController, WhileTheClusterIsPausedNothingIsLentAndBorrowersStay) {
  add_borrower("job-1", 10);
  start();
  test::set_pause(cluster, kube::Pause{.by = "ana"});
  EXPECT_THAT(calls_within(1s), ElementsAre("lend nothing"));
  EXPECT_THAT(events.lines, Contains("a LendingStopped: Headroom is paused by ana"));
  test::set_pause(cluster, std::nullopt);
  EXPECT_THAT(calls_within(1s), ElementsAre("lend 35"));

  test::set_pause(cluster, kube::Pause{.until = loop.now() + 1h + 10s});
  usage["web-1"].cpu = 90;
  EXPECT_THAT(calls_within(1h + 9s), ElementsAre("lend nothing"));
  EXPECT_EQ(controllers.back().view_of("a")->state, State::Paused);
  EXPECT_THAT(calls_within(2s), ElementsAre("evict job-1"));
}

TEST_F(LendingController, AStandbyJudgesButWritesNothing) {
  leading = false;
  add_borrower("job-1", 50);
  start();
  EXPECT_EQ(controllers.back().view_of("a")->state, State::Hot);
  EXPECT_THAT(calls, IsEmpty());
  EXPECT_THAT(events.lines, IsEmpty());
}

TEST_F(LendingController, MakesRoomForPredictedReplicasBeforeTheyExist) {
  add_pod("web-1", "a", "cpu: 40", {30, 0}, "app: web");
  add_borrower("job-1", 30);
  start();
  coming = {{cluster.pods.find({"shop", "web-1"}), 1, test::selector("app=web")}};
  EXPECT_THAT(calls_within(30s), ElementsAre("lend nothing", "evict job-1"));
  EXPECT_THAT(events.lines, Contains(HasSubstr("ReclaimingAhead: evicting 1 offline pod: online use of its "
                                               "CPU is forecast to rise from 30% to 60%")));
}

TEST_F(LendingController, BorrowersThatTheCacheDoesNotShowOnTheirNodeAreNoClimbOfOnlineUse) {
  // The metrics have these pods on the node, and the controller does not.
  std::vector<std::string> unseen;
  const auto put_on = [&](const std::string& node) {
    for (const std::string& name : unseen) {
      kube::Pod pod = *cluster.pods.find({"shop", name});
      pod.node_name = node;
      cluster.pods.put(std::move(pod));
    }
  };
  poller.observe([&] { put_on(""); });
  add_borrower("job-1", 10);
  start();
  poller.observe([&] { put_on("a"); });
  for (const char* name : {"job-2", "job-3"}) {
    add_borrower(unseen.emplace_back(name), 15);
    loop.run_for(poller.period());
  }
  EXPECT_EQ(controllers.back().view_of("a")->online.cpu, 70);
  EXPECT_THAT(calls, testing::Not(Contains("evict job-1")));
}

TEST_F(LendingController, AfterARestartItStillStopsLendingAndDrainsAheadOfTheDailyPeak) {
  start();
  for (int day = 0; day < 3; ++day) {
    loop.run_for(22h + 59min);
    usage["web-1"].cpu = 70;
    loop.run_for(1h);
    usage["web-1"].cpu = 40;
    loop.run_for(1min);
  }
  start();
  add_borrower("job-1", 30);
  loop.run_for(22h);  // The peak is 58 minutes away.
  EXPECT_THAT(calls_within(45min), ElementsAre("lend nothing"));
  EXPECT_THAT(calls_within(13min), ElementsAre("evict job-1"));
}

TEST_F(LendingController, AStandbyThatStartedBeforeThereWasAHistoryKeepsItWhenItTakesOver) {
  const auto stored_slots = [&] {
    size_t slots = 0;
    for (const auto& [name, part] : secrets.objects) {
      for (const auto& workload : test::must(history::decode_workloads(part.bytes, loop.now())))
        slots += workload.series.points(history::WorkloadSeries::Curve::PeakCpu).size();
    }
    return slots;
  };
  start();
  loop.run_for(12h);
  const size_t known_to_the_leader = stored_slots();
  ASSERT_GE(known_to_the_leader, 40);
  const auto of_the_leader = std::exchange(secrets.objects, {});
  leading = false;
  start();
  secrets.objects = of_the_leader;
  leading = true;
  loop.run_for(2h);
  EXPECT_GT(stored_slots(), known_to_the_leader);
}

TEST_F(LendingController, WithPrometheusItDrainsAheadOfTheDailyPeakOnItsFirstDay) {
  load_past = [this](const kube::WorkloadId& id, Time from, const auto& done) {
    history::WorkloadSeries past;
    for (Time time = from; time < loop.now() && id.name == "web"; time += 1min) {
      const bool busy = (time - test::kNow + (8 * 24h) - 1h) % 24h < 1h;
      past.record(time, {.used = Resources{busy ? 70.0 : 40.0, 0}, .measured = 1, .wants_peaks = true});
    }
    done(past);
  };
  start();
  add_borrower("job-1", 30);
  EXPECT_THAT(calls_within(45min), ElementsAre("lend nothing"));
  EXPECT_THAT(calls_within(14min), ElementsAre("evict job-1"));
}

TEST_F(LendingController, PlacementGoesByRealUsageAndChargesThePodsThatHaveNoneYet) {
  cluster.pods.erase({"shop", "web-1"});
  for (const char* name : {"a", "b"})
    cluster.nodes.put(test::make_node(name, "cpu: 100, memory: 100Gi, headroom.dev/lent-cpu: 100000"));
  add_pod("busy-1", "a", "cpu: 10", {70, 0});
  add_pod("idle-1", "b", "cpu: 30", {5, 0});
  add_borrower("job-1", 20, "");
  add_pod("web-1", "", "cpu: 1", {});
  planner.set_profiles({placement::default_profile("")});
  const auto nodes_for = [&](const char* name, int count) {
    return placement::plan_replicas(planner, {cluster.pods.find({"shop", name}), count}).nodes;
  };
  EXPECT_THAT(nodes_for("web-1", 1), ElementsAre("a"));

  LoadFeed feed(loop, planner, poller);
  feed.configure({.enabled = true});
  loop.run_for(1min);
  EXPECT_THAT(nodes_for("web-1", 1), ElementsAre("b"));
  EXPECT_THAT(nodes_for("job-1", 9), ElementsAre("b", "b", "b", "b"));
  outage = true;
  loop.run_for(5min);
  EXPECT_THAT(nodes_for("job-1", 1), IsEmpty());
  EXPECT_THAT(nodes_for("web-1", 1), testing::SizeIs(1));
}

TEST_F(LendingController, PlacementPrefersANeighbourThatPeaksAtAnotherTime) {
  cluster.nodes.put(test::make_node("b", "cpu: 100, memory: 100Gi"));
  add_pod("web-1", "a", "cpu: 10", {10, 0}, "peak: day");
  add_pod("night-1", "b", "cpu: 10", {10, 0}, "peak: night");
  planner.set_profiles({placement::default_profile("")});
  LoadFeed feed(loop, planner, poller, [](const kube::Pod& pod) {
    placement::Day day{};
    day[pod.meta.labels->at("peak") == "day" ? 12 : 0] = 10;
    return day;
  });
  feed.configure({.enabled = true});
  loop.run_for(1min);
  for (const auto& [peak, node] : {std::pair("day", "b"), std::pair("night", "a")}) {
    const kube::Pod pod = test::make_pod("new", "containers: [{name: main}]", std::string("peak: ") + peak);
    EXPECT_EQ(placement::fit_replacement(planner, pod).node, node);
  }
}

TEST_F(LendingController, CountsOnceThePodsThatChangeBeforeALargeClusterHasBeenRead) {
  leading = false;
  kube::Pod pod = *cluster.pods.find({"shop", "web-1"});
  for (int i = 0; i < 2100; ++i) {
    pod.meta.key.name = pod.meta.uid = fmt::format("other-{}", i);
    pod.node_name = "elsewhere";
    cluster.pods.put(pod);
  }
  add_borrower("job-1", 3);
  loop.post([this] {
    cluster.pods.erase({"shop", "job-1"});
    cluster.pods.put(*cluster.pods.find({"shop", "web-1"}));
    add_borrower("job-2", 5);
  });
  start();
  EXPECT_EQ(controllers.back().view_of("a")->borrowed.cpu, 5);
}

TEST_F(LendingController, ALargeClusterTakesSeveralTurnsAndIsJudgedOnlyOnceAllIsMeasured) {
  leading = false;
  for (int i = 0; i < 1100; ++i) {
    kube::Node node = *cluster.nodes.find({"", "a"});
    node.meta.key.name = node.meta.uid = fmt::format("n{}", i);
    for (const char* suffix : {"-1", "-2"}) {
      kube::Pod pod = *cluster.pods.find({"shop", "web-1"});
      pod.meta.key.name = pod.meta.uid = node.meta.key.name + suffix;
      pod.node_name = node.meta.key.name;
      usage[pod.meta.key.name] = {10, 0};
      cluster.pods.put(std::move(pod));
    }
    cluster.nodes.put(std::move(node));
  }
  start();
  EXPECT_EQ(controllers.back().view_of("n999")->online.cpu, 20);
  std::vector<double> right_after_polls;
  poller.observe([&] { right_after_polls.push_back(controllers.back().view_of("a")->online.cpu); });
  usage["web-1"].cpu = 50;
  loop.run_for(1min);
  EXPECT_EQ(right_after_polls.at(0), 40);
  EXPECT_EQ(controllers.back().view_of("a")->online.cpu, 50);
}

}  // namespace
}  // namespace headroom::colocation
