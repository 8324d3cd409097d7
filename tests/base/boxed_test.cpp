#include "base/boxed.h"

#include <gtest/gtest.h>

namespace headroom {
namespace {

TEST(Boxed, IsCopiedAndComparedByValue) {
  const Boxed<int> first = 1;
  Boxed<int> second = first;
  EXPECT_TRUE(second == first);
  *second = 2;
  EXPECT_EQ(*first, 1);
  EXPECT_FALSE(second == first);
  second.reset();
  EXPECT_FALSE(second == first);
  EXPECT_FALSE(first == second);
  EXPECT_TRUE(second == Boxed<int>());
  EXPECT_EQ(second.value_or(3), 3);
}

}  // namespace
}  // namespace headroom
