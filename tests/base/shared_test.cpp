#include "base/shared.h"

#include <memory>
#include <thread>

#include <gtest/gtest.h>

namespace headroom::test {
namespace {

TEST(Shared, KeepsOneCopyUntilItsLastHolderGoes) {
  using Value = std::shared_ptr<int>;
  const Value value = std::make_shared<int>();
  Shared<Value> first(value);
  Shared<Value> second(value);
  EXPECT_EQ(&*first, &*second);
  EXPECT_EQ(value.use_count(), 2);
  first = Shared<Value>();
  EXPECT_EQ(*second, value);
  second = first;
  EXPECT_EQ(value.use_count(), 1);
}

TEST(Shared, MayBeTakenAndDroppedOnSeveralThreads) {
  const auto churn = [] {
    for (int i = 0; i < 10'000; ++i) ASSERT_EQ(*Shared<int>(i % 2), i % 2);
  };
  const std::jthread other(churn);
  churn();
}

}  // namespace
}  // namespace headroom::test
