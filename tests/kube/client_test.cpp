#include <gmock/gmock.h>

#include "kube/client/discovery.h"
#include "kube/client/event_writer.h"
#include "kube/client/leader_election.h"
#include "tests/support/captured_log.h"
#include "tests/support/fake_api.h"

namespace headroom::test {
namespace {

using kube::Lane;
using testing::HasSubstr;

// Sends the request, and keeps its outcome.
std::shared_ptr<Result<std::string>> send(FakeApi& api, kube::ApiRequest request) {
  auto outcome = std::make_shared<Result<std::string>>(fail("pending"));
  api.client.send(std::move(request),
                  [outcome](Result<std::string> result) { *outcome = std::move(result); });
  return outcome;
}

TEST(Client, PassesOnTheServersMessageAndStatus) {
  FakeApi api;
  const auto outcome = send(api, {.path = "/"});
  api.answer(404, R"({"kind": "Status", "message": "no such pod"})");
  EXPECT_EQ(*outcome, fail(Error{"no such pod", 404}));
}

TEST(Client, GivesTheCauseOfARefusalByAdmission) {
  FakeApi api;
  const auto outcome = send(api, {.path = "/"});
  api.answer(403, R"({"message": "it is forbidden", "details": {"causes": [{"reason": "NodeCapacity"}]}})");
  EXPECT_EQ(*outcome, fail(Error{"it is forbidden (NodeCapacity)", 403}));
}

TEST(Client, QuotesNoHtmlAndSaysWhenARequestIsTooLong) {
  FakeApi api;
  const auto too_long = send(api, {.path = "/"});
  api.answer(414, "<!DOCTYPE HTML><html></html>");
  EXPECT_EQ(*too_long,
            fail(Error{"the request is too long for the server (414): shorten the selector", 414}));
  const auto proxied = send(api, {.path = "/"});
  api.answer(502, " <html>Bad Gateway</html>");
  EXPECT_EQ(*proxied, fail(Error{"the server answered 502 with an HTML page", 502}));
}

TEST(Client, WaitsAsLongAsRetryAfterSays) {
  FakeApi api;
  const auto outcome = send(api, {"POST", "/", "{}"});
  api.answer(429, "", {{"retry-after", "3"}});
  api.loop.run_for(2999ms);
  EXPECT_EQ(api.waiting(), 0);
  api.loop.run_for(1s);
  api.answer(200, "done");
  EXPECT_EQ(*outcome, "done");
}

TEST(Session, MayEndBeforeItsCredentialsArrive) {
  VirtualLoop loop{Time()};
  int connections = 0;
  const auto count = [&](Loop&, const http::Endpoint&) { return fail("connection {}", ++connections); };
  auto session = std::make_unique<kube::Session>(loop, kube::ClientConfig(), count);
  static_cast<void>(session->send({}, nullptr, [](const auto&) {}));
  session.reset();
  loop.run_for(1s);
  EXPECT_EQ(connections, 0);
}

TEST(Client, AbandonsARequestThatGetsNoAnswer) {
  FakeApi api;
  const auto outcome = send(api, {.path = "/", .timeout = 5s});
  const FakeApi::Exchange exchange = api.take();
  api.loop.run_for(5s);
  EXPECT_FALSE(exchange.open());
  EXPECT_THAT(error_of(*outcome), HasSubstr("no answer from the API server within 5s"));
}

TEST(Client, KeepsToItsRateWithAnIdleLaneFirstAndTheLeaseExempt) {
  FakeApi api({}, /*requests_per_second=*/2);
  for (int i = 0; i < 8; ++i) send(api, {.path = "/status", .lane = Lane::Status});
  ASSERT_EQ(api.waiting(), 4);
  for (int i = 0; i < 4; ++i) api.answer(200, "");
  send(api, {.path = "/scale", .lane = Lane::Action});
  send(api, {.path = "/lease", .lane = Lane::Lease});
  EXPECT_EQ(api.answer(200, "").target, "/lease");
  api.loop.run_for(1s);
  EXPECT_EQ(api.answer(200, "").target, "/scale");
  EXPECT_EQ(api.waiting(), 1);
}

TEST(Client, FloodedLanesShareTheRateByTheirWeights) {
  FakeApi api({}, /*requests_per_second=*/10);
  for (int i = 0; i < 500; ++i) {
    send(api, {.method = "POST", .path = "/bind", .lane = Lane::Action});
    send(api, {.method = "POST", .path = "/event", .lane = Lane::Event});
  }
  const auto serve = [&](int requests) {
    std::map<std::string, int> served;
    for (int i = 0; i < requests; ++i) {
      const FakeApi::Exchange exchange = api.next();
      ++served[exchange.request.target];
      api.answer(exchange, http::Response{});
    }
    return served;
  };
  serve(45);
  EXPECT_NEAR(serve(90)["/event"], 10, 1);

  send(api, {.path = "/metrics", .lane = Lane::ResourceMetrics});
  send(api, {.method = "PATCH", .path = "/scale", .lane = Lane::Scale});
  const std::map<std::string, int> next = serve(5);
  EXPECT_TRUE(next.contains("/metrics"));
  EXPECT_TRUE(next.contains("/scale"));
}

TEST(Client, NeitherOneTenantNorOneMetricTakesAllOfALane) {
  for (const bool of_one_tenant : {true, false}) {
    FakeApi api({}, /*requests_per_second=*/1000);
    for (int i = 0; i < 1000; ++i) {
      send(api, {.path = "/hangs",
                 .lane = Lane::ExternalMetrics,
                 .flow = of_one_tenant ? std::to_string(i) : "slow",
                 .tenant = of_one_tenant ? "greedy" : std::to_string(i)});
    }
    const size_t taken = api.waiting();
    EXPECT_EQ(taken, of_one_tenant ? 56 : 32);
    send(api, {.path = "/works", .lane = Lane::ExternalMetrics, .flow = "queue", .tenant = "shop"});
    EXPECT_EQ(api.waiting(), taken + 1);
  }
}

TEST(Client, AWriteThatWasQueuedIsDroppedOnceTheLeaseIsLost) {
  FakeApi api;
  bool leading = true;
  api.client.gate_writes([&] { return leading; });
  const auto outcome = send(api, {"PATCH", "/", "{}"});
  api.answer(429, "");
  leading = false;
  api.loop.run_for(5s);
  EXPECT_EQ(api.waiting(), 0);
  EXPECT_THAT(error_of(*outcome), HasSubstr("does not hold the Lease"));
}

TEST(Discovery, FindsAKindInALaterVersionAndSoonFindsANewOne) {
  FakeApi api;
  kube::Discovery discovery(api.loop, api.client);
  Result<kube::ApiResource> found;
  const auto find = [&] {
    discovery.find("example.test", "Rollout", "scale", [&](const auto& result) { found = result; });
  };
  find();
  api.answer(404, "");
  EXPECT_EQ(error_of(found), R"(no matches for kind "Rollout" in group "example.test")");

  api.loop.run_for(1s);
  find();
  api.answer(
      200,
      R"({"versions": [{"version": "v1beta1"}, {"version": "v1"}], "preferredVersion": {"version": "v1"}})");
  EXPECT_EQ(api.answer(200, R"({"resources": []})").target, "/apis/example.test/v1");
  api.answer(
      200,
      R"({"resources": [{"name": "rollouts", "kind": "Rollout"}, {"name": "rollouts/scale", "kind": "Scale"}]})");
  EXPECT_EQ(must(found).path({"shop", "web"}, "scale"),
            "/apis/example.test/v1beta1/namespaces/shop/rollouts/web/scale");
  find();
  EXPECT_EQ(api.waiting(), 0);
}

class Events : public testing::Test {
 protected:
  void record(const std::string& reason) {
    writer.record(kube::kPods, ready_pod("web").meta, {.reason = reason, .message = "why"});
  }

