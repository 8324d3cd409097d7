#include "bench/scale/fleet.h"

#include "base/text/text.h"
#include "bench/scale/past.h"
#include "history/workload_archive.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "tests/support/kubelet_page.h"
#include "tests/support/kubelet_summary.h"

namespace headroom::bench {
namespace {

constexpr std::array kContainers{"application", "proxy"};
constexpr double kCores = 0.25;  // Of each container: half of its request.
constexpr double kBytes = 600 << 20;

std::string namespace_of(int workload) {
  return fmt::format("team-{:03}", workload / Fleet::kWorkloadsInANamespace);
}

std::string app_of(int workload) {
  return fmt::format("storefront-{:05}", workload);
}

std::string node_name(int node) {
  return fmt::format("ip-10-0-{:04}.eu-west-1.compute.internal", node);
}

std::string uid_of(int first, int second) {
  return fmt::format("{:08x}-7c1d-4e0b-9a55-{:012x}", first, second);
}

template <class Make>
std::string list_of(int count, Make make) {
  std::string text;
  for (int i = 0; i < count; ++i) text += (i == 0 ? "" : ",") + make(i);
  return text;
}

std::string pod_spec(int workload) {
  static const std::string environment = list_of(22, [](int i) {
    return fmt::format(
        R"({{"name":"SERVICE_SETTING_{0:02}","value":"https://backend-{0:02}.platform.svc.cluster.local:8443"}})",
        i);
  });
  const auto container = [&](int i) {
    return fmt::format(
        R"({{"name":"{0}","image":"example.com/{1}/{0}:2026.12.1","env":[{2}],"ports":[{{"containerPort":{3},"protocol":"TCP"}}],)"
        R"("resources":{{"requests":{{"cpu":"500m","memory":"1Gi"}},"limits":{{"memory":"2Gi"}}}},)"
        R"("readinessProbe":{{"httpGet":{{"path":"/ready","port":{3},"scheme":"HTTP"}},"periodSeconds":10,"failureThreshold":3}},)"
        R"("terminationMessagePath":"/dev/termination-log","terminationMessagePolicy":"File","imagePullPolicy":"IfNotPresent"}})",
        kContainers.at(i), app_of(workload), environment, 8080 + i);
  };
  return R"("schedulerName":"headroom","automountServiceAccountToken":false,"terminationGracePeriodSeconds":30,)"
         R"("tolerations":[{"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute","tolerationSeconds":300}],)"
         R"("containers":[)" +
         list_of(2, container) + "]";
}

std::string running_status(int pod, const std::string& since) {
  const auto condition = [&](int i) {
    constexpr std::array kTypes{"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady",
                                "PodScheduled"};
    return fmt::format(R"({{"type":"{}","status":"True","lastTransitionTime":"{}"}})", kTypes.at(i), since);
  };
  const auto container = [&](int i) {
    return fmt::format(
        R"({{"name":"{0}","ready":true,"restartCount":0,"state":{{"running":{{"startedAt":"{1}"}}}},"image":"example.com/{0}",)"
        R"("imageID":"example.com/{0}@sha256:{2:064x}","containerID":"containerd://{2:064x}","allocatedResources":{{"cpu":"500m","memory":"1Gi"}},)"
        R"("resources":{{"requests":{{"cpu":"500m","memory":"1Gi"}},"limits":{{"memory":"2Gi"}}}}}})",
        kContainers.at(i), since, pod);
  };
  return fmt::format(
      R"("phase":"Running","startTime":"{}","podIP":"127.{}.{}.{}","conditions":[{}],"containerStatuses":[{}])",
      since, pod >> 16, (pod >> 8) & 255, pod & 255, list_of(5, condition), list_of(2, container));
}

Fleet::Object object(const kube::ApiResource& kind, const kube::ObjectKey& key, const std::string& metadata,
                     const std::string& rest) {
  return {
      &kind, key,
      fmt::format(R"({{"apiVersion":"{}","kind":"{}","metadata":{{"name":"{}","namespace":"{}",{}}},{}}})",
                  kind.api_version(), kind.kind, key.name, key.ns, metadata, rest)};
}

std::string owned_by(const char* kind, const std::string& name, int workload) {
  return fmt::format(
      R"("ownerReferences":[{{"apiVersion":"apps/v1","kind":"{}","name":"{}","uid":"{}","controller":true}}])",
      kind, name, uid_of(workload, 0));
}

}  // namespace

Fleet::Fleet(int nodes)
    : on_node_(nodes),
      began_(std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()) - 24h) {
  for (int number = 0; number < nodes * 2 * kReplicas; ++number) {
    pods_.push_back({number % nodes});
    on_node_[number % nodes].insert(number);
  }
}

