#include "kube/objects/storage.h"
#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/objects.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class Scheduling : public EndToEnd {
 protected:
  // Its pods request four cores, so each of the two nodes holds eight.
  static std::string deployment(const std::string& name, int replicas, const std::string& spec) {
    return fmt::format(R"(---
{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {0}}}, spec: {{replicas: {1}, selector: {{matchLabels: {{app: {0}}}}},
 template: {{metadata: {{labels: {{app: {0}}}}}, spec: {{schedulerName: headroom, {2},
            containers: [{{name: main, image: app, resources: {{requests: {{cpu: 4}}}}}}]}}}}}}}}
)",
                       name, replicas, spec);
  }

  static std::string pod(const std::string& name, const std::string& spec,
                         const std::string& scheduler = "headroom") {
    return fmt::format(
        "---\n{{apiVersion: v1, kind: Pod, metadata: {{name: {0}, labels: {{app: {0}}}}}, "
        "spec: {{schedulerName: {1}, containers: [{{name: main, image: app}}], {2}}}}}\n",
        name, scheduler, spec);
  }

  int running(const std::string& app) {
    return static_cast<int>(get(kube::kPods.path({"default"}) +
                                "?fieldSelector=status.phase%3DRunning&labelSelector=app%3D" + app)["items"]
                                .size());
  }

  std::vector<std::string> preempted_apps() {
    std::vector<std::string> apps;
    const Json events = get(kube::kEvents.path({"default"}) + "?fieldSelector=reason%3DPreempted");
    for (const Json& event : events["items"])
      apps.emplace_back(split(event["involvedObject"]["name"].get<std::string>(), '-').front());
    return apps;
  }

  std::string ask_headroom(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), built_program("headroom"));
    arguments.push_back("--kubeconfig=" + admin_kubeconfig());
    const CommandOutcome outcome = must(Process::run({std::move(arguments)}, 1min));
    return outcome.output + outcome.errors;
  }

  std::string node_of(const std::string& name) {
    return object(kube::kPods, name)["spec"].value("nodeName", "");
  }
};

TEST_F(Scheduling, AnHpasNewPodsPreemptJustEnoughOnAFullCluster) {
  for (const auto& [name, value] : {std::pair("low", 100), std::pair("medium", 500), std::pair("high", 1000)})
    post("/apis/scheduling.k8s.io/v1/priorityclasses", {{"metadata", {{"name", name}}}, {"value", value}});
  // A sync that sees only some of the new pods may ask for 19 replicas, which is within the usual 10% of 20.
  const Headroom headroom = start_quick_headroom({"--hpa-tolerance=0.02"});
  set_load("web", "cpu", 4);
  apply(deployment("low", 4, "priorityClassName: low") +
        deployment("medium", 10, "priorityClassName: medium") +
        deployment("web", 2, "priorityClassName: high"));
  wait_until("the cluster is full",
             [&] { return running("low") == 4 && running("medium") == 10 && running("web") == 2; });
  apply(hpa("web", "minReplicas: 2, metrics: [" + cpu_metric(50) + "]"));
  EXPECT_THAT(ask_headroom({"fit", "deployment/web"}),
              HasSubstr("0 more replicas of default/web fit, at 4 cpu each."));
  EXPECT_THAT(ask_headroom({"explain", "deployment/web", "--next-replica"}),
              HasSubstr("It can preempt default/low-"));

  set_load("web", "cpu", 10);
  expect_running("web", 5);
  wait_until("three were preempted", [&] { return preempted_apps().size() >= 3; });
  EXPECT_THAT(preempted_apps(), testing::ElementsAre("low", "low", "low"));
  EXPECT_EQ(running("medium"), 10);

  set_load("web", "cpu", 14);
  expect_running("web", 7);
  wait_until("five were preempted", [&] { return preempted_apps().size() >= 5; });
  EXPECT_THAT(preempted_apps(), testing::UnorderedElementsAre("low", "low", "low", "low", "medium"));
  EXPECT_EQ(running("medium"), 9);

  set_load("web", "cpu", 40);
  expect_condition(kube::kHpas, "web", "ReplicasFit",
                   "False InsufficientRoom: 0 of 4 new replicas fit; the rest lack cpu");
  wait_until("it has every core", [&] { return running("web") == 16; });
  EXPECT_THAT(ask_headroom({"simulate", "--drain=node-a"}), HasSubstr("Pods that move: 0, stay pending: 8"));
  add_node("node-c", "16");
  expect_running("web", 20);
  expect_condition(kube::kHpas, "web", "ReplicasFit", "True AllPlaced");
  EXPECT_THAT(headroom.log(), Not(HasSubstr("cannot")));
}

