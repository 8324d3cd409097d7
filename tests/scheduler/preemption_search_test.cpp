#include <gmock/gmock.h>

#include "scheduler/placement/evaluation/preemption.h"
#include "scheduler/placement/planner.h"
#include "tests/support/objects.h"

namespace headroom::placement {
namespace {

// Three full nodes, of which the first has the least important pod.
class APreemptionSearch : public testing::Test {
 protected:
  APreemptionSearch() {
    for (const char* name : {"a", "b", "c"}) cluster.nodes.put(test::make_node(name, "cpu: 1"));
    cluster.pods.put(pod_of("on-a", "nodeName: a, priority: 1"));
    cluster.pods.put(pod_of("on-b", "nodeName: b, priority: 3"));
    cluster.pods.put(pod_of("on-c", "nodeName: c, priority: 2"));
  }

  static kube::Pod pod_of(const std::string& name, const std::string& spec) {
    return test::make_pod(name, "containers: [{resources: {requests: {cpu: 1}}}], " + spec, "app: " + name);
  }

  std::optional<Preemption> try_one_node() {
    return search.advance(planner.evaluate(urgent, ""), std::nullopt, {}, [] { return true; });
  }

  Preemption finish() {
    for (int part = 0; part < 10; ++part) {
      if (const std::optional<Preemption> plan = try_one_node()) return *plan;
    }
    return {};
  }

  kube::Cluster cluster;
  Planner planner{cluster};
  kube::PodPtr urgent = std::make_shared<kube::Pod>(pod_of("urgent", "priority: 10"));
  PreemptionSearch search;
};

TEST_F(APreemptionSearch, FindsInPartsWhatItFindsAtOnce) {
  EXPECT_FALSE(try_one_node().has_value());
  EXPECT_FALSE(try_one_node().has_value());
  const Preemption plan = try_one_node().value();
  EXPECT_THAT(plan.victims, testing::ElementsAre(cluster.pods.find({"shop", "on-a"})));
  EXPECT_EQ(plan.victims, plan_preemption(planner.evaluate(urgent, ""), std::nullopt, {}).victims);
}

TEST_F(APreemptionSearch, SparesAPodThatABudgetCameToGuardMeanwhile) {
  EXPECT_FALSE(try_one_node().has_value());
  cluster.disruption_budgets.put({{{"shop", "guard"}}, test::selector("app=on-a"), 0});
  EXPECT_THAT(finish().victims, testing::ElementsAre(cluster.pods.find({"shop", "on-c"})));
}

TEST_F(APreemptionSearch, EndsThoughItsBestNodeKeepsGettingWorse) {
  std::optional<Preemption> plan;
  for (int part = 0; part < 9; ++part) {
    ASSERT_FALSE(plan.has_value());
    cluster.pods.put(pod_of("on-a", fmt::format("nodeName: a, priority: {}", part - 100)));
    plan = try_one_node();
  }
  EXPECT_THAT(plan.value().victims, testing::ElementsAre(cluster.pods.find({"shop", "on-a"})));
}

TEST_F(APreemptionSearch, PassesOverANodeThatWentMeanwhile) {
  EXPECT_FALSE(try_one_node().has_value());
  cluster.nodes.erase({"", "a"});
  EXPECT_THAT(finish().victims, testing::ElementsAre(cluster.pods.find({"shop", "on-c"})));
}

}  // namespace
}  // namespace headroom::placement