std::vector<Fleet::Object> Fleet::objects(const std::vector<int>& kubelet_ports) const {
  std::vector<Object> all;
  const auto identity = [&] {
    return fmt::format(R"("uid":"{}","creationTimestamp":"{}")", uid_of(-1, static_cast<int>(all.size())),
                       format_time(began_));
  };
  const std::string images = list_of(40, [](int i) {
    return fmt::format(
        R"({{"names":["example.com/platform/image-{0}@sha256:{0:064x}","example.com/platform/image-{0}:1.0"],"sizeBytes":90000000}})",
        i);
  });
  for (int node = 0; node < nodes(); ++node) {
    all.push_back(object(
        kube::kNodes, {"", node_name(node)},
        fmt::format(
            R"({},"labels":{{"kubernetes.io/hostname":"{}","topology.kubernetes.io/zone":"zone-{}"}})",
            identity(), node_name(node), node % 3),
        fmt::format(
            R"("status":{{"allocatable":{0},"capacity":{0},"conditions":[{{"type":"Ready","status":"True"}}],"images":[{1}],)"
            R"("addresses":[{{"type":"InternalIP","address":"127.0.0.1"}}],"daemonEndpoints":{{"kubeletEndpoint":{{"Port":{2}}}}}}})",
            R"({"cpu":"48","memory":"192Gi","pods":"110"})", images, kubelet_ports.at(node))));
  }
  const Past past({kContainers.begin(), kContainers.end()}, kReplicas, kCores, kBytes, began_ + 24h);
  for (int workload = 0; workload < workloads(); ++workload) {
    const kube::ObjectKey key{namespace_of(workload), app_of(workload)};
    if (workload % kWorkloadsInANamespace == 0)
      all.push_back(object(kube::kNamespaces, {"", key.ns}, identity(), R"("spec":{})"));
    const std::string replicas = fmt::format(
        R"("spec":{{"replicas":{0},"selector":{{"matchLabels":{{"app":"{1}"}}}},"template":{{"metadata":{{"labels":{{"app":"{1}"}}}},"spec":{{{2}}}}}}},"status":{{"replicas":{0}}})",
        kReplicas, key.name, pod_spec(workload));
    const std::string target =
        fmt::format(R"({{"apiVersion":"apps/v1","kind":"Deployment","name":"{}"}})", key.name);
    all.push_back(object(kube::kDeployments, key, identity(), replicas));
    all.push_back(object(kube::kReplicaSets, {key.ns, key.name + "-7d9c5b6f48"},
                         identity() + "," + owned_by("Deployment", key.name, workload), replicas));
    all.push_back(object(
        kube::kHpas, key,
        identity() + (workload % 10 == 0 ? R"(,"annotations":{"headroom.dev/predictive":"enabled"})" : "") +
            R"(,"managedFields":[{"manager":"kubectl","operation":"Update","apiVersion":"autoscaling/v2","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{}}}])",
        R"("spec":{"minReplicas":2,"maxReplicas":40,"scaleTargetRef":)" + target +
            R"(,"metrics":[{"type":"Resource","resource":{"name":"cpu","target":{"type":"Utilization","averageUtilization":50}}}]})"));
    all.push_back(object(kube::kVerticalAutoscalers, key, identity(),
                         R"("spec":{"updatePolicy":{"updateMode":"Off"},"targetRef":)" + target + "}"));
    all.push_back({&kube::kUsageHistories, key, past.usage_of(key, workload % 15 * 1min)});
    if (workload % 10 == 0)
      all.push_back({&kube::kLoadHistories, {key.ns, "deployment-" + key.name}, past.load_of(key)});
  }
  constexpr int kInPart = history::WorkloadArchive::kWorkloadsInPart;
  for (int first = 0; first < workloads(); first += kInPart) {
    std::vector<kube::ObjectKey> deployments;
    for (int workload = first; workload < std::min(first + kInPart, workloads()); ++workload)
      deployments.push_back({namespace_of(workload), app_of(workload)});
    const kube::ObjectKey secret{"kube-system", fmt::format("headroom-history-{}", first / kInPart)};
    all.push_back({&kube::kSecrets, secret, past.series_of(secret, deployments)});
  }
  return all;
}