TEST_F(Scheduling, BindsVolumesAndServesEachProfileOfItsConfiguration) {
  const Process volume_controller = start_controllers("persistentvolume-binder");
  const std::string config = files().write("scheduler.yaml", R"(
apiVersion: kubescheduler.config.k8s.io/v1beta2
kind: KubeSchedulerConfiguration
profiles:
- schedulerName: headroom
- schedulerName: only-b
  pluginConfig:
  - name: NodeAffinity
    args: {addedAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms: [
      {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [node-b]}]}]}}})");
  const Headroom headroom = start_quick_headroom({"--scheduler-config=" + config});
  const auto volume = [](const std::string& name, const std::string& size, const std::string& spec) {
    return fmt::format(R"(---
{{apiVersion: v1, kind: PersistentVolume, metadata: {{name: {}}}, spec: {{accessModes: [ReadWriteOnce], capacity: {{storage: {}}},
 local: {{path: /mnt}}, nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [
   {{key: kubernetes.io/hostname, operator: In, values: [node-b]}}]}}]}}}}, {}}}}}
)",
                       name, size, spec);
  };
  const auto user_of = [](const std::string& storage_class) {
    return fmt::format(
               "---\n{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {0}}}, spec: "
               "{{storageClassName: {0}, "
               "accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 5Gi}}}}}}}}\n",
               storage_class) +
           pod(storage_class,
               fmt::format("volumes: [{{name: data, persistentVolumeClaim: {{claimName: {}}}}}]",
                           storage_class));
  };
  apply(user_of("local") + user_of("cloud") +
        pod("gated", "schedulingGates: [{name: example.com/wait}]", "only-b") + R"(---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: local}, provisioner: kubernetes.io/no-provisioner,
 volumeBindingMode: WaitForFirstConsumer}
---
{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: cloud}, provisioner: disk.example.com,
 volumeBindingMode: WaitForFirstConsumer, allowedTopologies: [{matchLabelExpressions: [{key: kubernetes.io/hostname, values: [node-b]}]}]}
)" + volume("small", "1Gi", "storageClassName: local"));
  expect_condition(kube::kPods, "local", "PodScheduled",
                   "False Unschedulable: 0/2 nodes are available: 2 node(s) didn't find available persistent "
                   "volumes to bind.");
  EXPECT_THAT(ask_headroom({"explain", "pod/local"}),
              AllOf(HasSubstr("fits nowhere"), HasSubstr("VolumeBinding")));
  apply(volume("large", "10Gi", "storageClassName: local"));
  expect_event("local", "Scheduled: Successfully assigned default/local to node-b");
  EXPECT_EQ(object(kube::kVolumeClaims, "local")["spec"]["volumeName"], "large");

  wait_until("the provisioner is asked", [&] {
    return object(kube::kVolumeClaims, "cloud")["metadata"]["annotations"][kube::kSelectedNodeAnnotation] ==
           "node-b";
  });
  EXPECT_EQ(node_of("cloud"), "");
  const std::string claim_uid = object(kube::kVolumeClaims, "cloud")["metadata"]["uid"];
  apply(
      volume("made", "5Gi",
             "storageClassName: cloud, claimRef: {namespace: default, name: cloud, uid: " + claim_uid + "}"));
  expect_running("cloud", 1);

  EXPECT_EQ(node_of("gated"), "");
  patch(kube::kPods.path({"default", "gated"}), {{"spec", {{"schedulingGates", nullptr}}}});
  expect_event("gated", "Scheduled: Successfully assigned default/gated to node-b");
}

}  // namespace
}  // namespace headroom::test