  FakeApi api;
  kube::EventWriter writer{api.loop, api.client, "test"};
};

TEST_F(Events, ARepeatRaisesTheCountAndAnExpiredOneIsMadeAgain) {
  record("Failed");
  EXPECT_EQ(api.answer(201, "").method, "POST");
  record("Failed");
  const http::Request repeat = api.answer(404, "");
  EXPECT_EQ(repeat.method, "PATCH");
  EXPECT_THAT(repeat.body, HasSubstr(R"("count":2)"));
  EXPECT_THAT(api.answer(201, "").body,
              testing::AllOf(HasSubstr(R"("count":2)"), HasSubstr(R"("reason":"Failed")")));
}

TEST_F(Events, AFloodIsLimitedButCountedAndHidesNoOtherReason) {
  for (int i = 0; i < 100; ++i) record("Failed");
  int written = 0;
  for (; api.waiting() > 0; ++written) api.answer(200, "");
  EXPECT_EQ(written, 10);
  record("Rescaled");
  EXPECT_THAT(api.answer(201, "").body, HasSubstr("Rescaled"));
  api.loop.run_for(1min);
  record("Failed");
  EXPECT_THAT(api.answer(200, "").body, HasSubstr(R"("count":101)"));
}

class Election : public testing::Test {
 protected:
  static std::string lease(const std::string& holder, int version) {
    return fmt::format(R"({{"metadata": {{"resourceVersion": "{}"}},
        "spec": {{"holderIdentity": "{}", "leaseDurationSeconds": 15, "renewTime": "2001-01-01T00:00:00.000000Z"}}}})",
                       version, holder);
  }

  void win() {
    api.answer(404, "");
    api.answer(201, lease("me", 1));
  }

  FakeApi api;
  std::vector<Duration> terms;  // Until when it was told that it leads, each time.
  kube::LeaderElection election{api.loop, api.client, {{"ns", "lease"}, "me"}, [this](Duration until) {
                                  if (until > 0s) terms.push_back(until);
                                }};
};

