#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "bench/harness/admin.h"
#include "bench/harness/subject.h"
#include "bench/stock/comparisons.h"
#include "tests/support/cluster/control_plane.h"

namespace headroom::bench {
namespace {

constexpr int kZones = 3;
constexpr int kPodsThatFitANode = 110;
constexpr std::string_view kNodePrefix = "node-";
constexpr const char* kSpreadRules =
    R"("topologySpreadConstraints":[{"maxSkew":1,"topologyKey":"topology.kubernetes.io/zone",)"
    R"("whenUnsatisfiable":"DoNotSchedule","labelSelector":{"matchLabels":{"app":"spread"}}}],)"
    R"("affinity":{"podAntiAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":[)"
    R"({"topologyKey":"kubernetes.io/hostname","labelSelector":{"matchLabels":{"app":"spread"}}}]}},)";

kube::ApiRequest create_node(int number) {
  return {
      "POST", kube::kNodes.path(),
      fmt::format(
          R"({{"metadata":{{"name":"{0}{1}","labels":{{"kubernetes.io/hostname":"{0}{1}","topology.kubernetes.io/zone":"zone-{2}"}}}},)"
          R"("status":{{"capacity":{3},"allocatable":{3},"conditions":[{{"type":"Ready","status":"True"}}]}}}})",
          kNodePrefix, number, number % kZones,
          fmt::format(R"({{"cpu":"32","memory":"128Gi","pods":"{}"}})", kPodsThatFitANode))};
}

kube::ApiRequest create_pod(const std::string& app, int number, const char* rules) {
  return {
      "POST", kube::kPods.path({"shop"}),
      fmt::format(
          R"({{"metadata":{{"name":"{0}-{1}","labels":{{"app":"{0}"}}}},"spec":{{{2}"automountServiceAccountToken":false,)"
          R"("containers":[{{"name":"main","image":"app","resources":{{"requests":{{"cpu":"100m","memory":"128Mi"}}}}}}]}}}})",
          app, number, rules)};
}

class SchedulerRun {
 public:
  SchedulerRun() = default;
  SchedulerRun(const SchedulerRun&) = delete;
  SchedulerRun& operator=(const SchedulerRun&) = delete;
  ~SchedulerRun() { admin_.background().stop(); }

  SchedulerFigures measure(Side side, int nodes, int pods) {
    admin_.add_namespace("shop");
    std::vector<kube::ApiRequest> requests(nodes);
    for (int number = 0; number < nodes; ++number) requests[number] = create_node(number);
    admin_.send_all(requests);
    admin_.watch(kube::kPods, [this](JsonView pod) {
      const std::string node = pod["spec"]["nodeName"].string();
      if (!node.empty())
        node_of_[pod["metadata"]["name"].string()] = std::stoi(node.substr(kNodePrefix.size()));
    });
    Subject scheduler(command(side), plane_.files().path("subject.log"));
    place(scheduler, "first", 1, "");  // Its start is not counted.
    SchedulerFigures figures;
    figures.plain_cpu_ms = place(scheduler, "plain", pods, "");
    figures.spread_cpu_ms = place(scheduler, "spread", pods, kSpreadRules);
    figures.peak_mib = scheduler.peak_mib();
    check(admin_.background().run([this] { return node_of_; }));
    return figures;
  }

 private:
  std::vector<std::string> command(Side side) const {
    if (side == Side::Headroom) {
      return {test::built_program("headroom"),
              "run",
              "--kubeconfig=" + plane_.admin_kubeconfig(),
              fmt::format("--kube-api-qps={}", kRequestsPerSecond),
              "--leader-elect=false",
              "--components=scheduler",
              "--scheduler-name=default-scheduler",
              "--http-address=127.0.0.1:0"};
    }
    const std::string config = fmt::format(
        R"({{"apiVersion":"kubescheduler.config.k8s.io/v1","kind":"KubeSchedulerConfiguration",)"
        R"("clientConnection":{{"kubeconfig":"{0}","qps":{1},"burst":{1}}},"leaderElection":{{"leaderElect":false}}}})",
        plane_.admin_kubeconfig(), kRequestsPerSecond);
    return {test::fetched_program("kube-scheduler"), "--secure-port=0",
            "--config=" + plane_.files().write("scheduler.json", config)};
  }

  // Gives the milliseconds of CPU for each pod.
  double place(Subject& scheduler, const std::string& app, int pods, const char* rules) {
    std::vector<kube::ApiRequest> requests(pods);
    for (int number = 0; number < pods; ++number) requests[number] = create_pod(app, number, rules);
    const auto placed = [this] { return admin_.background().run([this] { return node_of_.size(); }); };
    const size_t goal = placed() + requests.size();
    const double before = scheduler.cpu_seconds();
    admin_.send_all(requests);
    scheduler.let_run_until(fmt::format("every {} pod has a node", app), [&] { return placed() == goal; });
    scheduler.let_run(1s);  // For the events that follow the last binds.
    return (scheduler.cpu_seconds() - before) * 1000 / pods;
  }

  static void check(const std::map<std::string, int>& node_of) {
    std::map<int, int> on_node;
    std::set<int> spread_hosts;
    std::array<int, kZones> spread_in_zone{};
    for (const auto& [pod, node] : node_of) {
      if (++on_node[node] > kPodsThatFitANode) throw std::runtime_error(pod + " is on a full node");
      if (!pod.starts_with("spread")) continue;
      if (!spread_hosts.insert(node).second) throw std::runtime_error(pod + " breaks its anti-affinity");
      ++spread_in_zone.at(node % kZones);
    }
    if (std::ranges::max(spread_in_zone) - std::ranges::min(spread_in_zone) > 1)
      throw std::runtime_error("the pods are not spread evenly over the zones");
  }

  test::ControlPlane plane_;
  Admin admin_{plane_.admin_kubeconfig()};
  std::map<std::string, int> node_of_;  // By pod. It belongs to the admin's background.
};

}  // namespace

SchedulerFigures measure_scheduler(Side side, int nodes, int pods) {
  return SchedulerRun().measure(side, nodes, pods);
}

}  // namespace headroom::bench
