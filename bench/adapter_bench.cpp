// The metrics adapter at Kubernetes's largest size: its memory, and its answers over HTTPS while it ingests.
// The kubelets' pages are handed over in the process, so their connections are not part of the figures.
#include <algorithm>
#include <future>
#include <iostream>
#include <thread>

#include "base/files.h"
#include "metrics-adapter/api_source.h"
#include "metrics-adapter/scrape/kubelets.h"
#include "metrics-adapter/serving/server.h"
#include "tests/support/fake_web.h"
#include "tests/support/kubelet_page.h"
#include "tests/support/objects.h"
#include "tests/support/scratch.h"

namespace headroom::test {
namespace {

constexpr int kNodes = 5'000;
constexpr int kPodsPerNode = 30;
constexpr int kPodsPerWorkload = 100;
constexpr int kNodeGroups = kNodes / kPodsPerWorkload;  // A workload has one pod on each node of a group.
// Each kubelet is connected to in its turn, and a rate takes a second scrape.
constexpr Duration kWarmUp = (kNodes * metrics::Scraper::kBetweenHandshakes) + 32s;
constexpr Duration kMeasured = 30s;

std::string pod_name(int slot, std::string_view node) {
  return fmt::format("storefront-{:02}-7d9c5b6f48-n{}", slot, node);
}

std::string namespace_of(int slot) {
  return fmt::format("team-{:02}", slot);
}

void fill(kube::Cluster& cluster) {
  kube::Pod pod = make_pod("pod", "containers: [{name: application}, {name: istio-proxy}]");
  for (int index = 0; index < kNodes; ++index) {
    const std::string number = fmt::format("{:04}", index);
    kube::Node node{{{"", "ip-10-0-" + number + ".eu-west-1.compute.internal"}}};
    node.addresses = {{"InternalIP", number}};
    for (int slot = 0; slot < kPodsPerNode; ++slot) {
      pod.meta = {.key = {namespace_of(slot), pod_name(slot, number)},
                  .uid = random_hex(36),
                  .labels = kube::Labels{{"app", fmt::format("app-{}", index % kNodeGroups)},
                                         {"pod-template-hash", "7d9c5b6f48"}}};
      pod.node_name = node.meta.key.name;
      cluster.pods.put(pod);
    }
    cluster.nodes.put(std::move(node));
  }
}

// Writing a page costs more than reading it, so one is made each second and given each node's number.
class Pages {
 public:
  std::string of(const std::string& node, const Loop& loop) {
    if (const int64_t now = loop.uptime() / 1s; std::exchange(second_, now) != now) renew(loop);
    std::string page = model_;
    for (size_t at = 0; (at = page.find(kBlank, at)) != std::string::npos;)
      page.replace(at, kBlank.size(), node);
    return page;
  }

 private:
  static constexpr std::string_view kBlank = "____";

  void renew(const Loop& loop) {
    const double used = 1000 + (to_seconds(loop.uptime()) / 3);
    std::vector<ContainerFigures> containers;
    for (int slot = 0; slot < kPodsPerNode; ++slot) {
      for (const char* name : {"application", "istio-proxy"})
        containers.push_back({namespace_of(slot), pod_name(slot, kBlank), name, used, 271e6, Time(24h)});
    }
    model_ = kubelet_page(containers, used, loop.now());
  }

