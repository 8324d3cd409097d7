#include <map>
#include <set>

#include "base/http/router.h"
#include "base/http/url.h"
#include "base/text/text.h"
#include "bench/harness/admin.h"
#include "bench/harness/subject.h"
#include "bench/stock/comparisons.h"
#include "tests/support/cluster/control_plane.h"
#include "tests/support/cluster/metrics_apis.h"
#include "tests/support/must.h"
#include "tests/support/waiting.h"

namespace headroom::bench {
namespace {

constexpr size_t kHpasInANamespace = 100;
constexpr int kPodsOfAnApp = 2;
constexpr int kTargetMillicores = 50;
constexpr std::string_view kMetricsPath = "/apis/metrics.k8s.io/v1beta1";
constexpr const char* kAppSpec =
    R"("automountServiceAccountToken":false,)"
    R"("containers":[{"name":"main","image":"app","resources":{"requests":{"cpu":"100m","memory":"128Mi"}}}])";

std::string deployment_of(const std::string& app) {
  return fmt::format(
      R"({{"metadata":{{"name":"{0}"}},"spec":{{"replicas":{1},"selector":{{"matchLabels":{{"app":"{0}"}}}},)"
      R"("template":{{"metadata":{{"labels":{{"app":"{0}"}}}},"spec":{{{2}}}}}}}}})",
      app, kPodsOfAnApp, kAppSpec);
}

std::string hpa_of(const std::string& app) {
  return fmt::format(
      R"({{"metadata":{{"name":"{0}"}},"spec":{{"maxReplicas":100,)"
      R"("scaleTargetRef":{{"apiVersion":"apps/v1","kind":"Deployment","name":"{0}"}},"metrics":[{{"type":"Resource",)"
      R"("resource":{{"name":"cpu","target":{{"type":"Utilization","averageUtilization":{1}}}}}}}]}}}})",
      app, kTargetMillicores);
}

class HpaRun {
 public:
  HpaRun() = default;
  HpaRun(const HpaRun&) = delete;
  HpaRun& operator=(const HpaRun&) = delete;
  ~HpaRun() { background_.stop(); }

  HpaFigures measure(Side side, size_t count, Duration period) {
    for (size_t i = 0; i < count; ++i)
      apps_[fmt::format("team-{}", i / kHpasInANamespace)].push_back(fmt::format("app-{}", i));
    create_apps();
    start_metrics();
    watch();
    const auto has_all = [&](const std::set<std::string>& apps) {
      return background_.run([&] { return apps.size() == count; });
    };
    Subject controller(command(side, period), plane_.files().path("subject.log"));
    controller.let_run_until("every HPA has a reading", [&] { return has_all(active_); });
    controller.let_run(period / 5);

    HpaFigures figures;
    background_.run([this] {
      read_.clear();
      requests_ = 0;
    });
    const double cpu_before = controller.cpu_seconds();
    const double server_before = cpu_seconds_of(plane_.api_server_pid());
    controller.let_run(2 * period);
    figures.cpu_seconds = controller.cpu_seconds() - cpu_before;
    figures.server_cpu_seconds = cpu_seconds_of(plane_.api_server_pid()) - server_before;
    figures.metrics_requests = background_.run([this] { return requests_; });
    if (!has_all(read_)) throw std::runtime_error("some workload's metrics went unread for two periods");
    if (background_.run([this] { return !scaled_.empty(); }))
      throw std::runtime_error("a workload was scaled at rest");

    background_.run([this] { millicores_ *= 2; });
    const Duration loaded = steady_time();
    controller.let_run_until("every workload has doubled", [&] { return has_all(doubled_); });
    figures.seconds_to_scale = to_seconds(steady_time() - loaded);
    figures.peak_mib = controller.peak_mib();
    return figures;
  }

 private:
  std::vector<std::string> command(Side side, Duration period) const {
    const std::string kubeconfig = "--kubeconfig=" + plane_.admin_kubeconfig();
    const std::string rate = fmt::format("--kube-api-qps={}", kRequestsPerSecond);
    if (side == Side::Headroom) {
      return {test::built_program("headroom"),
              "run",
              kubeconfig,
              rate,
              "--leader-elect=false",
              "--components=hpa",
              "--http-address=127.0.0.1:0",
              fmt::format("--hpa-sync-period={}s", period / 1s)};
    }
    return {test::fetched_program("kube-controller-manager"),
            kubeconfig,
            rate,
            fmt::format("--kube-api-burst={}", kRequestsPerSecond),
            "--leader-elect=false",
            "--controllers=horizontalpodautoscaling",
            "--secure-port=0",
            fmt::format("--horizontal-pod-autoscaler-sync-period={}s", period / 1s)};
  }

