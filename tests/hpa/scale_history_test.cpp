#include <gmock/gmock.h>

#include "hpa/decision/behavior.h"
#include "hpa/scale_history_tracker.h"
#include "tests/support/objects.h"

namespace headroom::hpa {
namespace {

using test::kNow;

class HpaMemory : public testing::Test {
 protected:
  int32_t allowed(int32_t wanted, Time now) {
    memory.begin_sync(hpa, 6, /*writing=*/true, now);
    return limit(wanted, 6, hpa.spec, memory.history(), now).replicas;
  }

  kube::Autoscaler hpa = test::make_hpa("web", R"(behavior: {
      scaleUp: {policies: [{type: Pods, value: 2, periodSeconds: 120}]},
      scaleDown: {policies: [{type: Pods, value: 1, periodSeconds: 120}]}})");
  ScaleHistoryTracker memory;
};

TEST_F(HpaMemory, APolicysPeriodLastsAsLongThroughAJumpOfTheClock) {
  memory.follow_clock(kNow);
  memory.attempted({kNow, 4, 6}, {});
  for (const Duration jump : {1h, -1h}) {
    memory.follow_clock(kNow + jump);
    EXPECT_EQ(allowed(20, kNow + jump + 119s), 6);
    EXPECT_EQ(allowed(20, kNow + jump + 120s), 8);
  }
}

TEST_F(HpaMemory, AChangeThatIsDatedInTheFutureUsesItsBudgetAndAddsToNone) {
  hpa.annotations[std::string(kJournalAnnotation)] = encode_journal({{kNow + 1h, 4, 6}});
  EXPECT_EQ(allowed(20, kNow), 6);
  EXPECT_EQ(allowed(1, kNow), 5);
}

TEST_F(HpaMemory, TheChangesBeforeOneInTheFutureAddToNoBudgetEither) {
  hpa.annotations[std::string(kJournalAnnotation)] =
      encode_journal({{kNow - 10s, 8, 7}, {kNow + 1min, 7, 6}});
  EXPECT_EQ(allowed(20, kNow), 8);
}

TEST_F(HpaMemory, AStandbyDatesAChangeByItsOwnClock) {
  memory.begin_sync(hpa, 4, /*writing=*/false, kNow);
  hpa.annotations[std::string(kJournalAnnotation)] = encode_journal({{kNow - 100s, 4, 6}});
  memory.begin_sync(hpa, 6, /*writing=*/false, kNow + 10s);
  EXPECT_EQ(allowed(20, kNow + 129s), 6);
  EXPECT_EQ(allowed(20, kNow + 130s), 8);
}

TEST_F(HpaMemory, AJournalThatTheCacheShowsOnlyAfterATakeoverStillCounts) {
  memory.begin_sync(hpa, 4, /*writing=*/true, kNow);
  hpa.annotations[std::string(kJournalAnnotation)] = encode_journal({{kNow - 20s, 4, 6}});
  EXPECT_EQ(allowed(20, kNow + 15s), 6);
}

TEST_F(HpaMemory, OnlyTheServerCanTellWhetherAnothersLastChangeWasMade) {
  hpa.annotations[std::string(kJournalAnnotation)] = encode_journal({{kNow - 20s, 4, 6}});
  memory.follow_journal(hpa, kNow);
  EXPECT_FALSE(memory.in_doubt(/*leading=*/false));
  EXPECT_TRUE(memory.in_doubt(/*leading=*/true));
  memory.follow_journal(hpa, kNow + 100s);
  EXPECT_FALSE(memory.in_doubt(/*leading=*/true));
}

TEST_F(HpaMemory, AChangeThatAnotherProcessMadeAddsToNoBudget) {
  hpa.annotations[std::string(kJournalAnnotation)] = encode_journal({{kNow - 100s, 4, 6}});
  EXPECT_EQ(allowed(1, kNow), 5);
}

}  // namespace
}  // namespace headroom::hpa
