#include "scheduler/queue.h"

#include <gtest/gtest.h>

#include "base/async/virtual_loop.h"
#include "tests/support/objects.h"

namespace headroom::scheduler {
namespace {

TEST(TheQueue, AsksOnceForAllParkedReplicasWhetherAChangeConcernsThem) {
  VirtualLoop loop{test::kNow};
  Queue queue(loop, 1s, 10s, [] {});
  for (const char* name : {"a", "b", "c"}) {
    queue.put(std::make_shared<kube::Pod>(test::make_pod(name, "containers: []")));
    queue.park(*queue.take(), placement::kPodPlaced, /*awaits_turn=*/false);
  }
  queue.remove({"shop", "a"});
  int questions = 0;
  const auto cares_from_the_second_time = [&](const kube::Pod& /*pod*/) { return ++questions > 1; };
  queue.wake(placement::kPodPlaced, cares_from_the_second_time);
  loop.run_for(1s);
  EXPECT_EQ(queue.parked(), 2);
  queue.wake(placement::kPodPlaced, cares_from_the_second_time);
  loop.run_for(1s);
  EXPECT_EQ(questions, 2);
  EXPECT_EQ(queue.parked(), 0);
  EXPECT_EQ(queue.take()->meta.key.name, "b");
}

}  // namespace
}  // namespace headroom::scheduler
