#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include "insight/dashboard/pages.h"

namespace headroom::test {
namespace {

TEST(WorkloadChart, BreaksItsLineWhereAStepIsMissing) {
  const Series runs{{Time(0min), 2}, {Time(15min), 3}, {Time(45min), 1}, {Time(46min), 1}};
  EXPECT_EQ(insight::dashboard::samples_with_gaps(runs),
            nlohmann::json::parse("[[0, 2], [900, 3], [1350, 3], [1800, null], [2700, 1], [2760, 1]]"));
}

TEST(ClusterChart, IsThinnedAndBreaksOnlyWhereStepsAreMissing) {
  Series weeks;
  for (int step = 0; step < 2000; ++step) {
    if (step < 1000 || step >= 1010) weeks.push_back({Time(15min * step), 2});
  }
  EXPECT_EQ(
      insight::dashboard::samples_with_gaps(weeks),
      nlohmann::json::parse("[[0, 2], [899100, 2], [899550, 2], [900000, null], [909000, 2], [1799100, 2]]"));
}

}  // namespace
}  // namespace headroom::test
