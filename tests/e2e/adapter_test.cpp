#include "tests/e2e/fixture.h"
#include "tests/support/must.h"
#include "tests/support/real_prometheus.h"
#include "tests/support/waiting.h"

namespace headroom::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr double kGiB = 1024.0 * 1024 * 1024;
const std::string kCustom = "/apis/custom.metrics.k8s.io/v1beta2/namespaces/default/";
const std::string kExternal = "/apis/external.metrics.k8s.io/v1beta1/namespaces/default/";

class Adapter : public EndToEnd {
 protected:
  RealPrometheus start_prometheus(std::vector<RealPrometheus::Past> past = {}) const {
    return RealPrometheus(
        {.past = std::move(past), .targets = {fmt::format("127.0.0.1:{}", exporter_port())}});
  }

  // The body, or the failure.
  std::string raw(const std::string& path) {
    try {
      return to_text(get(path));
    } catch (const std::exception& error) {
      return error.what();
    }
  }

  void await_text(const std::function<std::string()>& read, const testing::Matcher<std::string>& matcher) {
    wait_until("the text " + testing::DescribeMatcher<std::string>(matcher), [&] {
      const std::string text = read();
      if (!testing::Value(text, matcher)) throw std::runtime_error(text);
      return true;
    });
  }

  static std::string scaled(const std::string& name, int most, const std::string& metrics) {
    return workload("Deployment", name, 2) +
           hpa(name, fmt::format("minReplicas: 2, maxReplicas: {}, metrics: [{}]", most, metrics));
  }

  void expect_raw(const std::string& path, const testing::Matcher<std::string>& matcher) {
    await_text([&] { return raw(path); }, matcher);
  }

  void expect_kubectl(const std::vector<std::string>& arguments,
                      const testing::Matcher<std::string>& matcher) {
    await_text([&] { return kubectl(arguments); }, matcher);
  }

  // The reading that the stock controller acts on lags its own changes, so the maximum is what pins the
  // count.
  void expect_scaled_to(const std::string& name, int count, const std::string& cause) {
    wait_until(fmt::format("{} has {} replicas", name, count), [&] { return replicas(name) == count; });
    expect_event(name, fmt::format("New size: {}; reason: {}", count, cause));
  }

  Process start_eager_stock_controller() {
    return start_controllers("horizontalpodautoscaling",
                             {"--horizontal-pod-autoscaler-sync-period=1s",
                              "--horizontal-pod-autoscaler-cpu-initialization-period=0s"});
  }
};

std::string of_pods(const std::string& name, int average) {
  return fmt::format(
      "{{type: Pods, pods: {{metric: {{name: {}}}, target: {{type: AverageValue, averageValue: {}}}}}}}",
      name, average);
}

std::string external(const std::string& metric, const std::string& target) {
  return fmt::format("{{type: External, external: {{metric: {{{}}}, target: {{{}}}}}}}", metric, target);
}

std::string utilization(const std::string& name, int percent) {
  return fmt::format(
      "{{type: Resource, resource: {{name: {}, target: {{type: Utilization, averageUtilization: {}}}}}}}",
      name, percent);
}

