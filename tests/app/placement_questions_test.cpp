#include <gmock/gmock.h>

#include "tests/inputs/manifest_files.h"
#include "tests/support/run_command.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

std::string node(const std::string& name, int cores) {
  return manifest("v1", "Node", fmt::format("name: {0}, labels: {{topology.kubernetes.io/zone: {0}}}", name),
                  fmt::format("status: {{capacity: {{cpu: {}, pods: 110}}}}", cores));
}

std::string pod_spec(int cores, const std::string& more) {
  return fmt::format(
      "spec: {{containers: [{{name: main, image: app, resources: {{requests: {{cpu: {}}}}}}}], {}}}", cores,
      more);
}

std::string workload(const std::string& kind, const std::string& name, int replicas, int cores,
                     const std::string& more = "") {
  return manifest("apps/v1", kind, "name: " + name,
                  fmt::format("spec: {{replicas: {1}, selector: {{matchLabels: {{app: {0}}}}}, template: "
                              "{{metadata: {{labels: {{app: {0}}}}}, {2}}}}}",
                              name, replicas, pod_spec(cores, more)));
}

std::string budget(const std::string& app, const std::string& rule) {
  return manifest("policy/v1", "PodDisruptionBudget", "name: " + app,
                  fmt::format("spec: {{selector: {{matchLabels: {{app: {}}}}}, {}}}", app, rule));
}

std::string priority_class(const std::string& name, int value) {
  return manifest("scheduling.k8s.io/v1", "PriorityClass", "name: " + name, fmt::format("value: {}", value));
}

Outcome ask(std::vector<std::string> arguments, const std::string& manifests) {
  const Scratch scratch;
  arguments.insert(arguments.end(), {"-f", scratch.write("cluster.yaml", manifests)});
  return run_headroom(std::move(arguments));
}

TEST(Explain, IsShortForAPodThatLacksManyResources) {
  std::string requests;
  for (int i = 0; i < 90; ++i) requests += fmt::format("example.com/a-long-name-for-a-device-{}: 1, ", i);
  const std::string pod = manifest(
      "v1", "Pod", "name: odd",
      "spec: {containers: [{name: main, image: app, resources: {limits: {" + requests + "cpu: 1}}}]}");
  const std::string text = ask({"explain", "pod/odd"}, node("a", 4) + pod).out;
  EXPECT_THAT(text, HasSubstr("bytes left out]"));
  EXPECT_LT(text.size(), 5000);
}

TEST(Explain, GivesEachNodesVerdictAndTheSmallestChange) {
  const std::string cluster = node("a", 4) + node("b", 2) + workload("Deployment", "web", 1, 1);
  EXPECT_THAT(ask({"explain", "pod/big"}, cluster + manifest("v1", "Pod", "name: big", pod_spec(4, ""))).out,
              AllOf(HasSubstr("default/big fits nowhere: 0/2 nodes are available: 2 Insufficient cpu."),
                    HasSubstr("The smallest change: for a, lower its cpu request from 4 to 3."),
                    ContainsRegex("b +NodeResourcesFit +Insufficient cpu")));
  EXPECT_THAT(ask({"explain", "deploy/web"}, cluster).out,
              AllOf(HasSubstr("fits on 2 of 2 nodes, and best on b."), HasSubstr("PodTopologySpread")));
  EXPECT_THAT(ask({"explain", "pod/web-0", "-o", "json"}, cluster).out, HasSubstr(R"("bestNode":"a")"));
}

TEST(Explain, WordsEachLackAsWhatCanBeDoneAboutIt) {
  const auto change_for = [](const std::string& capacity, const std::string& limits) {
    return ask({"explain", "pod/p"},
               manifest("v1", "Node", "name: a",
                        fmt::format("status: {{capacity: {{pods: 9, {}}}}}", capacity)) +
                   manifest("v1", "Pod", "name: p",
                            fmt::format("spec: {{containers: [{{name: main, image: app, resources: {{limits: "
                                        "{{{}}}}}}}]}}",
                                        limits)))
        .out;
  };
  EXPECT_THAT(change_for("memory: 229288618", "memory: 1Gi"),
              HasSubstr("lower its memory request from 1Gi to 218Mi."));
  EXPECT_THAT(change_for("cpu: 1", "nvidia.com/gpu: 1"),
              HasSubstr("add nvidia.com/gpu to the node, which has none."));
  EXPECT_THAT(change_for("cpu: 1", "headroom.dev/lent-memory: 1140850688"),
              HasSubstr("wait until the node lends memory; it lends none while it is busy, cooling down"));
  EXPECT_THAT(change_for("headroom.dev/lent-memory: 64Mi", "headroom.dev/lent-memory: 1140850688"),
              HasSubstr("wait until the node has 1Gi more memory to lend."));
  EXPECT_THAT(change_for("headroom.dev/lent-cpu: 500", "headroom.dev/lent-cpu: 2000"),
              HasSubstr("wait until the node has 1500m more cpu to lend."));
}