TEST_F(Election, WaitsOutASilentHolderByItsOwnClock) {
  FakeApi::Exchange exchange = api.next();
  for (; exchange.request.method == "GET"; exchange = api.next())
    api.answer(exchange, http::Response{.body = lease("other", 7)});
  EXPECT_GE(exchange.sent, 15s);
  EXPECT_LT(exchange.sent, 18s);
  EXPECT_THAT(exchange.request.body, HasSubstr(R"("resourceVersion":"7")"));
  EXPECT_FALSE(election.leading());
  api.answer(exchange, http::Response{.body = lease("me", 8)});
  EXPECT_TRUE(election.leading());
  EXPECT_THAT(terms, testing::ElementsAre(exchange.sent + 10s));
}

TEST_F(Election, NeverChallengesAHolderThatRenews) {
  for (int version = 1; version < 50; ++version) {
    const FakeApi::Exchange exchange = api.next();
    ASSERT_EQ(exchange.request.method, "GET");
    api.answer(exchange, http::Response{.body = lease("other", version)});
  }
}

TEST_F(Election, TakesOverALeaseWhoseCountOfTransitionsIsFull) {
  api.answer(200, R"({"metadata": {"resourceVersion": "1"}, "spec": {"leaseTransitions": 2147483647}})");
  EXPECT_THAT(api.next().request.body, HasSubstr(R"("leaseTransitions":2147483647)"));
}

TEST_F(Election, CanResignAfterFindingItsNamespaceMissing) {
  api.answer(404, "");
  api.answer(404, "");
  bool resigned = false;
  election.resign([&] { resigned = true; });
  api.loop.run_for(1s);
  EXPECT_TRUE(resigned);
}

TEST_F(Election, StopsLeadingWellBeforeAnotherMayStart) {
  win();
  api.loop.run_for(9999ms);
  EXPECT_TRUE(election.leading());
  api.loop.run_for(1ms);
  EXPECT_FALSE(election.leading());
}

TEST_F(Election, LogsTheLossAtOnceThoughARenewalIsStillUnanswered) {
  win();
  api.loop.run_for(9999ms);
  EXPECT_THAT(warnings_of([&] { api.loop.run_for(1ms); }), HasSubstr("lost the Lease"));
}

TEST_F(Election, ResigningFreesTheLeaseAfterARenewalInFlight) {
  win();
  const FakeApi::Exchange renewal = api.next();
  bool resigned = false;
  election.resign([&] { resigned = true; });
  api.answer(renewal, http::Response{.body = lease("me", 2)});
  EXPECT_FALSE(election.leading());
  EXPECT_THAT(api.answer(200, "").body,
              testing::AllOf(HasSubstr(R"("holderIdentity":"")"), HasSubstr(R"("resourceVersion":"2")")));
  EXPECT_TRUE(resigned);
}

}  // namespace
}  // namespace headroom::test
