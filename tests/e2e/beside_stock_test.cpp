#include <csignal>

#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/objects.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class BesideStock : public EndToEnd {
 protected:
  void apply_web() {
    set_load("web", "cpu", 1);
    apply(workload("Deployment", "web", 2) + hpa("web", "metrics: [" + cpu_metric(50) + "]"));
  }

  bool written_by(const std::string& manager, const Json& found) {
    return std::ranges::any_of(found["metadata"]["managedFields"],
                               [&](const Json& entry) { return entry["manager"] == manager; });
  }

  std::string adopt(const std::string& name) {
    const CommandOutcome outcome = must(
        Process::run({{built_program("headroom"), "adopt", name, "--kubeconfig", admin_kubeconfig()}}, 1min));
    EXPECT_EQ(outcome.exit_code, 0) << outcome.errors;
    return outcome.output;
  }
};

TEST_F(BesideStock, ObservesItsHpasAndTakesThemOverOnlyWhenToldAndItIsGone) {
  std::optional<Process> stock = start_stock_hpa_controller();
  apply_web();
  expect_condition(kube::kHpas, "web", "AbleToScale", "True");
  std::optional<Headroom> headroom = start_quick_headroom();
  expect_event("web", "ObservedByHeadroom: Headroom only observes: kube-controller-manager");
  set_load("web", "cpu", 2);
  expect_running("web", 4);

  stock.reset();
  set_load("web", "cpu", 3);
  expect_log(*headroom, "Headroom would differ");
  EXPECT_EQ(replicas("web"), 4);
  EXPECT_FALSE(written_by("headroom", object(kube::kHpas, "web")));

  headroom->process.signal(SIGTERM);
  EXPECT_EQ(headroom->process.wait(1min), 0);
  headroom = start_quick_headroom({"--stock-hpas=manage"});
  expect_running("web", 6);
}

TEST_F(BesideStock, ADryRunWritesNothingAtAll) {
  install_custom_kinds();
  apply(workload("Deployment", "web", 1) + hpa("web", "minReplicas: 3") + workload("Deployment", "api", 1) +
        hpa("api", "minReplicas: 3", kube::kAutoscalers));
  const Headroom headroom = start_quick_headroom({"--dry-run"});
  expect_log(headroom, "Headroom would differ");
  let_sync(headroom, 4);
  EXPECT_THAT(ask(headroom, "/metrics").body,
              testing::AllOf(HasSubstr("headroom_leader 0"), Not(HasSubstr("PATCH"))));
  EXPECT_THAT(kubectl({"get", "leases", "--namespace=kube-system", "-o=name"}), Not(HasSubstr("headroom")));
}

TEST_F(BesideStock, StandsDownWhenItAppears) {
  apply_web();
  const Headroom headroom = start_quick_headroom({"--stock-hpas=manage", "--hpa-tolerance=0.9"});
  expect_condition(kube::kHpas, "web", "ScalingActive", "True");
  const Process stock = start_stock_hpa_controller();
  set_load("web", "cpu", 1.5);
  expect_running("web", 3);
  expect_event("web", "ObservedByHeadroom");
  EXPECT_THAT(headroom.log(), Not(HasSubstr("rescaled")));
}

TEST_F(BesideStock, AdoptMovesToAnAutoscalerAndBack) {
  const Process stock = start_stock_hpa_controller();
  install_custom_kinds();
  apply_web();
  expect_condition(kube::kHpas, "web", "AbleToScale", "True");
  const Json original = object(kube::kHpas, "web")["spec"];
  const Headroom headroom = start_quick_headroom();
  apply(adopt("web"));
  expect_condition(kube::kAutoscalers, "web", "AbleToScale", "False TargetHasHPA");

  kubectl({"delete", "hpa", "web"});
  set_load("web", "cpu", 2);
  expect_running("web", 4);
  expect_log(headroom, "rescaled namespace=default object=autoscaler/web");

  apply(adopt("autoscaler/web"));
  expect_condition(kube::kAutoscalers, "web", "AbleToScale", "False TargetHasHPA");
  EXPECT_EQ(object(kube::kHpas, "web")["spec"], original);
}

// An Autoscaler that observes an HPA's target sees just what the stock controller sees.
TEST_F(BesideStock, ReportsTheSameStatusWordForWord) {
  const std::string object_metric =
      R"({type: Object, object: {metric: {name: rps}, target: {type: Value, value: 1k},
      describedObject: {apiVersion: v1, kind: Service, name: front}}})";
  const std::map<std::string, std::string> specs{
      {"steady", "metrics: [" + cpu_metric(50) + "]"},
      {"at-max", "maxReplicas: 2, metrics: [" + cpu_metric(10) + "]"},
      {"at-min", "minReplicas: 2, metrics: [" + cpu_metric(500) + "]"},
      {"held", "behavior: {scaleDown: {stabilizationWindowSeconds: 3600}}, metrics: [" + cpu_metric(50) +
                   ", " + object_metric + "]"},
      {"disabled", "behavior: {scaleUp: {selectPolicy: Disabled}}, metrics: [" + cpu_metric(10) + "]"},
      {"container", R"(metrics: [{type: ContainerResource, containerResource: {name: memory, container: main,
                                  target: {type: AverageValue, averageValue: 512Mi}}}])"},
      {"container-share",
       R"(metrics: [{type: ContainerResource, containerResource: {name: memory, container: main,
                                        target: {type: Utilization, averageUtilization: 50}}}])"},
      {"pods",
       "metrics: [{type: Pods, pods: {metric: {name: tasks}, target: {type: AverageValue, averageValue: "
       "10}}}]"},
      {"object", "metrics: [" + object_metric + "]"},
      {"external", "metrics: [" + external_metric("queue", "AverageValue", "1500m") + "]"},
      {"one-fails", "metrics: [" + external_metric("absent", "Value", "1") + ", " + cpu_metric(50) + "]"},
      {"no-target", "scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: none}"}};
  install_custom_kinds();
  set_value("services/front/rps", "950");
  set_value("queue", "3001m");
  std::string workloads;
  std::string autoscalers;
  for (const auto& [name, spec] : specs) {
    set_load(name, "cpu", 1);
    set_load(name, "memory", name == "container" ? 1000.0 * 1024 * 1024 : 1002e6);
    set_load(name, "tasks", 19.5);
    workloads += workload("Deployment", name, 2);
    autoscalers += hpa(name, spec) + hpa(name, spec, kube::kAutoscalers);
  }
  apply(workloads);
  const Headroom headroom = start_quick_headroom({"--stock-hpas=observe"});
  for (const auto& [name, spec] : specs) expect_running(name, 2);
  apply(autoscalers);
  const Process stock = start_stock_hpa_controller();

  const auto comparable = [](const Json& found) {
    const Json& status = found.at("status");
    Json metrics = status.value("currentMetrics", Json());
    return Json{status.value("currentReplicas", 0), status.at("desiredReplicas"),
                metrics.empty() ? Json() : metrics, condition(found, "ScalingActive"),
                condition(found, "ScalingLimited")};
  };
  for (const auto& entry : specs) {
    wait_until(entry.first + " is reported alike", [&] {
      const Json theirs = comparable(object(kube::kHpas, entry.first));
      const Json ours = comparable(object(kube::kAutoscalers, entry.first));
      if (theirs != ours) throw std::runtime_error(theirs.dump() + " is not " + ours.dump());
      return true;
    });
  }
  EXPECT_THAT(headroom.log(), Not(HasSubstr("would differ")));
}

}  // namespace
}  // namespace headroom::test