TEST(Explain, NamesWhatIsWrongWithTheQuestion) {
  EXPECT_EQ(run_headroom({"explain"}).code, 2);
  EXPECT_THAT(run_headroom({"explain", "web"}).errors, HasSubstr("is not pod/NAME"));
  EXPECT_THAT(ask({"explain", "pod/web"}, node("a", 1)).errors,
              HasSubstr(R"(there is no pod "web" in namespace "default")"));
  EXPECT_THAT(ask({"fit", "deployment/web"}, workload("Deployment", "web", 1, 1)).errors,
              HasSubstr("the manifests have no Node"));
  EXPECT_THAT(ask({"simulate", "--drain=b"}, node("a", 1)).errors, HasSubstr(R"(there is no node "b")"));
}

TEST(Fit, CountsWhatIsLeftAfterTheManifestsOwnPods) {
  const std::string spread =
      "topologySpreadConstraints: [{topologyKey: topology.kubernetes.io/zone, maxSkew: 1, labelSelector: "
      "{matchLabels: {app: web}}}]";
  const Outcome outcome =
      ask({"fit", "deployment/web"}, node("a", 16) + node("b", 4) + workload("DaemonSet", "agent", 1, 1) +
                                         workload("Deployment", "web", 2, 1, spread));
  EXPECT_THAT(
      outcome.out,
      HasSubstr("5 more replicas of default/web fit, at 1 cpu each.\nFurther replicas lack cpu in zone b."));
  EXPECT_EQ(outcome.errors, "");
}

TEST(Drain, ShowsWhoMovesWhoIsPreemptedAndWhatBlocks) {
  const std::string prefers_a =
      "affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution: "
      "[{weight: 9, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: "
      "[a]}]}}]}}, priorityClassName: high";
  const std::string cluster =
      node("a", 6) + node("b", 4) + priority_class("high", 1000) + workload("DaemonSet", "agent", 1, 0) +
      workload("Deployment", "web", 2, 2, prefers_a) + budget("web", "maxUnavailable: 1") +
      workload("StatefulSet", "db", 1, 1, prefers_a) + budget("db", "minAvailable: 100%") +
      workload("Deployment", "batch", 1, 2) + manifest("v1", "Pod", "name: bare", pod_spec(1, "nodeName: a"));
  EXPECT_EQ(ask({"simulate", "--drain", "a", "--output=csv"}, cluster).out,
            "pod,from,outcome,to,remarks\n"
            "default/db-0,a,blocked,,the budget db allows no disruption\n"
            "default/web-0,a,moves,b,\n"
            "default/web-1,a,moves,b,\n"
            "default/batch-0,b,pending,,\"preempted by default/web-1; 0/2 nodes are available: 1 "
            "Insufficient cpu, 1 node(s) were unschedulable.\"\n"
            "default/agent-a,a,stays,,a DaemonSet's pod\n"
            "default/bare,a,lost,,no controller would replace it\n");
  EXPECT_THAT(ask({"simulate", "--drain", "a"}, cluster).out, HasSubstr("Draining a would not finish."));
}

TEST(Drain, ABudgetThatIsMetLetsAnUnreadyPodGo) {
  const auto outcome_with = [](int healthy) {
    const std::string status = fmt::format(
        "spec: {{selector: {{}}}}, status: {{disruptionsAllowed: 0, desiredHealthy: 2, currentHealthy: {}}}",
        healthy);
    return ask({"simulate", "--drain=a"},
               node("a", 4) + manifest("policy/v1", "PodDisruptionBudget", "name: all", status) +
                   manifest("v1", "Pod", "name: crashing, uid: x",
                            pod_spec(1, "nodeName: a") + ", status: {phase: Running}"))
        .out;
  };
  EXPECT_THAT(outcome_with(2), HasSubstr("are blocked: 0"));
  EXPECT_THAT(outcome_with(1), HasSubstr("are blocked: 1"));
}

TEST(Drain, RefusesANegativeBudget) {
  const Outcome outcome =
      ask({"simulate", "--drain=a"}, node("a", 4) + budget("web", "minAvailable: -2147483648"));
  EXPECT_THAT(outcome.errors, HasSubstr("minAvailable: must not be negative"));
}

TEST(Drain, APendingReplacementUsesUpTheBudgetForTheRest) {
  const Outcome outcome = ask({"simulate", "--drain=a"}, node("a", 4) + workload("Deployment", "web", 3, 1) +
                                                             budget("web", "minAvailable: 2"));
  EXPECT_THAT(outcome.out, HasSubstr("move: 0, stay pending: 1, are lost: 0, are blocked: 2"));
}

}  // namespace
}  // namespace headroom::test