  // No other controller runs, so the pods are made here, and stay as they are.
  void create_apps() {
    const std::string running =
        fmt::format(R"({{"status":{{"phase":"Running","startTime":"{0}",)"
                    R"("conditions":[{{"type":"Ready","status":"True","lastTransitionTime":"{0}"}}]}}}})",
                    format_time(background_.loop().now() - 1h));
    std::vector<kube::ApiRequest> objects;
    std::vector<kube::ApiRequest> statuses;
    for (const auto& [ns, apps] : apps_) {
      admin_.add_namespace(ns);
      for (const std::string& app : apps) {
        objects.push_back({"POST", kube::kDeployments.path({ns}), deployment_of(app)});
        objects.push_back({"POST", kube::kHpas.path({ns}), hpa_of(app)});
        for (int i = 0; i < kPodsOfAnApp; ++i) {
          const std::string pod = fmt::format("{}-{}", app, i);
          objects.push_back(
              {"POST", kube::kPods.path({ns}),
               fmt::format(
                   R"({{"metadata":{{"name":"{}","labels":{{"app":"{}"}}}},"spec":{{"nodeName":"node",{}}}}})",
                   pod, app, kAppSpec)});
          statuses.push_back({"PATCH", kube::kPods.path({ns, pod}, "status"), running, kube::kMergePatch});
        }
      }
    }
    admin_.send_all(objects);
    admin_.send_all(statuses);
  }

  void start_metrics() {
    const http::ServerIdentity identity{plane_.files().read("server.crt"), plane_.files().read("server.key")};
    background_.run([&] {
      server_ = test::must(http::Server::listen(
          background_.loop(), "127.0.0.1:0",
          [this](const http::Request& request) { return serve_metrics(request); }, identity));
    });
    plane_.apply(test::MetricsApis::registration(server_->port()));
    for (const char* api :
         {"metrics.k8s.io/v1beta1", "custom.metrics.k8s.io/v1beta2", "external.metrics.k8s.io/v1beta1"}) {
      test::wait_until("the metrics APIs are available",
                       [&] { return !admin_.send({.path = std::string("/apis/") + api}).empty(); });
    }
  }

  // The tests' stand-in looks at every pod for each request, so it is left only discovery.
  http::Response serve_metrics(const http::Request& request) {
    const std::string_view path = http::path_of(request.target);
    const std::vector<std::string_view> parts =
        split(path, '/');  // "", apis, GROUP, VERSION, namespaces, NS, pods
    if (!path.starts_with(kMetricsPath) || parts.size() != 7) return discovery_.serve(request);
    ++requests_;
    const std::string ns(parts[5]);
    const auto selector = test::must(kube::Selector::parse(http::query_of(request.target)["labelSelector"]));
    const std::string now = format_time(background_.loop().now());
    std::vector<std::string> items;
    for (const std::string& app : apps_[ns]) {
      if (!selector.matches({{"app", app}})) continue;
      read_.insert(app);
      for (int i = 0; i < kPodsOfAnApp; ++i) {
        items.push_back(fmt::format(
            R"({{"metadata":{{"name":"{0}-{1}","namespace":"{2}","labels":{{"app":"{0}"}}}},"timestamp":"{3}","window":"15s",)"
            R"("containers":[{{"name":"main","usage":{{"cpu":"{4}m","memory":"64Mi"}}}}]}})",
            app, i, ns, now, millicores_));
      }
    }
    return http::json_response(R"({"kind":"PodMetricsList","apiVersion":"metrics.k8s.io/v1beta1","items":[)" +
                               join(items, ",") + "]}");
  }

  void watch() {
    admin_.watch(kube::kHpas, [this](JsonView hpa) {
      const std::vector<JsonView> readings = hpa["status"]["currentMetrics"].items();
      if (!readings.empty() && readings.front()["resource"]) active_.insert(hpa["metadata"]["name"].string());
    });
    admin_.watch(kube::kDeployments, [this](JsonView deployment) {
      const int replicas = deployment["spec"]["replicas"].int32();
      if (replicas != kPodsOfAnApp) scaled_.insert(deployment["metadata"]["name"].string());
      if (replicas == 2 * kPodsOfAnApp) doubled_.insert(deployment["metadata"]["name"].string());
    });
  }

  test::ControlPlane plane_;
  Admin admin_{plane_.admin_kubeconfig()};
  test::Background& background_ = admin_.background();

  // Once the metrics are served, these belong to the background.
  std::map<std::string, std::vector<std::string>> apps_;  // By namespace.
  std::set<std::string> read_;
  std::set<std::string> active_;
  std::set<std::string> scaled_;
  std::set<std::string> doubled_;
  int requests_ = 0;
  int millicores_ = kTargetMillicores;
  kube::Cluster no_objects_;
  test::Loads no_loads_{no_objects_};
  test::MetricsApis discovery_{background_.loop(), no_loads_};
  std::unique_ptr<http::Server> server_;
};

}  // namespace

HpaFigures measure_hpas(Side side, int count, Duration period) {
  return HpaRun().measure(side, count, period);
}

}  // namespace headroom::bench
