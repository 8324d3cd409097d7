#include <gtest/gtest.h>

#include "kube/objects/autoscaling/rationale.h"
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

}  // namespace
}  // namespace headroom::test
