#include "kube/client/reflector.h"

#include <gmock/gmock.h>

#include "tests/support/fake_api.h"

namespace headroom::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

std::string node(const std::string& name, int version, const std::string& cpu = "1") {
  return fmt::format(
      R"({{"metadata": {{"name": "{}", "resourceVersion": "{}"}}, "status": {{"allocatable": {{"cpu": "{}"}}}}}})",
      name, version, cpu);
}

std::string page(const std::string& items, const std::string& continuation = "") {
  return fmt::format(R"({{"metadata": {{"resourceVersion": "10", "continue": "{}"}}, "items": [{}]}})",
                     continuation, items);
}

std::string event(const std::string& type, const std::string& object) {
  return fmt::format(R"({{"type": "{}", "object": {}}})", type, object) + "\n";
}

class Reflector : public testing::Test {
 protected:
  explicit Reflector(const std::string& note_if_absent = "")
      : reflector(api.loop, api.client, api.telemetry, kube::kNodes,
                  kube::sink_into(nodes, kube::decode_node), {note_if_absent}) {}

  std::vector<std::string> names() const {
    std::vector<std::string> all;
    for (const auto& [key, object] : nodes.all()) all.push_back(key.name);
    return all;
  }

  FakeApi::Exchange list_and_watch(const std::string& items) {
    api.answer(api.next(), http::Response{.body = page(items)});
    return api.take();
  }

  FakeApi api;
  kube::Store<kube::Node> nodes;
  kube::Reflector reflector;
};

TEST_F(Reflector, ListsInPagesThenWatchesFromThere) {
  api.answer(200, page(node("a", 1), "more+1"));
  EXPECT_FALSE(reflector.synced());
  EXPECT_THAT(api.answer(200, page(node("b", 2))).target, HasSubstr("continue=more%2B1"));
  EXPECT_TRUE(reflector.synced());

  const FakeApi::Exchange watch = api.take();
  EXPECT_THAT(watch.request.target, HasSubstr("resourceVersion=10&"));
  for (const char byte : event("ADDED", node("c", 11)) + event("DELETED", node("a", 12)))
    watch.on_block({&byte, 1});
  EXPECT_THAT(names(), ElementsAre("b", "c"));
}

TEST_F(Reflector, ResumesFromTheLastBookmark) {
  const FakeApi::Exchange watch = list_and_watch("");
  watch.on_block(event("BOOKMARK", R"({"metadata": {"resourceVersion": "55"}})") + R"({"type": "ADD)");
  api.answer(watch, fail("connection reset"));
  EXPECT_THAT(api.next().request.target, HasSubstr("resourceVersion=55&"));
  EXPECT_THAT(names(), ElementsAre());
}

TEST_F(Reflector, ListsAgainAfterA410AndDropsWhatWentMeanwhile) {
  const FakeApi::Exchange watch = list_and_watch(node("a", 1) + "," + node("b", 2));
  watch.on_block(event("ERROR", R"({"kind": "Status", "code": 410})") + event("ADDED", node("late", 3)));
  EXPECT_FALSE(watch.open());
  EXPECT_FALSE(reflector.synced());
  EXPECT_THAT(names(), ElementsAre("a", "b"));
  list_and_watch(node("b", 2));
  EXPECT_THAT(names(), ElementsAre("b"));
}

TEST_F(Reflector, AListTellsOnlyOfWhatHasChanged) {
  const auto versioned = [](const std::string& name, int version) {
    return fmt::format(R"({{"metadata": {{"name": "{0}", "uid": "{0}", "resourceVersion": "{1}"}}}})", name,
                       version);
  };
  const FakeApi::Exchange watch = list_and_watch(versioned("a", 1) + "," + versioned("b", 2));
  const auto unchanged = nodes.find({"", "a"});
  watch.on_block(event("ERROR", R"({"code": 410})"));
  list_and_watch(versioned("a", 1) + "," + versioned("b", 3));
  EXPECT_EQ(nodes.find({"", "a"}), unchanged);
  EXPECT_EQ(nodes.find({"", "b"})->meta.resource_version, "3");
}

