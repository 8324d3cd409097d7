#include "metrics-adapter/usage_poller.h"

#include <gmock/gmock.h>

#include "base/async/virtual_loop.h"
#include "history/workload_history.h"
#include "insight/anomalies/detector.h"
#include "tests/support/busy_loop.h"
#include "tests/support/objects.h"

namespace headroom::metrics {
namespace {

using test::quantity;

// The test is the source. It answers from `cores`, by namespace and pod, and fails for any other namespace.
class UsagePolling : public testing::Test, public UsageSource {
 public:
  void pod_usage(const PodScope& pods, Callback<ByPod<Usage>> done) override {
    most_at_once = std::max(most_at_once, ++at_once);
    loop.post([this, ns = pods.ns, done] {
      --at_once;
      if (!cores.contains(ns)) return done(fail("no answer for {}", ns));
      const auto samples = std::make_shared<std::unordered_map<std::string, Usage>>();
      for (const auto& [pod, amount] : cores[ns])
        (*samples)[pod] = {
            loop.now(), 15s, {{"app", {{"cpu", quantity(amount)}, {"memory", quantity("1Gi")}}}}};
      done(ByPod<Usage>(samples));
    });
  }
  void node_usage(Callback<NodeUsages> done) override {
    done(NodeUsages{{"a", {loop.now(), 15s, {{"a", 2, 1e9}}}}});
  }

 protected:
  kube::Pod add(const std::string& ns, const std::string& name, const std::string& amount,
                const std::string& owner_kind = "ReplicaSet") {
    kube::Pod pod = test::ready_pod(name);
    pod.meta.key.ns = ns;
    pod.meta.labels = kube::Labels{{"app", "web"}, {"pod-template-hash", "abc"}};
    pod.meta.controller = kube::Reference{"apps/v1", owner_kind, "web-abc"};
    cluster.pods.put(pod);
    cores[ns][name] = amount;
    return pod;
  }

