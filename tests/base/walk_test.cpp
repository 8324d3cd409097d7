#include "base/async/walk.h"

#include <map>

#include <gmock/gmock.h>

#include "base/async/virtual_loop.h"

namespace headroom {
namespace {

TEST(Walks, VisitEachEntryOnceWhileTheMapChanges) {
  std::map<int, int> map;
  for (int key = 0; key < 100; ++key) map[key] = 0;
  std::vector<int> seen;
  const Walk walk = walk_over(map, [&](int key, int /*value*/) { seen.push_back(key); });
  ASSERT_TRUE(walk());
  const int next = seen.back() + 1;
  map.erase(next);
  map.erase(0);
  map[200] = 0;
  run_to_end(walk);
  EXPECT_EQ(seen.size(), 100);
  EXPECT_THAT(seen, testing::Not(testing::Contains(next)));
  EXPECT_EQ(seen.back(), 200);
}

TEST(Walks, AQueueRunsOneAtATimeAndRefusesAFloodOfOneFlow) {
  VirtualLoop loop{Time()};
  WalkQueue queue(loop);
  std::string order;
  const auto twice = [&](char letter) {
    const Walk step = single_step([&order, letter] { order += letter; });
    return in_sequence({step, step});
  };
  for (size_t i = 0; i < WalkQueue::kMostOfOneFlow; ++i) ASSERT_TRUE(queue.add("shop", twice('a')));
  EXPECT_FALSE(queue.add("shop", twice('x')));
  EXPECT_TRUE(queue.add("bank", twice('b')));
  loop.run_for(0s);
  EXPECT_EQ(order, std::string(2 * WalkQueue::kMostOfOneFlow, 'a') + "bb");
  EXPECT_TRUE(queue.add("shop", twice('c')));
  loop.run_for(0s);
  EXPECT_TRUE(order.ends_with("bbcc"));
}

}  // namespace
}  // namespace headroom