TEST_F(Reflector, ALongListAndItsSweepTakeManyTurnsAndCountAsSyncedOnlyAtTheEnd) {
  int in_this_turn = 0;
  int most = 0;
  nodes.observe([&](const auto& /*before*/, const auto& /*after*/) {
    EXPECT_FALSE(reflector.synced());
    if (in_this_turn == 0) api.loop.post([&] { in_this_turn = 0; });
    most = std::max(most, ++in_this_turn);
  });
  std::string items = node("kept", 1);
  for (int i = 0; i < 1000; ++i) items += "," + node(std::to_string(i), 1);
  const FakeApi::Exchange watch = list_and_watch(items);
  EXPECT_EQ(nodes.all().size(), 1001);
  watch.on_block(event("ERROR", R"({"code": 410})"));
  list_and_watch(node("kept", 1));
  EXPECT_THAT(names(), ElementsAre("kept"));
  EXPECT_LT(most, 300);
}

TEST_F(Reflector, DropsWhatOnlyAFailedListHasShown) {
  api.answer(200, page(node("a", 1), "more"));
  api.answer(410, "");
  list_and_watch(node("b", 2));
  EXPECT_THAT(names(), ElementsAre("b"));
}

TEST_F(Reflector, StartsOverWhenAContinuationHasExpired) {
  api.answer(200, page(node("a", 1), "more"));
  api.answer(410, "");
  EXPECT_THAT(api.next().request.target, Not(HasSubstr("continue")));
}

TEST_F(Reflector, ReplacesAConnectionThatHasGoneSilent) {
  const FakeApi::Exchange watch = list_and_watch("");
  api.loop.run_for(80s);
  watch.on_block(event("BOOKMARK", R"({"metadata": {"resourceVersion": "20"}})"));
  api.loop.run_for(89s);
  EXPECT_TRUE(watch.open());
  api.loop.run_for(2s);
  EXPECT_FALSE(watch.open());
  EXPECT_THAT(api.next().request.target, HasSubstr("resourceVersion=20&"));
}

TEST_F(Reflector, BacksOffWithJitterWhileTheServerIsDown) {
  std::set<Duration> long_waits;
  Duration last{};
  for (int i = 0; i < 20; ++i) {
    const FakeApi::Exchange exchange = api.next();
    if (i > 6) long_waits.insert(exchange.sent - last);
    last = api.loop.uptime();
    api.answer(exchange, fail("refused"));
  }
  EXPECT_GT(long_waits.size(), 10);
  EXPECT_GE(*long_waits.begin(), 8s);
  EXPECT_LE(*long_waits.rbegin(), 12s);
}

TEST_F(Reflector, AnUndecodableObjectIsCountedAndStopsNothing) {
  const FakeApi::Exchange watch = list_and_watch(node("bad", 1, "lots") + "," + node("good", 2));
  watch.on_block(event("MODIFIED", node("good", 11, "lots")) + event("ADDED", node("new", 12)));
  EXPECT_THAT(names(), ElementsAre("good", "new"));
  EXPECT_THAT(api.telemetry.scrape(), HasSubstr(R"(headroom_undecodable_objects_total{resource="nodes"} 2)"));
}

TEST_F(Reflector, AReplyThatIsNoListDoesNotCountAsAnEmptyOne) {
  api.answer(200, R"({"login": "required"})");
  EXPECT_FALSE(reflector.synced());
}

class OptionalKind : public Reflector {
 protected:
  OptionalKind() : Reflector("not installed") {}
};

TEST_F(OptionalKind, CountsAsEmptyUntilItIsInstalled) {
  api.answer(404, "");
  EXPECT_TRUE(reflector.synced());
  list_and_watch(node("a", 1));
  EXPECT_THAT(names(), ElementsAre("a"));
}

}  // namespace
}  // namespace headroom::test