TEST_F(Adapter, TheStockControllerScalesOnEveryKindOfMetricThroughIt) {
  RealPrometheus prometheus = start_prometheus();
  set_value("s0-queue", "70");
  set_further_lines(R"(tasks_per_second{namespace="default"} 50
tasks_per_second{namespace="other"} 9000
requests_per_second{namespace="default",ingress="api"} 2000)");
  for (const auto& [app, metric, total] : {std::tuple{"executor", "cpu", 2.6},
                                           {"executor", "memory", kGiB},
                                           {"worker", "queue_length", 48},
                                           {"api", "active_tasks", 10},
                                           {"predictive", "cpu", 2.3}}) {
    set_load(app, metric, total);
  }
  const std::string ingress =
      R"({type: Object, object: {metric: {name: requests_per_second}, target: {type: Value, value: 1000},
      describedObject: {apiVersion: networking.k8s.io/v1, kind: Ingress, name: api}}})";
  apply(scaled("executor", 4, utilization("cpu", 70) + "," + utilization("memory", 80)) +
        scaled("worker", 40,
               of_pods("queue_length", 10) + "," +
                   external("name: tasks_per_second", "type: Value, value: 100")) +
        scaled("api", 4, utilization("cpu", 75) + "," + of_pods("active_tasks", 50) + "," + ingress) +
        scaled("predictive", 3, external("name: predicted_load", "type: Value, value: 80")) +
        scaled("forwarded", 40, external("name: s0-queue", "type: AverageValue, averageValue: 10")));
  const Headroom headroom =
      start_adapter({"--stock-hpas=observe", "--hpa-sync-period=500ms", "--prometheus=" + prometheus.url(),
                     fmt::format("--forward-metrics=https://127.0.0.1:{}", stand_in_adapter_port())});

  expect_kubectl({"top", "pods", "-l", "app=executor"},
                 AllOf(ContainsRegex("executor-.* 130[01]m +512Mi"), Not(HasSubstr("worker"))));
  expect_kubectl({"top", "nodes"}, ContainsRegex("node-a +[0-9]+m +[0-9]+% +[0-9]+Mi.*\nnode-b"));
  expect_kubectl({"get", "podmetrics", "-A"},
                 ContainsRegex("NAMESPACE +NAME +CPU +MEMORY +WINDOW\ndefault +api-"));
  EXPECT_THAT(kubectl({"get", "nodemetrics", "--field-selector=metadata.name=node-b", "-o=name"}),
              AllOf(HasSubstr("node-b"), Not(HasSubstr("node-a"))));
  expect_raw(
      "/apis/custom.metrics.k8s.io/v1beta1/namespaces/default/pods/*/queue_length?labelSelector=app%3Dworker",
      AllOf(HasSubstr(R"("metricName":"queue_length")"), HasSubstr(R"("value":"24")")));
  expect_raw(
      "/apis/external.metrics.k8s.io/v1beta1",
      AllOf(HasSubstr("tasks_per_second"), HasSubstr("predicted_load"), HasSubstr(R"("name":"load")")));
  EXPECT_THAT(raw(kExternal + "tasks_per_second?labelSelector=namespace%3Dother"),
              HasSubstr("no current value"));

  const Process stock = start_eager_stock_controller();
  expect_scaled_to("executor", 4, "cpu resource");
  expect_scaled_to("api", 4, "Ingress metric requests_per_second");
  expect_scaled_to("predictive", 3, "external metric predicted_load");
  expect_scaled_to("forwarded", 7, "external metric s0-queue");
  wait_until("worker has grown", [&] { return replicas("worker") >= 5; });
  expect_event("worker", "pods metric queue_length above target");

  // A dead source fails its own metrics and nothing else. A namespace can be deleted only while discovery
  // works.
  prometheus.stop();
  expect_raw(kExternal + "tasks_per_second", HasSubstr("Prometheus: cannot reach"));
  EXPECT_THAT(raw(kExternal + "s0-queue"), HasSubstr(R"("value":"70")"));
  expect_raw("/apis/custom.metrics.k8s.io/v1beta2", HasSubstr("pods/queue_length"));
  EXPECT_TRUE(ask(headroom, "/readyz").succeeded());
  kubectl({"create", "namespace", "brief"});
  kubectl({"delete", "namespace", "brief", "--timeout=90s"});
}

