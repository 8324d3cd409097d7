#include "app/run/health_thread.h"

#include <atomic>

#include <gmock/gmock.h>

#include "base/http/router.h"
#include "tests/support/background.h"
#include "tests/support/http_call.h"
#include "tests/support/must.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

// The test's thread is the main loop's, so that loop is blocked whenever the test does not run it.
class Probes : public testing::Test {
 protected:
  ~Probes() override {
    health.reset();
    api_thread.stop();
  }

  void start(Duration stuck_after) {
    health.emplace(main_loop, stuck_after);
    const std::string address = must(health->listen("127.0.0.1:0", [this](const auto&, const auto& respond) {
      ++forwarded;
      respond(http::text_response(200, "from the main loop"));
    }));
    port = std::stoi(address.substr(address.rfind(':') + 1));
  }

  // Against a server that shows a free Lease, and takes every write.
  void start_election() {
    const auto serve = [this](const http::Request& request) {
      if (request.method == "PATCH") ++writes;
      return http::Response{.body = R"({"metadata": {"resourceVersion": "1"}})"};
    };
    kube::ClientConfig config;
    api_thread.run_and_wait([&] {
      api = must(http::Server::listen(api_thread.loop(), "127.0.0.1:0", serve));
      config.server = {.scheme = "http", .host = "127.0.0.1", .port = api->port()};
    });
    health->start_election(telemetry, config, "test", {{"ns", "lease"}, "me", 2s}, [this] { ++elected; });
  }

  void run_main_until(const std::string& what, const std::function<bool()>& condition) {
    wait_until(what, [&] {
      main_loop.post([this] { main_loop.stop(); });
      main_loop.run();
      return condition();
    });
  }

  int status_of(const std::string& path) const { return call_port(port, {.target = path}).status; }

  RealLoop main_loop;
  Telemetry telemetry;
  Background api_thread;
  std::unique_ptr<http::Server> api;
  std::optional<app::HealthThread> health;
  int port = 0;
  int forwarded = 0;
  int elected = 0;
  std::atomic<int> writes = 0;
};

TEST_F(Probes, AreAnsweredWhileTheMainLoopIsBusyWithItsLastReadiness) {
  start(1h);
  EXPECT_EQ(status_of("/healthz"), 200);
  EXPECT_EQ(status_of("/readyz"), 503);
  run_main_until("it has been asked", [&] { return forwarded == 1; });
  EXPECT_EQ(status_of("/readyz"), 200);
  EXPECT_EQ(forwarded, 1);
}

TEST_F(Probes, FailWhileTheMainLoopIsStuck) {
  start(500ms);
  wait_until("/healthz fails", [&] { return status_of("/healthz") == 503; });
  EXPECT_EQ(call_port(port, {.target = "/readyz"}).body, "the event loop is stuck\n");
  run_main_until("/healthz passes", [&] { return status_of("/healthz") == 200; });
}

TEST_F(Probes, TheLeaseIsRenewedWhileTheMainLoopIsBusyAndCountsOnlyOnceThatIsTold) {
  start(1h);
  start_election();
  wait_until("it has renewed", [&] { return writes >= 3; });
  EXPECT_FALSE(health->leading());
  run_main_until("it leads", [&] { return health->leading(); });
  EXPECT_GE(elected, 1);
  EXPECT_THAT(telemetry.scrape(), testing::HasSubstr(R"(method="PATCH")"));

  bool resigned = false;
  health->resign([&] { resigned = true; });
  run_main_until("it has resigned", [&] { return resigned; });
  EXPECT_FALSE(health->leading());
}

TEST_F(Probes, AStuckMainLoopLosesTheLeaseAndWinsItAgain) {
  start(500ms);
  start_election();
  run_main_until("it leads", [&] { return health->leading(); });
  const int terms = elected;
  wait_until("it has lost the Lease", [&] { return !health->leading(); });
  run_main_until("it leads in a new term", [&] { return health->leading() && elected > terms; });
}

TEST_F(Probes, ResigningNeedsNoElection) {
  start(1h);
  bool resigned = false;
  health->resign([&] { resigned = true; });
  run_main_until("it has resigned", [&] { return resigned; });
}

}  // namespace
}  // namespace headroom::test
