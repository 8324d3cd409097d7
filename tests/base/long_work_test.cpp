#include <thread>

#include <gmock/gmock.h>

#include "base/async/real_loop.h"
#include "base/async/slices.h"
#include "base/async/turn_monitor.h"
#include "base/async/virtual_loop.h"
#include "base/async/worker.h"
#include "base/http/server.h"
#include "tests/support/captured_log.h"
#include "tests/support/http_call.h"
#include "tests/support/must.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Slices, BeginLaterAndLetOtherWorkIn) {
  VirtualLoop loop{Time()};
  int steps = 0;
  int steps_before_other = 0;
  int ends = 0;
  const Handle work = run_in_slices(loop, [&] { return ++steps < 1000; }, [&] { ++ends; });
  loop.post([&] { steps_before_other = steps; });
  EXPECT_EQ(steps, 0);
  loop.run_for(0s);
  EXPECT_GT(steps_before_other, 0);
  EXPECT_LT(steps_before_other, 1000);
  EXPECT_EQ(steps, 1000);
  EXPECT_EQ(ends, 1);
}

TEST(Slices, StopWhenAStepDropsTheHandle) {
  VirtualLoop loop{Time()};
  std::vector<int> used;
  Handle work;
  const auto use = [&](int item) {
    used.push_back(item);
    if (item == 2) work.reset();
  };
  work = for_each_in_slices(loop, std::vector{1, 2, 3}, use, [] { ADD_FAILURE(); });
  loop.run_for(1s);
  EXPECT_THAT(used, ElementsAre(1, 2));
}

TEST(Slices, EndWithNoItemsAndMayBeReplacedAtTheirEnd) {
  VirtualLoop loop{Time()};
  bool ended = false;
  Handle work;
  const auto begin_next = [&] { work = run_in_slices(loop, [] { return false; }, [&] { ended = true; }); };
  work = for_each_in_slices(loop, std::vector<int>(), [](int) { ADD_FAILURE(); }, begin_next);
  loop.run_for(0s);
  EXPECT_TRUE(ended);
}

TEST(Worker, WorksOnAnotherThreadAndAnswersOnTheLoop) {
  RealLoop loop;
  Worker worker(loop);
  const std::thread::id own = std::this_thread::get_id();
  const Handle job = worker.run([] { return std::this_thread::get_id(); },
                                [&](std::thread::id worked_on) {
                                  EXPECT_NE(worked_on, own);
                                  EXPECT_EQ(std::this_thread::get_id(), own);
                                  loop.stop();
                                });
  loop.run();
}

TEST(RealLoop, AServerAnswersWhileThereIsABacklogOfTasks) {
  RealLoop loop;
  int left = 100000;
  std::optional<int> left_at_request;
  const auto server = must(http::Server::listen(loop, "127.0.0.1:0", [&](const http::Request&) {
    left_at_request = left;
    return http::Response{200};
  }));
  for (int i = 0; i < left; ++i) {
    loop.post([&] {
      if (!left_at_request && left > 90000) std::this_thread::sleep_for(1ms);
      --left;
    });
  }
  const std::jthread caller([&, port = server->port()] {
    EXPECT_TRUE(call_port(port, {.target = "/"}).succeeded());
    loop.post([&] { loop.stop(); });
  });
  loop.run();
  EXPECT_GT(left_at_request, 90000);
  EXPECT_EQ(left, 0);
}

TEST(RealLoop, RunsTheTimersThatAreLeftAmongCancelledOnes) {
  RealLoop loop;
  std::vector<int> ran;
  std::vector<Handle> timers;
  for (int i = 0; i < 100; ++i) timers.push_back(loop.after(i * 100us, [&ran, i] { ran.push_back(i); }));
  const Handle last = loop.after(20ms, [&] { loop.stop(); });
  for (int i = 0; i < 100; ++i) {
    if (i % 40 != 10) timers[i].reset();
  }
  loop.run();
  EXPECT_THAT(ran, ElementsAre(10, 50, 90));
}

TEST(Worker, KeepsTheOrderAndSkipsWhatIsNoLongerWanted) {
  VirtualLoop loop{Time()};
  Worker worker(loop);
  std::vector<int> worked;
  std::vector<int> answered;
  const auto start = [&](int job) {
    return worker.run([&worked, job] { return worked.emplace_back(job); },
                      [&](int result) { answered.push_back(result); });
  };
  std::vector<Handle> jobs{start(1), start(2), start(3), start(4)};
  jobs[0].reset();  // It has begun.
  jobs[2].reset();
  loop.run_for(0s);
  EXPECT_THAT(worked, ElementsAre(1, 2, 4));
  EXPECT_THAT(answered, ElementsAre(2, 4));
}

TEST(Activity, TheOutermostIsTheTurnAndASlowOneHasItsCause) {
  std::vector<Activity::Turn> turns;
  Activity::observe_turns([&](const Activity::Turn& turn) { turns.push_back(turn); });
  {
    const Activity outer("sync of", "web");
    const Activity inner("fit");
    std::this_thread::sleep_for(20ms);
  }
  Activity::observe_turns(nullptr);
  ASSERT_EQ(turns.size(), 1);
  EXPECT_THAT(turns[0].cause, testing::StartsWith("sync of web"));
}

TEST(TurnMonitor, LogsASlowTurnAndKeepsTheLongestForItsWindow) {
  VirtualLoop loop{Time()};
  Telemetry telemetry;
  TurnMonitor monitor(loop, telemetry);
  EXPECT_THAT(warnings_of([&] { monitor.record({2s, "sync of web"}); }),
              HasSubstr(R"(took=2000ms cause="sync of web")"));
  loop.run_for(3min);
  EXPECT_EQ(warnings_of([&] { monitor.record({125ms, "scrape"}); }), "");
  EXPECT_THAT(telemetry.scrape(), HasSubstr("\nheadroom_loop_longest_turn_seconds 2\n"));
  loop.run_for(3min);
  EXPECT_THAT(telemetry.scrape(), HasSubstr("\nheadroom_loop_longest_turn_seconds 0.125\n"));
}

}  // namespace
}  // namespace headroom::test