TEST_F(Adapter, FollowsARuleFileAndKeepsItThroughABadEdit) {
  const std::string rules = R"(
rules:
- seriesQuery: '{__name__=~"^served.*",namespace!=""}'
  seriesFilters: [{isNot: _hidden_}]
  resources: {template: <<.Resource>>, overrides: {deploy: {group: apps, resource: deployment}}}
  name: {matches: "^(.*)_total$", as: "${1}_per_second"}
  metricsQuery: round(sum(rate(<<.Series>>{<<.LabelMatchers>>}[3s])) by (<<.GroupBy>>))
- seriesQuery: backlog
  resources: {template: <<.Resource>>, overrides: {deploy: {group: apps, resource: deployment}}}
  metricsQuery: max(<<.Series>>{<<.LabelMatchers>>}) by (<<.GroupBy>>)
resourceRules:
  window: 3m
  cpu: {containerQuery: &cpu 'sum(cores{<<.LabelMatchers>>}) by (<<.GroupBy>>)', nodeQuery: *cpu, containerLabel: job,
        resources: {template: <<.Resource>>}}
  memory: {containerQuery: &bytes 'sum(bytes{<<.LabelMatchers>>}) by (<<.GroupBy>>)', nodeQuery: *bytes,
           containerLabel: job, resources: {template: <<.Resource>>}}
)";
  const std::string external_rule = R"(
externalRules:
- {seriesQuery: Cloud_queue, resources: {namespaced: false}, metricsQuery: '<<.Series>>{<<.LabelMatchers>>}'}
)";
  RealPrometheus prometheus = start_prometheus();
  apply(workload("Deployment", "web", 2));
  for (const auto& [metric, total] :
       {std::pair{"served_total", 40.0}, {"served_hidden_total", 1}, {"cores", 3}, {"bytes", kGiB}})
    set_load("web", metric, total);
  set_further_lines(R"(backlog{namespace="default",deploy="web"} 7
Cloud_queue{queue="a"} 30
Cloud_queue{queue="b"} NaN
Cloud_queue{queue="c"} +Inf
cores{node="node-a"} 5
bytes{node="node-a"} 1048576)");
  const Headroom headroom = start_adapter(
      {"--prometheus=" + prometheus.url(), "--prometheus-rules=" + files().write("rules.yaml", rules)});

  expect_raw(kCustom + "pods/*/served_per_second", ContainsRegex(R"("value":"20".*"value":"20")"));
  expect_raw(kCustom + "metrics/served_per_second",
             AllOf(HasSubstr(R"("kind":"Namespace")"), HasSubstr(R"("value":"40")")));
  expect_raw(kCustom + "deployments.apps/*/backlog",
             AllOf(HasSubstr(R"("name":"web")"), HasSubstr(R"("value":"7")")));
  expect_raw(
      "/apis/custom.metrics.k8s.io/v1beta2",
      AllOf(HasSubstr("deployments.apps/backlog"), Not(HasSubstr("hidden")), Not(HasSubstr("pods/backlog"))));
  expect_kubectl({"top", "pods"}, ContainsRegex("web-.* 1500m +512Mi"));
  expect_kubectl({"top", "node", "node-a"}, ContainsRegex("5000m .* 1Mi"));

  files().write("rules.yaml", rules + external_rule);
  expect_raw(kExternal + "cloud_queue", AllOf(HasSubstr(R"("value":"30")"), Not(HasSubstr(R"("queue":"b")")),
                                              Not(HasSubstr(R"("queue":"c")"))));
  files().write("rules.yaml", "rules: [{seriesQuery: up, metricsQuery: '<<printf 1>>'}]");
  expect_log(headroom, "rules[0].metricsQuery");
  EXPECT_THAT(headroom.log(), HasSubstr("printf"));
  files().write("rules.yaml", "rules: [{seriesQuery: 'up{', metricsQuery: up}]");
  expect_log(headroom, "cannot list Prometheus's series");
  EXPECT_THAT(raw(kExternal + "cloud_queue?labelSelector=queue+in+(a,b)"), HasSubstr(R"("value":"30")"));
}

