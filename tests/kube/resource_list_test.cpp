#include <gtest/gtest.h>

#include "kube/objects/quantity.h"

namespace headroom::test {
namespace {

kube::ResourceList amounts_from(std::string_view json) {
  return decode_json(json, kube::decode_resources).value();
}

std::string amounts_in_order(const kube::ResourceList& amounts) {
  std::string text;
  for (const auto& [name, amount] : amounts) text += name + amount.text();
  return text;
}

TEST(ResourceList, KeepsNamesInOrderAndTheFirstAmountOfEach) {
  kube::ResourceList amounts = amounts_from(R"({"d":"4","b":"2","d":"9"})");
  amounts["c"] = amounts.at("b");
  amounts.emplace("b", {});
  amounts.emplace("a", {});
  EXPECT_EQ(amounts_in_order(amounts), "a0b2c2d4");
  EXPECT_EQ(amounts.take("c"), amounts.at("b"));
  EXPECT_EQ(amounts.take("c"), std::nullopt);
  EXPECT_EQ(amounts_in_order(amounts), "a0b2d4");
}

TEST(ResourceList, CombinesWithOneThatHasOtherNames) {
  const kube::ResourceList other = amounts_from(R"({"a":"1","b":"5","c":"-3","d":"1","e":"7"})");
  kube::ResourceList merged = amounts_from(R"({"b":"2","d":"4"})");
  kube::ResourceList total = merged;
  kube::ResourceList highest = merged;
  merged.merge(other);
  add_to(total, other);
  raise_to(highest, other);
  EXPECT_EQ(amounts_in_order(merged), "a1b2c-3d4e7");
  EXPECT_EQ(amounts_in_order(total), "a1b7c-3d5e7");
  EXPECT_EQ(amounts_in_order(highest), "a1b5c0d4e7");
}

}  // namespace
}  // namespace headroom::test
