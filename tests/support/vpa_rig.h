#pragma once

#include <map>
#include <memory>

#include "base/async/virtual_loop.h"
#include "simulator/cluster/in_memory_client.h"
#include "tests/support/objects.h"
#include "vpa/controller.h"

namespace headroom::test {

// It targets the Deployment of its own name. The arguments are the insides of YAML flow maps.
kube::VerticalAutoscaler make_vpa(const std::string& name, const std::string& spec,
                                  const std::string& status = "");

// For a status. Each argument is the inside of a map of amounts, and the bounds are the target unless given.
std::string recommends(const std::string& target, const std::string& lower = "",
                       const std::string& upper = "", const std::string& container = "main");

// "main 1/1Gi 2/-": each lasting container's CPU and memory requests, and then its limits if it has any.
std::string sizes(const kube::PodShape& shape);

// Until kNow.
vpa::UsageStats steady_days(int days, double cpu, double memory);

// The real VPA controller on an in-memory cluster, in the namespace "shop", with one large node. It plays the
// metrics APIs, and a Deployment controller that only replaces evicted pods.
class VpaRig : public metrics::Source, private simulator::PodOwner {
 public:
  static constexpr const char* kOneCore =
      "containers: [{name: main, resources: {requests: {cpu: 1, memory: 1Gi}}}]";

  VpaRig();

  // With pods that are ready.
  void deploy(const std::string& name, int replicas, const std::string& pod_spec = kOneCore);
  void apply(kube::VerticalAutoscaler vpa);

  // Starts a controller, in place of any that runs. What is stored stays.
  void restart();
  void run_for(Duration span);

  kube::PodPtr create_pod(const std::string& app);
  void change(const kube::Pod& pod, const std::function<void(kube::Pod&)>& edit);
  void kill_for_memory(const kube::Pod& pod);

  // Makes every unfinished resize look that much older, as a jump of the clock does.
  void backdate_resizes(Duration span);

  std::vector<kube::PodPtr> pods(const std::string& app = "web") const;
  std::vector<std::string> running_sizes() const;
  const kube::VerticalAutoscaler& vpa(const std::string& name = "web") const;
  double target(Resource resource, const std::string& container = "main") const;

  // "STATUS REASON: MESSAGE"
  std::string condition(const std::string& type, const std::string& name = "web") const;

  VirtualLoop loop{kNow};
  simulator::InMemoryCluster server{loop, {.resize = 2s}};
  kube::Cluster& cluster = server.objects;
  vpa::Options options;
  bool leading = true;
  bool has_webhook = true;
  bool webhook_answers = true;
  bool has_history_kind = true;
  Duration startup = 20s;
  kube::Resize kubelet_answer = kube::Resize::None;  // Which grants it.
  std::map<std::string, Error> failing;              // By the name of the call.
  std::map<std::string, kube::ResourceList> usage;   // Of each replica, by container.
  std::map<std::string, double> other_metrics;       // By name.
  std::optional<Result<vpa::PastUsage>> past;        // With none, there is no Prometheus.

  std::map<kube::ObjectKey, kube::UsageHistory>& histories = server.usage_histories;
  std::map<std::string, int> calls;
  RecordedEvents events;

  // What a controller sees goes with it, so these are made anew by restart().
  struct Process {
    kube::Cluster caches;
    placement::Planner planner{caches};
    Telemetry telemetry;
    std::optional<vpa::Controller> controller;
  };
  std::shared_ptr<Process> process;

  void pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) override;
  void pod_values(const metrics::PodScope& pods, const metrics::Metric& metric,
                  Callback<metrics::ByPod<kube::Quantity>> done) override;
  void object_value(const std::string& ns, const kube::Reference& object, const metrics::Metric& metric,
                    Callback<kube::Quantity> done) override;
  void external_values(const std::string& ns, const metrics::Metric& metric,
                       Callback<std::vector<kube::Quantity>> done) override;

  // Puts a history that has just been saved through its stored form.
  virtual void encode_and_decode(kube::UsageHistory& history) const;

 private:
  void start(kube::Pod pod) override { server.store(cluster.pods, std::move(pod)); }
  void remove(const kube::Pod& pod, Duration grace) override;
  void carry(const simulator::Request& request, const Task& serve, const simulator::Answer& answer);
  void make_ready(const kube::Pod& pod);
  void start_process();

  simulator::InMemoryClient client_{server, std::bind_front(&VpaRig::carry, this)};
  std::map<std::string, kube::Pod> templates_;
  Duration cache_lag_{};
};

}  // namespace headroom::test
