#include <gtest/gtest.h>

#include "kube/objects/autoscaling/rationale.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "tests/support/objects.h"
#include "vpa/usage/replica_states.h"

namespace headroom::test {
namespace {

TEST(ReplicaStates, GiveBackEachStateExactly) {
  const std::vector<vpa::ReplicaState> states{{},
                                              {{kNow, kNow}, kNow + 24h, 123456789.5},
                                              {{kNow, kNow - 1min}, kNow + 1h, 5},
                                              {.newest = {kNow, kNow}, .above_ceiling = {0, 7}},
                                              {.newest = {kNow, kNow}, .spiked = {true, false}}};
  vpa::ReplicaStates kept;
  for (const vpa::ReplicaState& state : states) kept.push_back(state);
  ASSERT_EQ(kept.size(), states.size());
  for (size_t i = 0; i < states.size(); ++i) EXPECT_TRUE(kept[i] == states[i]) << i;
}

TEST(PackedRationale, GivesBackAllOfItExactly) {
  const kube::Rationale rationale{{"", {}},
                                  {"main",
                                   {0.57,
                                    {{"cpu", quantity("1n")}, {"memory", quantity("1Gi")}},
                                    {{"cpu", ""}, {"memory", std::string(70'000, 'x')}},
                                    "early"}},
                                  {"proxy", {.confidence = 1}}};
  EXPECT_EQ(kube::PackedRationale(rationale).unpack(), rationale);
  EXPECT_TRUE(kube::PackedRationale(kube::Rationale()).empty());
}

TEST(PackedRationale, KeepsTheFiguresOfTextsThatDifferInNothingElse) {
  const auto with = [](const std::string& reason) {
    return kube::Rationale{{"app-0", {.reasons = {{"0", reason}, {"cpu", "007"}}, .caution = "1,0"}}};
  };
  const kube::PackedRationale first(with("95% of 0.25 cores, for 7"));
  const kube::PackedRationale second(with("0% of 10.0 cores, for 14"));
  EXPECT_EQ(first.unpack(), with("95% of 0.25 cores, for 7"));
  EXPECT_EQ(second.unpack(), with("0% of 10.0 cores, for 14"));
  EXPECT_FALSE(first == second);
}

TEST(AdvisedAmounts, HoldAnyAmountOfAnyResourceExactly) {
  kube::AdvisedAmounts advised;
  EXPECT_FALSE(advised.contains("cpu"));
  kube::ResourceList expected;
  for (const char* resource : {"cpu", "memory", "example.com/gpu"}) {
    for (const char* text : {"0", "1n", "250m", "-1m", "1e25", "3Gi"}) {
      advised.set(resource, expected[resource] = quantity(text));
      EXPECT_TRUE(advised.find(resource) == quantity(text)) << text;
      EXPECT_TRUE(advised.list() == expected) << text;
      EXPECT_TRUE(advised == kube::AdvisedAmounts(expected)) << text;
    }
  }
}

}  // namespace
}  // namespace headroom::test
