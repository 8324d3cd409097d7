#include <csignal>

#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/policy.h"
#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/real_prometheus.h"
#include "tests/support/units.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using kube::kVerticalAutoscalers;
using testing::ContainsRegex;
using testing::HasSubstr;

constexpr const char* kCheckpointKind = R"(
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: verticalpodautoscalercheckpoints.autoscaling.k8s.io
  annotations: {api-approved.kubernetes.io: unapproved}
spec:
  group: autoscaling.k8s.io
  scope: Namespaced
  names: {kind: VerticalPodAutoscalerCheckpoint, plural: verticalpodautoscalercheckpoints}
  versions:
  - {name: v1, served: true, storage: true,
     schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}})";

class Sizing : public EndToEnd {
 protected:
  Headroom start_with_webhook(const std::string& flag = "--log-level=info") {
    register_with_api_server("webhook.yaml");
    return start_headroom({"--components=vpa,scheduler", "--leader-elect=false", "--vpa-period=500ms", flag,
                           fmt::format("--https-address=127.0.0.1:{}", https_port())});
  }

  void deploy(int replicas) {
    apply(fmt::format(R"(
apiVersion: apps/v1
kind: Deployment
metadata: {{name: web}}
spec:
  replicas: {}
  selector: {{matchLabels: {{app: web}}}}
  template:
    metadata: {{labels: {{app: web}}}}
    spec:
      schedulerName: headroom
      initContainers: [{{name: proxy, image: proxy, restartPolicy: Always, resources: {{requests: {{cpu: 100m}}}}}}]
      containers:
      - {{name: main, image: app, resources: {{requests: {{cpu: 1, memory: 1Gi}}, limits: {{cpu: 2, memory: 2Gi}}}}}})",
                      replicas));
  }

  void apply_vpa(const std::string& mode, const std::string& policies) {
    apply(fmt::format(R"(
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {{name: web}}
spec:
  targetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}
  updatePolicy: {{updateMode: {}}}
  resourcePolicy: {{containerPolicies: [{}]}})",
                      mode, policies));
  }

  // Whatever the usage is.
  void pin_cpu(const std::string& mode, const std::string& cpu) {
    const auto pin = [](const std::string& container, const std::string& amount) {
      return fmt::format(
          "{{containerName: {0}, controlledResources: [cpu], minAllowed: {{cpu: {1}}}, maxAllowed: {{cpu: "
          "{1}}}}},",
          container, amount);
    };
    apply_vpa(mode, pin("main", cpu) + pin("proxy", "50m"));
  }

  Json pods() { return pods_of("web"); }
  Json advice() {
    return object(kVerticalAutoscalers, "web")
        .at("status")
        .at("recommendation")
        .at("containerRecommendations");
  }

  // A pod of the Deployment as the API server would store it.
  Json admitted_pod() {
    Json pod = object(kube::kDeployments, "web")["spec"]["template"];
    pod["metadata"]["name"] = "probe";
    pod["metadata"]["ownerReferences"] = pods().at(0)["metadata"]["ownerReferences"];
    return post(kube::kPods.path({"default"}) + "?dryRun=All", pod);
  }

  void expect_granted(const std::string& cpu) {
    wait_until("each pod runs with " + cpu, [&] {
      const Json all = pods();
      return all.size() == 2 && std::ranges::all_of(all, [&](const Json& pod) {
               return pod.at("/status/containerStatuses/0/resources/requests/cpu"_json_pointer) == cpu;
             });
    });
  }

  void expect_pods(const std::string& text) {
    expect_condition(kVerticalAutoscalers, "web", "PodsUpToDate", text);
  }

  static void let_read(const Headroom& headroom, int count) {
    let_count(headroom, R"(headroom_vpa_readings_total{outcome="read"})", count);
  }
};

double amount(const Json& quantity) {
  return must(kube::Quantity::parse(quantity.get<std::string>())).approximate();
}

