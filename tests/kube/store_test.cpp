#include "kube/store.h"

#include <gmock/gmock.h>

#include "kube/objects/node.h"

namespace headroom::test {
namespace {

kube::Node stored_node(const std::string& name, const std::string& uid, const std::string& version) {
  return {.meta = {.key = {"", name}, .uid = uid, .resource_version = version}};
}

TEST(Store, ReplacesAnObjectInPlaceAndKeepsNoCopyOfItsKey) {
  kube::Store<kube::Node> nodes;
  for (const char* name : {"b", "c", "a"}) nodes.put(stored_node(name, name, "1"));
  const std::weak_ptr<const kube::Node> replaced = nodes.find({"", "b"});
  std::string seen;
  for (const auto& entry : nodes.all()) {
    nodes.put(stored_node(entry.first.name, entry.first.name, "2"));
    EXPECT_EQ(&entry.first, &entry.second->meta.key);
    seen += fmt::format("{}{}", entry.first.name, entry.second->meta.resource_version);
  }
  EXPECT_EQ(seen, "a2b2c2");
  EXPECT_TRUE(replaced.expired());
}

TEST(Store, ReportsANewObjectUnderAnOldNameAsARemovalAndAnAddition) {
  kube::Store<kube::Node> nodes;
  for (const char* name : {"a", "b"}) nodes.put(stored_node(name, "old", "1"));
  std::vector<std::string> told;
  nodes.observe_changes([&](const auto& before, const auto& after) {
    told.push_back(fmt::format("{}>{} of {}", before ? before->meta.uid.view() : "",
                               after ? after->meta.uid.view() : "", nodes.all().size()));
  });
  for (const char* name : {"a", "b"}) nodes.put(stored_node(name, "new", "2"));
  nodes.erase(nodes.all().begin()->first);
  nodes.erase({"", "absent"});
  EXPECT_THAT(told, testing::ElementsAre("old> of 1", ">new of 2", "old> of 1", ">new of 2", "new> of 1"));
}

}  // namespace
}  // namespace headroom::test
