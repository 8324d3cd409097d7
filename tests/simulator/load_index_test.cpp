#include <gtest/gtest.h>

#include "simulator/scenario/scenario.h"

namespace headroom::test {
namespace {

TEST(LoadIndex, KeepsTheOrderOfAWorkloadsLoads) {
  const simulator::Scenario scenario{
      .loads = {{{"a", "web"}, "memory"}, {{"b", "web"}, "cpu"}, {{"a", "web"}, "cpu"}}};
  const simulator::LoadIndex loads(scenario);
  EXPECT_EQ(loads.first_of({"a", "web"}), &scenario.loads.front());
  EXPECT_EQ(loads.find({"a", "web"}, "cpu"), &scenario.loads.back());
  EXPECT_EQ(loads.find({"b", "web"}, "memory"), nullptr);
  EXPECT_EQ(loads.first_of({"a", "db"}), nullptr);
}

}  // namespace
}  // namespace headroom::test