TEST_F(Sizing, RecommendsSizesNewPodsFailsOpenAndKeepsItsAdviceThroughAKill) {
  install_custom_kinds();
  apply(kCheckpointKind);
  const Time now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  // Eight days of half a core and of about 500Mi.
  wait_until("checkpoints are served", [&] {
    apply(fmt::format(R"(
apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscalerCheckpoint
metadata: {{name: web-main}}
spec: {{vpaObjectName: web, containerName: main}}
status:
  version: v3
  firstSampleStart: '{0}'
  lastSampleStart: '{1}'
  totalSamplesCount: 23040
  cpuHistogram: {{referenceTimestamp: '{1}', totalWeight: 400, bucketWeights: {{'25': 10000}}}}
  memoryHistogram: {{referenceTimestamp: '{1}', totalWeight: 4, bucketWeights: {{'26': 10000}}}})",
                      format_time(now - (8 * 24h)), format_time(now - 2h)));
    return true;
  });
  Headroom headroom = start_with_webhook();
  deploy(2);
  expect_running("web", 2);
  set_load("web", "cpu", 1);
  set_load("web", "memory", 2 * 500 * kMi);
  apply_vpa(
      "Initial",
      "{containerName: main, minAllowed: {cpu: 100m, memory: 128Mi}, maxAllowed: {cpu: 2, memory: 4Gi}}");
  expect_condition(kVerticalAutoscalers, "web", "RecommendationProvided", "True");
  EXPECT_THAT(kubectl({"get", "vpa"}),
              ContainsRegex("web +Initial +[5-9][0-9][0-9]m +[5-9][0-9][0-9]Mi +True"));
  EXPECT_EQ(advice().at(1)["containerName"], "proxy");
  EXPECT_THAT(condition(object(kVerticalAutoscalers, "web"), "RecommendationProvided"),
              ContainsRegex("main cpu \\(confidence 0\\.[5-9]"));

  // A peak that is over by the time of the kill.
  set_load("web", "memory", 2 * 1500 * kMi);
  wait_until("the peak counts", [&] { return amount(advice()[0]["target"]["memory"]) > 950 * kMi; });
  set_load("web", "memory", 2 * 500 * kMi);
  let_read(headroom, 6);
  const Json before = advice();

  wait_until("the webhook is called", [&] { return admitted_pod()["metadata"].contains("annotations"); });
  kubectl({"scale", "deployment/web", "--replicas=3"});
  expect_running("web", 3);
  const Json all = pods();
  const auto sized =
      std::ranges::find_if(all, [](const Json& pod) { return pod["metadata"].contains("annotations"); });
  ASSERT_NE(sized, all.end());
  const Json& resources = (*sized)["spec"]["containers"][0]["resources"];
  EXPECT_EQ(resources["requests"], before[0]["target"]);
  EXPECT_DOUBLE_EQ(amount(resources["limits"]["cpu"]), 2 * amount(resources["requests"]["cpu"]));
  EXPECT_GE(amount(resources["limits"]["memory"]), 1500 * kMi);
  EXPECT_EQ((*sized)["spec"]["initContainers"][0]["resources"]["requests"], before[1]["target"]);

  apply(
      "---\n{apiVersion: v1, kind: LimitRange, metadata: {name: range}, spec: {limits: [{type: Container, "
      "max: "
      "{memory: 2Gi}, "
      "defaultRequest: {memory: 16Mi}, default: {memory: 16Mi}}]}}");
  wait_until("the API server accepts a pod that the LimitRange curbs", [&] {
    const Json pod = admitted_pod();
    return pod["metadata"].contains("annotations") &&
           pod["spec"]["containers"][0]["resources"]["limits"]["memory"] == "2Gi";
  });
  kubectl({"delete", "limitrange/range", "verticalpodautoscalercheckpoint/web-main"});

  headroom.process.signal(SIGKILL);
  ASSERT_TRUE(headroom.process.wait(30s));
  kubectl({"scale", "deployment/web", "--replicas=4"});
  wait_until("a pod is admitted as it was written", [&] {
    return std::ranges::count_if(
               pods(), [](const Json& pod) { return !pod["metadata"].contains("annotations"); }) == 3;
  });

  // With the status gone too, the advice can only come from the stored history.
  patch(kVerticalAutoscalers.path({"default", "web"}, "status"), {{"status", nullptr}});
  const Headroom successor = start_with_webhook();
  expect_condition(kVerticalAutoscalers, "web", "RecommendationProvided", "True");
  EXPECT_EQ(advice()[0]["target"], before[0]["target"]);

  const std::string victim = all[0]["metadata"]["name"];
  kubectl({"label", "pod", victim, fmt::format("{}=main", Kubelets::kOomKillLabel)});
  expect_condition(kVerticalAutoscalers, "web", "RecommendationProvided", "after an OOM kill");
}