  int64_t second_ = -1;
  std::string model_;
};

double peak_mib() {
  const std::string status = must(read_file("/proc/self/status"));
  return std::stod(status.substr(status.find("VmHWM:") + 6)) / 1024;
}

// In milliseconds, sorted.
std::vector<double> time_queries(int port, const Scratch& files) {
  RealLoop loop;
  const auto client = must(http::connect(
      loop, {.url = {.scheme = "https", .host = "127.0.0.1", .port = port},
             .tls = {files.read("ca.crt"), files.read("client.crt"), files.read("client.key")}}));
  std::vector<double> times;
  for (const Duration end = loop.uptime() + kMeasured; loop.uptime() < end;
       std::this_thread::sleep_for(3ms)) {
    const auto count = static_cast<int>(times.size());
    const std::string path =
        fmt::format("/apis/metrics.k8s.io/v1beta1/namespaces/{}/pods?labelSelector=app%3Dapp-{}",
                    namespace_of(count % kPodsPerNode), count / kPodsPerNode % kNodeGroups);
    const Duration start = loop.uptime();
    Handle request;
    const http::Response response = must(wait_for<http::Response>(
        loop, [&](const auto& done) { request = client->send({.target = path}, nullptr, done); }));
    times.push_back(1000 * to_seconds(loop.uptime() - start));
    if (must(decode_json(response.body, [](JsonView list) { return list["items"].items().size(); })) !=
        kPodsPerWorkload) {
      throw std::runtime_error("a wrong answer: " + quote(response.body));
    }
  }
  std::ranges::sort(times);
  return times;
}

int run() {
  const Scratch files;
  files.make_authority("ca");
  files.make_certificate("server", "ca", "/CN=server", "subjectAltName=IP:127.0.0.1");
  files.make_certificate("client", "ca", "/O=system:masters/CN=client", "extendedKeyUsage=clientAuth");
  kube::Cluster cluster;
  fill(cluster);
  const double objects_mib = peak_mib();

  RealLoop loop;
  Telemetry telemetry;
  Pages pages;
  FakeWeb web;
  int scrapes = 0;
  web.serve = [&](const FakeWeb::Visit& visit) {
    const http::Response page{.body = pages.of(visit.endpoint.url.host, loop)};
    web.visits.clear();
    ++scrapes;
    return page;
  };
  kube::Client client(loop, telemetry, {});
  kube::Discovery discovery(loop, client);
  metrics::ApiSource elsewhere(loop, client, discovery);
  const kube::Kinds kinds;
  const kube::Credentials credentials;
  metrics::Adapter adapter(loop, client, cluster, kinds, elsewhere);
  metrics::Kubelets kubelets(loop, telemetry, cluster.nodes, [&] { return &credentials; },
                             {15s, web.connector()}, {});
  adapter.set_usage(kubelets);
  kube::Store<kube::ClientTrust> trust;
  trust.put({.meta = {kube::kClientTrustKey}, .client_authorities = files.read("ca.crt")});
  kube::DelegatedAuth auth(loop, client, trust);
  kube::HttpsRouter router;
  kube::AggregatedApis apis(router);
  apis.open(auth);
  metrics::Server metrics_apis(loop, telemetry, adapter, apis);
  const auto server =
      must(http::Server::listen_tls(loop, "127.0.0.1:0", [&](const auto& request, const auto& respond) {
        router.serve(request, respond);
      }));
  must(server->present({files.read("server.crt"), files.read("server.key")}));

  std::future<std::vector<double>> timed;
  const Handle once_warm = loop.after(kWarmUp, [&] {
    scrapes = 0;
    timed = std::async(std::launch::async, time_queries, server->port(), std::cref(files));
  });
  const Handle at_end = loop.after(kWarmUp + 1s + kMeasured, [&] { loop.stop(); });
  loop.run();
  const std::vector<double> times = timed.get();
  const double p99 = times[times.size() * 99 / 100];
  std::cout << fmt::format("{} nodes, {} pods of 2 containers, {} scrapes beside {} queries of {} pods\n",
                           kNodes, kNodes * kPodsPerNode, scrapes, times.size(), kPodsPerWorkload)
            << fmt::format(
                   "peak memory {:.0f} MiB, of which {:.0f} MiB is the program with its pods and nodes\n",
                   peak_mib(), objects_mib)
            << fmt::format("latency: median {:.2f} ms, p99 {:.2f} ms, longest {:.1f} ms\n",
                           times[times.size() / 2], p99, times.back());
  const bool holds = peak_mib() < 200 && p99 < 5;

  const Duration start = loop.uptime();
  loop.post([&] {
    router.serve(
        {.target = "/apis/metrics.k8s.io/v1beta1/pods", .client_certificates = files.read("client.crt")},
        [&](const http::Response& all) {
          std::cout << fmt::format("a list of all pods: {} MiB in {:.2f} s, for a peak of {:.0f} MiB\n",
                                   all.body.size() >> 20U, to_seconds(loop.uptime() - start), peak_mib());
          loop.stop();
        });
  });
  loop.run();
  return holds ? 0 : 1;
}

}  // namespace
}  // namespace headroom::test

int main() {
  headroom::http::skip_default_ca_bundle();
  try {
    return headroom::test::run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
