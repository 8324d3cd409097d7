// `./dev sandbox`: a Testbed to play with.
#include <atomic>
#include <cmath>
#include <csignal>
#include <iostream>
#include <numbers>

#include "base/log.h"
#include "tests/support/cluster/testbed.h"

namespace headroom::test {
namespace {

constexpr const char* kLoadAnnotation = "sandbox.headroom.dev/cpu";

constexpr const char* kWelcome = R"(
The sandbox is up: a real API server with three stand-in nodes, and Headroom. In another terminal:

  export KUBECONFIG={kubeconfig} PATH="{tools}:$PATH"

  kubectl get hpa web --watch                 # The load rises and falls every 3 minutes
  kubectl get pods -o wide                    # Where Headroom placed them
  kubectl top pods                            # From the kubelets, through Headroom's metrics adapter
  kubectl describe hpa web                    # Why
  kubectl annotate deployment web --overwrite {annotation}=9   # Set any Deployment's load, in cores
  kubectl describe vpa worker                 # What its pods should request, and why
  kubectl label pods -l app=worker {oom_label}=app   # Have them OOM-killed, and see them grow
  headroom adopt web | kubectl apply -f -     # Move to Headroom's own kind
  curl http://127.0.0.1:{port}/metrics
  tail -f {log}

Ctrl-C here stops everything and removes its files.

)";

std::atomic<bool> interrupted = false;

// From half a core up to four, and back.
double wave(double seconds) {
  return 2.25 - (1.75 * std::cos(2 * std::numbers::pi * seconds / 180));
}

// Sets each Deployment's load, and describes the example's.
std::string drive_load(Testbed& testbed, double seconds) {
  std::string summary;
  const Json deployments = testbed.get(kube::kDeployments.path());
  for (const Json& deployment : deployments["items"]) {
    const std::string app = deployment.value("/spec/template/metadata/labels/app"_json_pointer, "");
    const std::string wish =
        deployment["metadata"].value("annotations", Json::object()).value(kLoadAnnotation, "");
    const Result<kube::Quantity> chosen = kube::Quantity::parse(wish);
    if (!chosen && app != "web") continue;
    const double cores = chosen ? chosen->approximate() : wave(seconds);
    testbed.set_load(app, "cpu", cores);
    testbed.set_load(app, "memory", 128.0 * 1024 * 1024 * deployment["status"].value("readyReplicas", 0));
    if (app != "web") continue;
    const int replicas = deployment["spec"]["replicas"];
    summary = fmt::format("load {:4.1f} cores   replicas {:2}  {}", cores, replicas,
                          std::string(std::min(replicas, 60), '#'));
  }
  return summary;
}

void run_sandbox() {
  std::cerr << "Starting etcd, kube-apiserver, the workload controllers and Headroom...\n";
  Testbed testbed(/*pod_startup=*/2s);
  for (const char* zone : {"a", "b", "c"}) {
    testbed.add_node(fmt::format("node-{}", zone), "3", {{"topology.kubernetes.io/zone", zone}});
  }
  testbed.install_custom_kinds();
  testbed.kubectl(
      {"apply", "-f", project_path("examples/web.yaml"), "-f", project_path("examples/worker.yaml")});
  testbed.register_with_api_server("webhook.yaml");
  Headroom headroom =
      testbed.start_adapter({"--components=metrics-adapter,hpa,vpa,scheduler", "--hpa-sync-period=5s",
                             "--vpa-period=5s", "--metric-resolution=2s"});
  std::cout << fmt::format(fmt::runtime(kWelcome), fmt::arg("kubeconfig", testbed.admin_kubeconfig()),
                           fmt::arg("tools", project_path("build") + ":" + project_path("build/kubernetes")),
                           fmt::arg("annotation", kLoadAnnotation),
                           fmt::arg("oom_label", Kubelets::kOomKillLabel),
                           fmt::arg("port", headroom.http_port), fmt::arg("log", headroom.log_file))
            << std::flush;

  for (int second = 0; !interrupted; ++second) {
    const std::string summary = drive_load(testbed, second);
    if (second % 5 == 0) std::cout << summary << "\n" << std::flush;
    if (headroom.process.wait(1s)) throw std::runtime_error("Headroom ended:\n" + headroom.log());
  }
}

}  // namespace
}  // namespace headroom::test

int main() {
  using namespace headroom;
  http::skip_default_ca_bundle();
  log::configure(log::Level::Error, log::Format::Text);
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    static_cast<void>(std::signal(number, [](int) { test::interrupted = true; }));
  }
  try {
    test::run_sandbox();
    return 0;
  } catch (const std::exception& error) {
    std::cerr << "sandbox: " << error.what() << "\n";
    return 1;
  }
}