TEST_F(Sizing, ResizesInPlaceAndEvictsOnlyWhatCannotBeAndOnlyWithinTheBudget) {
  const Process budgets = start_controllers("disruption");
  const Headroom headroom = start_with_webhook();
  expect_log(headroom, "VerticalPodAutoscaler objects are not available");
  install_custom_kinds();
  add_node("small", "6");
  kubectl({"cordon", "node-a", "node-b"});
  deploy(2);
  apply(
      "---\n{apiVersion: v1, kind: Pod, metadata: {name: filler, labels: {app: filler}}, spec: {nodeName: "
      "small, "
      "containers: [{name: main, image: app, resources: {requests: {cpu: 2}}}]}}");
  expect_running("web", 2);
  expect_running("filler", 1);
  kubectl({"uncordon", "node-a", "node-b"});
  const auto names = [this] { return kubectl({"get", "pods", "-l=app=web", "-o=name"}); };
  const std::string first_pods = names();

  const std::string lease = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
  const Time renewed = std::chrono::floor<Duration>(std::chrono::system_clock::now()) + 1h;
  post(lease, {{"metadata", {{"name", "vpa-admission-controller"}}},
               {"spec", {{"renewTime", format_micro_time(renewed)}}}});
  pin_cpu("InPlace", "1500m");
  expect_pods("False UpstreamUpdater");
  expect_granted("1");
  kubectl({"delete", "lease/vpa-admission-controller", "-n=kube-system"});

  expect_granted("1500m");
  expect_pods("True UpToDate");
  const Json resized = pods()[0];
  EXPECT_EQ(resized["status"]["containerStatuses"][0]["resources"]["limits"]["cpu"], "3");
  EXPECT_EQ(resized["status"]["initContainerStatuses"][0]["resources"]["requests"]["cpu"], "50m");
  expect_event(resized["metadata"]["name"],
               "InPlaceResizedByVPA: main: cpu 1 to 1.5, cpu limit 2 to 3; proxy: cpu 100m to 50m");

  pin_cpu("InPlace", "2500m");
  expect_pods("False ResizeDeferred: node small has no room yet");
  kubectl({"delete", "pod/filler"});
  expect_granted("2500m");

  pin_cpu("InPlace", "8");
  expect_pods("False ResizeInfeasible: node small can never grant");
  expect_granted("2500m");

  apply(
      "---\n{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: web}, "
      "spec: {minAvailable: 2, selector: {matchLabels: {app: web}}}}");
  wait_until("the budget is counted",
             [&] { return object(kube::kDisruptionBudgets, "web")["status"]["currentHealthy"] == 2; });
  wait_until("the webhook is called", [&] { return admitted_pod()["metadata"].contains("annotations"); });
  pin_cpu("InPlaceOrRecreate", "8");
  expect_pods("the PodDisruptionBudget web allows no disruption");
  let_read(headroom, 3);
  EXPECT_EQ(names(), first_pods);

  patch(kube::kDisruptionBudgets.path({"default", "web"}), {{"spec", {{"minAvailable", 1}}}});
  expect_granted("8");
  expect_pods("True UpToDate");
  expect_event("web", "EvictedPod");
  EXPECT_THAT(ask(headroom, "/metrics").body, HasSubstr("headroom_vpa_updates_total{how=\"evicted\"} 2"));
  const std::string log = headroom.log();
  EXPECT_EQ(log.find("VerticalPodAutoscaler objects are not"),
            log.rfind("VerticalPodAutoscaler objects are not"));
}

TEST_F(Sizing, StartsFromPrometheusReadsAnotherMetricAndKeepsWithinAQuota) {
  const Time now = std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now());
  Series cores;
  for (Time time = now - (3 * 24h); time < now; time += 1min) cores.push_back({time, 3});
  const RealPrometheus prometheus(
      {.past = {
           {R"(container_cpu_usage_seconds_total{namespace="default",pod="web-5b6c7d8f9-bbbbb",container="main"})",
            accumulated(cores)}}});
  const Process quotas = start_controllers("resourcequota");
  install_custom_kinds();
  const Headroom headroom = start_with_webhook("--prometheus=" + prometheus.url());
  deploy(2);
  expect_running("web", 2);
  apply("---\n{apiVersion: v1, kind: ResourceQuota, metadata: {name: cpu}, spec: {hard: {requests.cpu: 6}}}");
  wait_until("the quota is counted", [&] {
    return object(kube::kResourceQuotas, "cpu")["status"]["used"]["requests.cpu"] == "2200m";
  });
  set_load("web", "heap", 2 * 700 * kMi);
  apply_vpa("Auto",
            "{containerName: main, controlledResources: [cpu]}, {containerName: proxy, controlledResources: "
            "[memory]}");
  kubectl({"annotate", "vpa/web",
           "headroom.dev/usage-metrics={container: proxy, resource: memory, type: Pods, pods: {metric: "
           "{name: heap}}}"});

  // A third of the quota, less the sidecar's 100m.
  expect_granted("1900m");
  expect_condition(kVerticalAutoscalers, "web", "RecommendationLimited", "True ResourceQuota");
  wait_until("the sidecar is sized for its heap", [&] {
    return amount(pods()[0]["spec"]["initContainers"][0]["resources"]["requests"]["memory"]) > 700 * kMi;
  });
  wait_until("the quota is counted again",
             [&] { return object(kube::kResourceQuotas, "cpu")["status"]["used"]["requests.cpu"] == "4"; });
  kubectl({"scale", "deployment/web", "--replicas=3"});
  expect_running("web", 3);
}

}  // namespace
}  // namespace headroom::test
