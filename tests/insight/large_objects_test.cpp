#include <gmock/gmock.h>

#include "insight/workloads/scaling/scaling.h"
#include "tests/insight/explained_rig.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

class LargeObjects : public testing::Test, public ExplainedRig {};

TEST_F(LargeObjects, ALongMessageIsAbridged) {
  external["queue"] = fail("{} is down", std::string(100'000, 'x'));
  start(2, "", "", external_metric("queue", "AverageValue", "1"));
  EXPECT_THAT(text(), HasSubstr("bytes left out]"));
  EXPECT_LT(text().size(), 5000);
  EXPECT_LE(status().summary.size(), 1000);
}

TEST_F(LargeObjects, ManyMetricsAreCountedAndNotListed) {
  std::vector<std::string> metrics;
  for (int i = 0; i < 50; ++i) {
    const std::string name = fmt::format("queue{}", i);
    external[name] = "1";
    metrics.push_back(external_metric(name, "AverageValue", "1"));
  }
  start(1, "", "", join(metrics, ", "));
  EXPECT_THAT(text(), HasSubstr("10 more lines are left out."));
  EXPECT_THAT(app::status_table({status()}, false, ""), HasSubstr(", and 45 more"));
}

TEST_F(LargeObjects, AScheduleThatTheControllerHasReadIsNotReadAgain) {
  start(2, "", "headroom.dev/schedule: junk");
  kube::Autoscaler bare = hpa();
  bare.annotations.clear();
  const insight::AutoscalerRecord record;
  const insight::ControllerLiveness liveness;
  const insight::AutoscalerFacts known{bare, record, caches(), &controller(), loop.now(), liveness};
  EXPECT_THAT(insight::troubles_of(known),
              testing::Contains(is_trouble(insight::Trouble::Kind::Misconfigured, "headroom.dev/schedule")));
}

TEST_F(LargeObjects, AFirstSyncThatHangsIsNotTakenForAMissingController) {
  start(2, "", "", external_metric("hangs", "AverageValue", "1"));
  kube::Autoscaler young = hpa();
  young.meta.created = loop.now();
  cluster.hpas.put(young);
  EXPECT_EQ(status().summary, "waiting for Headroom's first decision");
}

}  // namespace
}  // namespace headroom::test
