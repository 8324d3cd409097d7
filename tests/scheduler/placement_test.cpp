#include <gmock/gmock.h>

#include "scheduler/placement/place.h"
#include "scheduler/placement/plugins/plugins.h"
#include "tests/support/objects.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;

std::string requesting(const std::string& resources) {
  return "containers: [{resources: {requests: {" + resources + "}}}], ";
}

class Placement : public testing::Test {
 protected:
  void add_node(const std::string& name, const std::string& spec = "", const std::string& labels = "",
                const std::string& allocatable = "cpu: 4, memory: 8Gi") {
    snapshot.put_node(std::make_shared<kube::Node>(make_node(name, allocatable, spec, labels)));
  }

  void add_pod(const std::string& name, const std::string& node, const std::string& spec) {
    snapshot.put_pod(std::make_shared<kube::Pod>(make_pod(name, spec)), node);
  }

  // The node, or the message.
  std::string outcome(const std::string& spec, const std::string& labels = "app: web") {
    const kube::Pod pod = make_pod("new", spec, labels);
    const placement::Placement placed =
        place({pod, snapshot.demand_of(pod), snapshot}, placement::default_profile());
    return placed.node.empty() ? placed.why_not() : placed.node;
  }

  placement::Snapshot snapshot;
};

TEST_F(Placement, TakesTheLeastAllocatedNodeAndFillsOneExactly) {
  add_node("busy");
  add_node("quiet");
  add_pod("a", "busy", requesting("cpu: 3"));
  add_pod("b", "quiet", requesting("cpu: 1"));
  EXPECT_EQ(outcome(requesting("cpu: 100m")), "quiet");
  EXPECT_EQ(outcome(requesting("cpu: 3")), "quiet");
  EXPECT_EQ(outcome(requesting("cpu: 3001m")), "0/2 nodes are available: 2 Insufficient cpu.");
}

TEST_F(Placement, NamesEveryShortResourceButOnlyANodesFirstRefusal) {
  EXPECT_EQ(outcome(""), "no nodes available to schedule pods");
  add_node("full", "", "", "cpu: 1, memory: 1Gi, pods: 0");
  add_node("cordoned", "unschedulable: true, taints: [{key: a, effect: NoSchedule}]");
  add_node("tainted", "taints: [{key: a, effect: NoExecute}]");
  EXPECT_EQ(
      outcome(requesting("memory: 2Gi, example.com/gpu: 1")),
      "0/3 nodes are available: 1 Insufficient example.com/gpu, 1 Insufficient memory, 1 Too many pods, "
      "1 node(s) had untolerated taint(s), 1 node(s) were unschedulable.");
}

TEST_F(Placement, HonoursTolerations) {
  add_node("db", "unschedulable: true, taints: [{key: dedicated, value: db, effect: NoSchedule}]");
  const std::string cordon = "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists}, ";
  EXPECT_EQ(outcome("tolerations: [{operator: Exists}]"), "db");
  EXPECT_EQ(outcome(cordon + "{key: dedicated, value: db}]"), "db");
  EXPECT_THAT(outcome(cordon + "{key: dedicated, value: ops}]"), HasSubstr("untolerated"));
  EXPECT_THAT(outcome(cordon + "{key: dedicated, operator: Exists, effect: NoExecute}]"),
              HasSubstr("untolerated"));
}

TEST_F(Placement, HonoursSelectorsAndNodeAffinity) {
  add_node("old", "", "disk: hdd, gen: '1'");
  add_node("new", "", "disk: ssd, gen: '5'");
  const auto required = [](const std::string& terms) {
    return "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [" +
           terms + "]}}}, ";
  };
  EXPECT_EQ(outcome("nodeSelector: {disk: ssd}"), "new");
  EXPECT_EQ(outcome(required("{}, {matchExpressions: [{key: gen, operator: Gt, values: ['4']}]}")), "new");
  EXPECT_EQ(outcome(required("{matchFields: [{key: metadata.name, operator: In, values: [new]}]}")), "new");
  EXPECT_EQ(outcome(required("{matchExpressions: [{key: disk, operator: In, values: [hdd]}]}") +
                    "nodeSelector: {disk: ssd}"),
            "0/2 nodes are available: 2 node(s) didn't match Pod's node affinity/selector.");
}

TEST_F(Placement, PreferencesOutweighFreeRoom) {
  add_node("shy", "taints: [{key: a, effect: PreferNoSchedule}]");
  add_node("plain");
  add_node("liked", "", "disk: ssd");
  add_pod("a", "plain", requesting("cpu: 1"));
  add_pod("b", "liked", requesting("cpu: 3"));
  EXPECT_EQ(outcome(""), "plain");
  EXPECT_EQ(outcome(R"(affinity: {nodeAffinity: {preferredDuringSchedulingIgnoredDuringExecution:
      [{weight: 1, preference: {matchExpressions: [{key: disk, operator: Exists}]}}]}})"),
            "liked");
}

TEST_F(Placement, KeepsOutOfTheDomainOfAPodThatRepelsIt) {
  add_node("a1", "", "zone: a");
  add_node("a2", "", "zone: a");
  add_pod("loner", "a1", R"(affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:
      [{topologyKey: zone, labelSelector: {matchLabels: {app: web}}}]}})");
  EXPECT_THAT(outcome(""), HasSubstr("2 node(s) didn't satisfy existing pods anti-affinity rules"));
  EXPECT_EQ(outcome("", "app: db"), "a2");
  snapshot.remove_pod({"shop", "loner"});
  EXPECT_EQ(outcome(""), "a1");
}

TEST_F(Placement, NamesAConstraintThatItCannotHonour) {
  add_node("node");
  const std::string term = ": {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone}]}}";
  for (const auto& [spec, name] : std::map<std::string, std::string>{
           {"affinity: {podAffinity" + term, "podAffinity"},
           {"affinity: {podAntiAffinity" + term, "podAntiAffinity"},
           {"topologySpreadConstraints: [{whenUnsatisfiable: DoNotSchedule}]", "topologySpreadConstraints"},
           {"containers: [{ports: [{containerPort: 80, hostPort: 80}]}]", "hostPort"},
           {"hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]", "hostPort"},
           {"volumes: [{name: v, persistentVolumeClaim: {claimName: data}}]", "persistentVolumeClaim"},
           {"volumes: [{name: v, ephemeral: {}}]", "ephemeral"},
           {"resourceClaims: [{name: gpu}]", "resourceClaims"}}) {
    EXPECT_THAT(outcome(spec), HasSubstr(name));
  }
  EXPECT_EQ(outcome("volumes: [{name: v, emptyDir: {}}], containers: [{ports: [{containerPort: 80}]}]"),
            "node");
}

TEST_F(Placement, PodsCountWhetherTheyComeBeforeTheirNodeOrOutliveIt) {
  add_pod("early", "node", requesting("cpu: 4"));
  add_node("node");
  snapshot.remove_node("node");
  add_node("node");
  EXPECT_THAT(outcome(requesting("cpu: 1")), HasSubstr("1 Insufficient cpu"));
}

}  // namespace
}  // namespace headroom::test