kube::ObjectKey Fleet::key_of(int pod) const {
  const int workload = pod / kReplicas;
  return {namespace_of(workload),
          fmt::format("{}-7d9c5b6f48-{:03}-{:06}", app_of(workload), pods_[pod].generation, pod)};
}

Fleet::Object Fleet::pod(int number) const {
  const int workload = number / kReplicas;
  const auto [node, generation] = pods_[number];
  const std::string since = format_time(
      generation == 0 ? began_ : std::chrono::floor<std::chrono::seconds>(std::chrono::system_clock::now()));
  return object(
      kube::kPods, key_of(number),
      fmt::format(
          R"("uid":"{}","creationTimestamp":"{}","labels":{{"app":"{}","pod-template-hash":"7d9c5b6f48"}},{})",
          uid_of(number, generation), since, app_of(workload),
          owned_by("ReplicaSet", app_of(workload) + "-7d9c5b6f48", workload)),
      node == kNoNode ? fmt::format(R"("spec":{{{}}},"status":{{"phase":"Pending"}})", pod_spec(workload))
                      : fmt::format(R"("spec":{{"nodeName":"{}",{}}},"status":{{{}}})", node_name(node),
                                    pod_spec(workload), running_status(number, since)));
}

void Fleet::replace(int number) {
  Pod& pod = pods_[number];
  if (pod.node != kNoNode) on_node_[pod.node].erase(number);
  pod = {kNoNode, pod.generation + 1};
}

int Fleet::bind(const std::string& pod, const std::string& node) {
  const int number = std::stoi(pod.substr(pod.rfind('-') + 1));
  pods_[number].node = std::stoi(node.substr(node.find('.') - 4));
  on_node_[pods_[number].node].insert(number);
  return number;
}

std::string Fleet::pod_metrics(const std::string& ns, const kube::Selector& selector, Time now) const {
  const std::string rest = fmt::format(
      R"("timestamp":"{}","window":"15s","containers":[{}])", format_time(now), list_of(2, [](int i) {
        return fmt::format(R"({{"name":"{}","usage":{{"cpu":"{:.0f}n","memory":"{:.0f}Ki"}}}})",
                           kContainers.at(i), kCores * 1e9, kBytes / 1024);
      }));
  std::vector<std::string> items;
  const int first = std::stoi(ns.substr(ns.find('-') + 1)) * kWorkloadsInANamespace;
  for (int workload = first; workload < std::min(first + kWorkloadsInANamespace, workloads()); ++workload) {
    if (!selector.matches({{"app", app_of(workload)}, {"pod-template-hash", "7d9c5b6f48"}})) continue;
    for (int pod = workload * kReplicas; pod < (workload + 1) * kReplicas; ++pod) {
      if (pods_[pod].node == kNoNode) continue;
      items.push_back(fmt::format(
          R"({{"metadata":{{"name":"{}","namespace":"{}","labels":{{"app":"{}","pod-template-hash":"7d9c5b6f48"}}}},{}}})",
          key_of(pod).name, ns, app_of(workload), rest));
    }
  }
  return R"({"items":[)" + join(items, ",") + "]}";
}

std::string Fleet::node_metrics(Time now) const {
  return R"({"items":[)" +
         list_of(
             nodes(),
             [&](int node) {
               const auto containers = static_cast<double>(2 * on_node_[node].size());
               return fmt::format(
                   R"({{"metadata":{{"name":"{}"}},"timestamp":"{}","window":"15s","usage":{{"cpu":"{:.0f}m","memory":"{:.0f}"}}}})",
                   node_name(node), format_time(now), containers * kCores * 1000, containers * kBytes);
             }) +
         "]}";
}

std::string Fleet::kubelet_page(int node, const std::string& path, Time now) const {
  const double seconds = to_seconds(now - began_);
  std::vector<test::ContainerFigures> containers;
  std::vector<test::PodTraffic> traffic;
  for (const int pod : on_node_[node]) {
    const kube::ObjectKey key = key_of(pod);
    traffic.push_back({key.ns, key.name, uid_of(pod, pods_[pod].generation), 1000, 1000});
    const double extra = doubled_ && pod / kReplicas % 5 == 0 ? to_seconds(now - *doubled_) : 0;
    for (const char* name : kContainers)
      containers.push_back({key.ns, key.name, name, kCores * (seconds + extra), kBytes, began_});
  }
  if (path == "/stats/summary") return test::kubelet_summary(node_name(node), traffic, now);
  return test::kubelet_page(containers, 4 * kReplicas * kCores * seconds, now);
}

}  // namespace headroom::bench
