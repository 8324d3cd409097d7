#include <csignal>

#include "tests/e2e/fixture.h"
#include "tests/support/objects.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Faults : public EndToEnd {
 protected:
  std::string lease_holder() {
    return get(kube::kLeases.path({"kube-system", "headroom"}))["spec"]["holderIdentity"];
  }
};

TEST_F(Faults, AnApiServerRestart) {
  set_load("web", "cpu", 2);
  apply(workload("Deployment", "web", 2) + hpa("web", "metrics: [" + cpu_metric(50) + "]"));
  const Headroom headroom = start_quick_headroom();
  expect_running("web", 4);

  kill_api_server();
  expect_log(headroom, "lost the Lease");
  EXPECT_EQ(ask(headroom, "/healthz").status, 200);
  set_load("web", "cpu", 4);
  start_api_server();
  expect_running("web", 8);

  apply(hpa("web", "maxReplicas: 5, metrics: [" + cpu_metric(50) + "]"));
  expect_running("web", 5);
}

TEST_F(Faults, ALeaderKilledInMidScale) {
  set_load("web", "cpu", 30);
  Headroom first = start_quick_headroom();
  expect_log(first, "leading");
  const Headroom second = start_quick_headroom();
  expect_log(second, "standing by");

  // The budget allows 48 pods in all, which is more than the first leader can have bound when it dies.
  apply(workload("Deployment", "web", 2) + hpa("web", "maxReplicas: 60, metrics: [" + cpu_metric(50) + R"(],
      behavior: {scaleUp: {policies: [{type: Pods, value: 46, periodSeconds: 1800}]}})"));
  wait_until("the scale is written", [&] { return replicas("web") > 2; });
  first.process.signal(SIGKILL);

  expect_log(second, "leading");
  expect_running("web", 48);
  let_sync(second, 6);
  EXPECT_EQ(replicas("web"), 48);
  expect_condition(kube::kHpas, "web", "ScalingLimited", "True ScaleUpLimit");

  // A process that never saw the change knows the budget too.
  second.process.signal(SIGKILL);
  const Headroom third = start_quick_headroom();
  expect_log(third, "leading");
  let_sync(third, 6);
  EXPECT_EQ(replicas("web"), 48);
  set_load("web", "cpu", 2);
  expect_running("web", 4);
}

TEST_F(Faults, SigtermReleasesTheLease) {
  Headroom headroom = start_headroom({"--log-format=json"});
  expect_log(headroom, "leading");
  EXPECT_THAT(ask(headroom, "/metrics").body, HasSubstr("headroom_leader 1"));
  EXPECT_NE(lease_holder(), "");
  headroom.process.signal(SIGTERM);
  EXPECT_EQ(headroom.process.wait(1min), 0);
  EXPECT_EQ(lease_holder(), "");
  const std::string log = headroom.log();
  for (const std::string_view line : split(trim(log), '\n'))
    EXPECT_TRUE(Json::parse(line).contains("level")) << line;
}

TEST_F(Faults, ALeaderPausedPastItsLeaseWritesNothing) {
  set_load("web", "cpu", 1);
  apply(workload("Deployment", "web", 2) + hpa("web", "metrics: [" + cpu_metric(50) + "]"));
  const Headroom paused = start_quick_headroom({"--hpa-tolerance=0"});
  expect_running("web", 2);
  expect_condition(kube::kHpas, "web", "ScalingActive", "True");
  paused.process.signal(SIGSTOP);
  const Headroom successor = start_quick_headroom({"--hpa-tolerance=0.9"});
  expect_log(successor, "leading");

  set_load("web", "cpu", 1.5);  // Only the paused one would act on this.
  paused.process.signal(SIGCONT);
  expect_log(paused, "standing by");
  let_sync(paused, 4);
  EXPECT_EQ(replicas("web"), 2);
  EXPECT_THAT(paused.log(), Not(HasSubstr("rescaled")));
}

}  // namespace
}  // namespace headroom::test
