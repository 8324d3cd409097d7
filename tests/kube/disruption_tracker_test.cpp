#include "kube/cluster/disruption_tracker.h"

#include <gmock/gmock.h>

#include "kube/cluster.h"
#include "tests/support/objects.h"

namespace headroom::kube {
namespace {

using Removal = DisruptionTracker::Removal;

class TheDisruptionTracker : public testing::Test {
 protected:
  void allow(int32_t disruptions) {
    cluster.disruption_budgets.put({{{"shop", "web"}}, test::selector("app=web"), disruptions});
  }

  static Pod pod(const std::string& name, const std::string& app = "web") {
    return test::make_pod(name, "containers: []", "app: " + app);
  }

  bool is_spent(Duration uptime = 0s) const { return tracker.objection(pod("next"), uptime).has_value(); }

  Cluster cluster;
  DisruptionTracker& tracker = cluster.disruption_tracker;
};

TEST_F(TheDisruptionTracker, HoldsAChargeUntilTheBudgetShowsItOrAMinuteHasPassed) {
  allow(2);
  tracker.charge(pod("a"), 0s);
  tracker.charge(pod("a"), 0s);
  EXPECT_FALSE(is_spent());
  tracker.charge(pod("b"), 0s);
  EXPECT_TRUE(is_spent());
  EXPECT_EQ(tracker.objection(pod("other", "db"), 0s), std::nullopt);
  allow(1);
  EXPECT_TRUE(is_spent(59s));
  EXPECT_FALSE(is_spent(1min));
  allow(0);
  EXPECT_THAT(tracker.outstanding(0s), testing::IsEmpty());
}

TEST_F(TheDisruptionTracker, KeepsTheChargeOfARequestThatMayHaveLanded) {
  allow(1);
  std::string told;
  tracker.charge(pod("a"), 0s,
                 [&](const Result<>& outcome) { told = outcome.error().message; })(fail("timed out"));
  EXPECT_EQ(told, "timed out");
  EXPECT_TRUE(is_spent());
}

TEST_F(TheDisruptionTracker, ChargesNothingForARefusalOrForAPodThatIsNotReady) {
  allow(1);
  tracker.charge(pod("a"), 0s)(fail(Error{"a budget forbids it", 429}));
  Pod failing = pod("b");
  failing.ready = Readiness::False;
  tracker.charge(failing, 0s);
  EXPECT_FALSE(is_spent());
}

TEST_F(TheDisruptionTracker, APreemptedPodIsLeavingUntilItHasGone) {
  cluster.pods.put(pod("a"));
  tracker.charge_removal(pod("a"), Removal::Preemption, 0s, [](const Result<>&) {})({});
  EXPECT_TRUE(tracker.is_leaving(pod("a"), 1h));
  EXPECT_TRUE(tracker.is_being_preempted(pod("a")));
  cluster.pods.erase(pod("a").meta.key);
  EXPECT_FALSE(tracker.is_being_preempted(pod("a")));
}

TEST_F(TheDisruptionTracker, AnEvictedPodIsLeavingForAMinuteUnlessTheRequestFails) {
  const auto evict = [&](const std::string& name) {
    return tracker.charge_removal(pod(name), Removal::Eviction, 0s, [](const Result<>&) {});
  };
  const Callback<> answer = evict("a");
  EXPECT_TRUE(tracker.is_leaving(pod("a"), 1h));
  EXPECT_FALSE(tracker.is_being_preempted(pod("a")));
  answer({});
  EXPECT_TRUE(tracker.is_leaving(pod("a"), 59s));
  EXPECT_FALSE(tracker.is_leaving(pod("a"), 1min));
  evict("b")(fail("timed out"));
  EXPECT_FALSE(tracker.is_leaving(pod("b"), 0s));
}

TEST_F(TheDisruptionTracker, FindsEachBudgetOfAPodWhateverItsSelectorAsBudgetsChange) {
  const auto put = [&](const std::string& name, const std::string& selector) {
    cluster.disruption_budgets.put({{{"shop", name}}, test::selector(selector), 1});
  };
  const auto names = [&] {
    std::vector<std::string> found;
    for (const auto& budget : tracker.budgets().covering(pod("a").meta))
      found.push_back(budget->meta.key.name);
    return found;
  };
  put("equal", "app=web");
  put("any", "app");
  put("listed", "app in (db,web)");
  put("narrower", "app=web,tier=front");
  put("other", "app=db");
  cluster.disruption_budgets.put({{{"shop", "none"}}});
  cluster.disruption_budgets.put({{{"elsewhere", "web"}}, test::selector("app=web"), 1});
  EXPECT_THAT(names(), testing::ElementsAre("any", "equal", "listed"));
  put("equal", "app=db");
  put("other", "app=web");
  cluster.disruption_budgets.erase({"shop", "any"});
  EXPECT_THAT(names(), testing::ElementsAre("listed", "other"));
}

}  // namespace
}  // namespace headroom::kube