TEST_F(Adapter, HeadroomsOwnControllerReadsKubeletsAndPodsWithNoApiInBetween) {
  kubectl({"delete", "apiservice", "v1beta1.metrics.k8s.io", "v1beta2.custom.metrics.k8s.io"});
  set_value("outside", "30");
  set_load("web", "cpu", 2.9);
  set_load("worker", "jobs_total", 38);
  apply(scaled("web", 3, utilization("cpu", 100)) + scaled("worker", 4, of_pods("jobs_per_second", 10)) +
        scaled("other", 9, external("name: outside", "type: AverageValue, averageValue: 10")));
  const Json annotations{{"prometheus.io/scrape", "true"},
                         {"prometheus.io/port", std::to_string(exporter_port())},
                         {"prometheus.io/path", "/app/worker"}};
  patch(kube::kDeployments.path({"default", "worker"}),
        {{"spec", {{"template", {{"metadata", {{"annotations", annotations}}}}}}}});
  const Headroom headroom =
      start_quick_headroom({"--components=metrics-adapter,hpa,scheduler", "--metric-resolution=500ms"});
  expect_running("web", 3);
  expect_running("worker", 4);
  expect_running("other", 3);
}

// Two cores, and ten from an hour that begins five minutes after the test.
RealPrometheus::Past rush_hours(const std::string& pod, Time now) {
  Series rate;
  for (Time time = now - 9 * 24h; time <= now; time += 1min)
    rate.push_back({time, (time - now + 10 * 24h - 5min) % 24h < 1h ? 10.0 : 2.0});
  return {fmt::format(R"(container_cpu_usage_seconds_total{{namespace="default",pod="{}",container="main"}})",
                      pod),
          accumulated(rate)};
}

TEST_F(Adapter, HistoryComesThroughTheApiServersProxyAndTheStockControllerScalesAhead) {
  const Time now = std::chrono::floor<std::chrono::minutes>(std::chrono::system_clock::now());
  const RealPrometheus prometheus = start_prometheus(
      {rush_hours("web-7d9c5b6f48-x2v4q", now), rush_hours("web-api-7d9c5b6f48-x2v4q", now)});
  // An endpoint may not be on loopback. So this one is never dialled: Prometheus poses as the proxy that
  // leads there.
  kill_api_server();
  start_api_server({{"HTTP_PROXY", prometheus.url()}, {"NO_PROXY", "localhost"}});
  apply(R"(---
{apiVersion: v1, kind: Pod, metadata: {name: store}, spec: {containers: [{name: main, image: store}]}}
---
{apiVersion: v1, kind: Service, metadata: {name: store}, spec: {ports: [{name: web, port: 9090}]}}
---
{apiVersion: v1, kind: Endpoints, metadata: {name: store}, subsets: [{ports: [{name: web, port: 9090}],
 addresses: [{ip: 192.0.2.1, targetRef: {kind: Pod, namespace: default, name: store}}]}]}
)");
  patch(kube::kPods.path({"default", "store"}, "status"), {{"status", {{"podIP", "192.0.2.1"}}}});
  const CommandOutcome forecast =
      must(Process::run({{built_program("headroom"), "forecast", "web", "--prometheus=default/store:9090",
                          "--kubeconfig=" + admin_kubeconfig()}},
                        1min));
  EXPECT_EQ(forecast.exit_code, 0) << forecast.errors;
  EXPECT_THAT(forecast.errors, ContainsRegex("for (9d|8d23h|8d24h) of the 28d asked for"));

  set_load("web", "cpu", 2);
  apply(workload("Deployment", "web", 4) +
        hpa("web", fmt::format("metrics: [{}, {}]", utilization("cpu", 50),
                               external("name: predicted_replicas", "type: AverageValue, averageValue: 1"))));
  kubectl({"annotate", "hpa", "web", "headroom.dev/lead-time=20m"});
  const Headroom headroom =
      start_adapter({"--stock-hpas=observe", "--hpa-sync-period=500ms", "--prometheus=" + prometheus.url()});
  const Process stock = start_eager_stock_controller();
  wait_until("web is ready for the rush", [&] { return replicas("web") >= 16; });
  expect_event("web", "external metric predicted_replicas");
  EXPECT_LE(replicas("web"), 24);  // With the neighbour's pods counted in, it would be twice that.
}

}  // namespace
}  // namespace headroom::test
