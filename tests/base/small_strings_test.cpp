#include "base/text/small_strings.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace headroom::test {
namespace {

static_assert(sizeof(SharedString) == sizeof(void*) && sizeof(InlineString<40>) == 40);

template <class String>
void expect_to_hold_any_length() {
  String kept;
  EXPECT_TRUE(kept.empty());
  for (const size_t length : {1, 15, 16, 17, 0, 300, 70'000, 3}) {
    const std::string text = std::string(length, 'x').replace(0, 1, std::min<size_t>(length, 1), '\0');
    String first = text;
    const String copy = first;
    kept = std::move(first);
    EXPECT_EQ(std::string_view(kept), text);
    EXPECT_EQ(kept.empty(), length == 0);
    EXPECT_TRUE(kept == copy && text == copy && copy != "y");
    EXPECT_TRUE(copy < "y" && text + "x" > copy);
    EXPECT_EQ(fmt::format("{}", copy), text);
  }
}

TEST(InlineString, HoldsTextOfAnyLength) {
  expect_to_hold_any_length<InlineString<16>>();
}

TEST(SharedString, HoldsTextOfAnyLength) {
  expect_to_hold_any_length<SharedString>();
}

TEST(SharedString, KeepsOneCopyOfEqualText) {
  const SharedString first = "node-1";
  const SharedString second = std::string("node-1");
  EXPECT_EQ(std::string_view(first).data(), std::string_view(second).data());
}

}  // namespace
}  // namespace headroom::test
