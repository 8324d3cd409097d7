#include <gmock/gmock.h>

#include "hpa/status/wording.h"
#include "tests/hpa/prediction_rig.h"

namespace headroom::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_F(Prediction, AScheduledWindowRaisesTheFloorALeadTimeEarlyInItsOwnZone) {
  start(R"(headroom.dev/lead-time: 5m, headroom.dev/schedule: '[
      {name: sale, start: "30 10 * * *", duration: 10m, timeZone: Europe/Berlin, minReplicas: 8}]')");
  cores = 2;
  loop.run_for(24min);
  EXPECT_EQ(replicas(), 4);
  loop.run_for(1min);
  EXPECT_EQ(replicas(), 8);
  EXPECT_THAT(events.lines, Contains(HasSubstr(R"(the scheduled window "sale" needs 8 replicas)")));
  loop.run_for(21min);
  EXPECT_EQ(replicas(), 4);
}

TEST_F(Prediction, AWindowThatOpenedDaysAgoHoldsEvenWithNoMetrics) {
  external["queue"] = fail("down");
  start(R"(headroom.dev/schedule: '[{start: "0 8 * * mon", end: "0 0 * * sun", minReplicas: 7}]')",
        "metrics: [" + external_metric("queue", "Value", "1") + "]");
  loop.run_for(1s);
  EXPECT_EQ(replicas(), 7);
}

TEST(Tuning, AWindowDoesNotOpenInTheWrongZone) {
  EXPECT_THAT(
      hpa::read_tuning({{"headroom.dev/time-zone", "Europe/Berlim"},
                        {"headroom.dev/schedule", "- {start: 0 8 * * *, duration: 1h, minReplicas: 3}"}})
          .schedule,
      IsEmpty());
}

TEST(Tuning, IsTheSameWhateverTheJournalSays) {
  const kube::Labels before{{"headroom.dev/quantile", "0.8"}};
  EXPECT_TRUE(
      hpa::have_same_tuning(before, {{"headroom.dev/quantile", "0.8"}, {"headroom.dev/recent-scales", "x"}}));
  EXPECT_TRUE(hpa::have_same_tuning(before, {{"headroom.dev/quantile", "0.80"}}));
  EXPECT_FALSE(hpa::have_same_tuning(before, {{"headroom.dev/quantile", "0.7"}}));
}

TEST(NextChange, LooksThroughALimitedNumberOfWindows) {
  const auto finds_the_evening = [](int restless_windows) {
    std::string schedule = "- {start: 0 20 * * *, duration: 1h, minReplicas: 8}\n";
    for (int i = 0; i < restless_windows; ++i)
      schedule += "- {start: '* * * * *', duration: 30s, minReplicas: 1}\n";
    const hpa::Tuning tuning = hpa::read_tuning({{"headroom.dev/schedule", schedule}});
    const hpa::Decision last{.current = 4, .metrics = {hpa::Proposal{.replicas = 4}}};
    return hpa::next_change({make_hpa("web", "").spec, {}, tuning, last, 4, {}, kNow}).has_value();
  };
  EXPECT_TRUE(finds_the_evening(2));
  EXPECT_FALSE(finds_the_evening(49));
}

TEST(Tuning, RefusesAnUnknownZoneAndAMisspeltWindow) {
  const hpa::Tuning tuning =
      hpa::read_tuning({{"headroom.dev/time-zone", "Europe/Berlim"},
                        {"headroom.dev/schedule", "- {start: 0 8 * * *, duration: 1h, replicas: 3}"}});
  EXPECT_THAT(tuning.problems, testing::ElementsAre(HasSubstr(R"([0]: unknown field "replicas";)"),
                                                    HasSubstr("Europe/Berlim")));
}

}  // namespace
}  // namespace headroom::test
