#include <csignal>

#include "tests/e2e/fixture.h"
#include "tests/support/http_call.h"
#include "tests/support/objects.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Faults : public EndToEnd {
 protected:
  // At 4 replicas.
  Headroom start_scaling_web(std::vector<std::string> flags = {}) {
    apply(workload("Deployment", "web", 2) + hpa("web", "metrics: [" + cpu_metric(50) + "]"));
    Headroom headroom = start_quick_headroom(std::move(flags));
    expect_to_follow(2);
    return headroom;
  }

  void expect_to_follow(int cores) {
    set_load("web", "cpu", cores);
    expect_running("web", 2 * cores);
  }

  std::string lease_holder() {
    return get(kube::kLeases.path({"kube-system", "headroom"}))["spec"]["holderIdentity"];
  }
};

TEST_F(Faults, AnApiServerRestart) {
  const Headroom headroom = start_scaling_web();
  kill_api_server();
  expect_log(headroom, "lost the Lease");
  EXPECT_EQ(ask(headroom, "/healthz").status, 200);
  set_load("web", "cpu", 4);
  start_api_server();
  expect_running("web", 8);

  apply(hpa("web", "maxReplicas: 5, metrics: [" + cpu_metric(50) + "]"));
  expect_running("web", 5);
}

TEST_F(Faults, AnEtcdRestartAndACompactionPastItsWatches) {
  const Headroom headroom = start_scaling_web({"--log-level=debug"});
  restart_etcd();
  expect_to_follow(4);

  // It sleeps through a change, whose revision is gone from etcd and the API server when it wakes.
  headroom.process.signal(SIGSTOP);
  kill_api_server();
  start_api_server();
  apply(hpa("web", "maxReplicas: 5, metrics: [" + cpu_metric(50) + "]"));
  const Json revision = object(kube::kHpas, "web")["metadata"]["resourceVersion"];
  kill_api_server();
  ASSERT_EQ(
      call_port(etcd_port(), {"POST", "/v3/kv/compaction", {}, to_text({{"revision", revision}})}).status,
      200);
  start_api_server();
  headroom.process.signal(SIGCONT);
  expect_running("web", 5);
  expect_log(headroom, "too old resource version");
}

// A priority level with no share serves one request at a time, and refuses the rest.
TEST_F(Faults, RequestsThatAreRefusedWith429) {
  apply(R"(
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: PriorityLevelConfiguration
metadata: {name: jail}
spec: {type: Limited, limited: {nominalConcurrencyShares: 0, borrowingLimitPercent: 0, limitResponse: {type: Reject}}}
---
apiVersion: flowcontrol.apiserver.k8s.io/v1
kind: FlowSchema
metadata: {name: jail}
spec:
  matchingPrecedence: 2
  priorityLevelConfiguration: {name: jail}
  rules:
  - subjects: [{kind: ServiceAccount, serviceAccount: {namespace: kube-system, name: headroom}}]
    resourceRules: [{verbs: ["*"], apiGroups: ["*"], resources: ["*"], namespaces: ["*"], clusterScope: true}]
)");
  kubectl({"wait", "flowschema/jail", "--for=condition=Dangling=False"});
  const Headroom headroom = start_scaling_web();
  EXPECT_THAT(ask(headroom, "/metrics").body, HasSubstr("code=\"429\""));
  expect_to_follow(4);
}

TEST_F(Faults, ATokenThatIsRevokedAndReplaced) {
  const auto issue = [&](const std::string& secret) {
    kubectl({"create", "secret", "generic", secret, "-n=kube-system"});
    files().write("token", kubectl({"create", "token", "headroom", "-n=kube-system",
                                    "--bound-object-kind=Secret", "--bound-object-name=" + secret}));
  };
  issue("first");
  const Headroom headroom =
      start_scaling_web({"--kubeconfig=" + write_kubeconfig("rotating", "tokenFile: token")});
  kubectl({"delete", "secret", "first", "-n=kube-system"});
  wait_until("the token is refused",
             [&] { return ask(headroom, "/metrics").body.find("code=\"401\"") != std::string::npos; });
  issue("second");
  expect_to_follow(4);
}

TEST_F(Faults, AClientCertificateThatIsReplaced) {
  const auto issue = [&](const std::string& user) {
    kubectl({"create", "clusterrolebinding", user, "--clusterrole=cluster-admin", "--user=" + user});
    files().make_certificate("client", "ca", "/CN=" + user, "extendedKeyUsage=clientAuth");
  };
  issue("first");
  const Headroom headroom = start_scaling_web(
      {"--kubeconfig=" +
       write_kubeconfig("rotating", "client-certificate: client.crt, client-key: client.key")});
  issue("second");
  kubectl({"delete", "clusterrolebinding", "first"});
  expect_to_follow(4);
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