  VirtualLoop loop{test::kNow};
  kube::Cluster cluster;
  std::map<std::string, std::map<std::string, std::string>> cores;
  int at_once = 0;
  int most_at_once = 0;
  UsagePoller poller{loop, cluster, *this};
};

TEST_F(UsagePolling, ReadsEveryNamespaceAFewAtATime) {
  std::vector<kube::Pod> pods;
  for (int i = 0; i < 20; ++i) pods.push_back(add(fmt::format("team{}", i), "web", "250m"));
  int rounds = 0;
  poller.observe([&] { ++rounds; });
  loop.run_for(1s);
  EXPECT_EQ(rounds, 1);
  EXPECT_EQ(most_at_once, 4);
  for (const kube::Pod& pod : pods) EXPECT_EQ(poller.of(pod)->total(), (Resources{0.25, 1 << 30}));
  EXPECT_EQ(poller.of(test::make_node("a", "cpu: 4"))->total().cpu, 2);
  EXPECT_EQ(poller.of(test::make_node("b", "cpu: 4")), nullptr);
}

TEST_F(UsagePolling, EachOfManyPodsGetsItsOwnSample) {
  std::vector<kube::Pod> pods;
  for (int i = 0; i < 500; ++i) pods.push_back(add("shop", fmt::format("web-{}", i), std::to_string(i)));
  loop.run_for(1s);
  for (int cores_used = 0; const kube::Pod& pod : pods) {
    const PolledUsage* usage = poller.of(pod);
    ASSERT_NE(usage, nullptr);
    EXPECT_EQ(usage->window, 15s);
    EXPECT_EQ(*usage->containers().front().name, "app");
    EXPECT_EQ(usage->total().cpu, cores_used++);
  }
  EXPECT_EQ(poller.of(add("shop", "new", "1")), nullptr);
}

TEST_F(UsagePolling, ALargeHistoryIsRecordedOverSeveralTurnsBeforeLaterObserversRun) {
  constexpr size_t kWorkloads = 600;
  for (size_t i = 0; i < kWorkloads; ++i) add(fmt::format("team{}", i), "web", "250m");
  bool had_other_turn = false;
  poller.observe([&] { loop.post([&] { had_other_turn = true; }); });
  history::WorkloadHistory history(loop, cluster, poller, false);
  size_t recorded = 0;
  poller.observe([&] { recorded = had_other_turn ? history.entries().size() : 0; });
  loop.run_for(1s);
  EXPECT_EQ(recorded, kWorkloads);
}

TEST_F(UsagePolling, SlowObserversRunInOrderAndEachInItsOwnTurn) {
  test::BusyLoop busy(loop);
  UsagePoller slow(busy, cluster, *this);
  std::vector<std::string> seen;
  for (const char* name : {"a", "b", "c"}) {
    slow.observe([&, name] {
      seen.push_back(fmt::format("{}{}", name, busy.turn));
      busy.spent += Loop::kSlice;
    });
  }
  loop.run_for(1s);
  EXPECT_THAT(seen, testing::ElementsAre("a1", "b2", "c3"));
}

TEST_F(UsagePolling, ANamespaceThatFailsGoesStaleAlone) {
  const kube::Pod failing = add("a", "web", "1");
  const kube::Pod working = add("b", "web", "1");
  loop.run_for(1s);
  cores.erase("a");
  loop.run_for(1min);
  EXPECT_EQ(poller.trouble(), "no answer for a");
  EXPECT_NE(poller.of(failing), nullptr);
  loop.run_for(UsagePoller::kFreshFor);
  EXPECT_EQ(poller.of(failing), nullptr);
  EXPECT_NE(poller.of(working), nullptr);
}

TEST_F(UsagePolling, AnImpossibleSampleAndThatOfAnEarlierNamesakeAreMissing) {
  const kube::Pod impossible = add("a", "web", "-1");
  kube::Pod replaced = add("a", "db-0", "1");
  loop.run_for(10s);
  ASSERT_NE(poller.of(replaced), nullptr);
  replaced.meta.created = loop.now();
  EXPECT_EQ(poller.of(impossible), nullptr);
  EXPECT_EQ(poller.of(replaced), nullptr);
}

TEST_F(UsagePolling, OnlyInterchangeablePodsAreHeldAgainstEachOther) {
  for (const char* kind : {"ReplicaSet", "StatefulSet", "DaemonSet", "Job"}) {
    for (const char* amount : {"1", "1100m", "5"}) add(kind, amount, amount, kind);
  }
  history::WorkloadHistory history(loop, cluster, poller, false);
  insight::AnomalyDetector detector;
  poller.observe([&] { detector.observe(cluster, poller, history, loop.now()); });
  loop.run_for(20min);
  ASSERT_EQ(detector.present().size(), 1);
  EXPECT_EQ(detector.present()[0].ns, "ReplicaSet");
  EXPECT_EQ(detector.present()[0].workload, (kube::Reference{"apps/v1", "Deployment", "web"}));
  EXPECT_EQ(detector.present()[0].pod, "5");
}

TEST(UsagePoller, NestsNoCallsToASourceThatAnswersAtOnce) {
  struct Source final : UsageSource {
    void pod_usage(const PodScope& /*pods*/, Callback<ByPod<Usage>> done) override {
      ++calls;
      deepest = std::max(deepest, ++depth);
      done(fail("none"));
      --depth;
    }
    void node_usage(Callback<NodeUsages> done) override { done(NodeUsages()); }

    int calls = 0;
    int depth = 0;
    int deepest = 0;
  } source;
  VirtualLoop loop{test::kNow};
  kube::Cluster cluster;
  kube::Pod pod = test::ready_pod("web");
  for (int i = 0; i < 50; ++i) {
    pod.meta.key.ns = std::to_string(i);
    cluster.pods.put(pod);
  }
  UsagePoller poller(loop, cluster, source);
  int rounds = 0;
  poller.observe([&] { ++rounds; });
  loop.run_for(1min);
  EXPECT_GT(rounds, 0);
  EXPECT_EQ(source.calls, 50 * rounds);
  EXPECT_EQ(source.deepest, 1);
}

}  // namespace
}  // namespace headroom::metrics
