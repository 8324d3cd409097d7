#include "insight/workloads/scaling/decision_log.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace headroom::insight {
namespace {

static_assert(sizeof(LoggedRescale) <= 40);

TEST(LoggedRescale, GivesBackAnyReason) {
  const Time time(90s);
  for (const char* reason : {"", "0", "set by hand", "cpu is at 105% of requests, which needs 10",
                             "queue_2 is at 1,000,000.5 against a target of 007, which needs 123456"}) {
    EXPECT_THAT(LoggedRescale::of({time, 4, 10, Rescale::By::OtherController, reason}).unpack(),
                testing::FieldsAre(time, 4, 10, Rescale::By::OtherController, std::string(reason)));
  }
}

TEST(LoggedRescale, SharesTheWordingOfReasonsThatDifferInTheirNumbers) {
  const LoggedRescale first = LoggedRescale::of({.reason = "cpu is at 85%, which needs 9"});
  const LoggedRescale second = LoggedRescale::of({.reason = "cpu is at 140%, which needs 12"});
  EXPECT_EQ(&first.wording.str(), &second.wording.str());
}

}  // namespace
}  // namespace headroom::insight
