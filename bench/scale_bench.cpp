// Runs every component of the real program on a large cluster. docs/benchmarks.md gives the method.
#include <fstream>
#include <iostream>

#include <sys/resource.h>
#include <unistd.h>

#include "base/async/ticker.h"
#include "base/formats/json_writer.h"
#include "base/log.h"
#include "base/text/text.h"
#include "bench/scale/generated_api.h"
#include "kube/client/client.h"
#include "kube/objects/api_resource.h"
#include "tests/support/background.h"
#include "tests/support/cluster/control_plane.h"
#include "tests/support/http_call.h"
#include "tests/support/must.h"
#include "tests/support/waiting.h"

namespace headroom::bench {
namespace {

using test::must;

constexpr Duration kRest = 5min;  // One round of advice.
constexpr int kPodsReplacedEachSecond = 10;
constexpr const char* kConfig =
    R"({"metadata":{"name":"resource-colocation-config","namespace":"kube-system","uid":"1"},)"
    R"("data":{"colocation-strategy":"enable: true"}})";

Duration uptime() {
  return std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now().time_since_epoch());
}

double cpu_seconds(pid_t pid) {
  std::string line;
  std::getline(std::ifstream(fmt::format("/proc/{}/stat", pid)), line);
  const std::vector<std::string_view> fields = split(line, ' ');
  return static_cast<double>(parse_integer(fields.at(13)).value() + parse_integer(fields.at(14)).value()) /
         static_cast<double>(sysconf(_SC_CLK_TCK));
}

int64_t mebibytes(pid_t pid, const std::string& field) {
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stoll(line.substr(field.size() + 1)) / 1024;
  }
  throw std::runtime_error("Headroom has ended");
}

class Bench {
 public:
  // It delegates, so that the destructor stops the loop if the set-up throws.
  Bench(int nodes, bool real) : Bench(nodes) {
    if (real) plane_.emplace();
    const test::Scratch& files = real ? plane_->files() : files_;
    if (!real) {
      files.make_authority("ca");
      files.make_certificate("server", "ca", "/CN=server", "subjectAltName=IP:127.0.0.1");
    }
    const std::vector<int> ports =
        background_.run([&] { return start_kubelets({files.read("server.crt"), files.read("server.key")}); });
    flags_ = {"--kubeconfig=" + (real ? fill_real_server(ports) : start_generated_server(ports)),
              "--kubelet-certificate-authority=" + files.path("ca.crt")};
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;
  ~Bench() { background_.stop(); }

  void run(int churn_minutes, const std::vector<std::string>& more_flags) {
    std::vector<std::string> arguments{"sh",
                                       "-c",
                                       R"(echo $$ >"$0"; exec "$@")",
                                       files_.path("pid"),
                                       test::built_program("headroom"),
                                       "run",
                                       "--leader-elect=false",
                                       "--kube-api-qps=1000",
                                       "--components=metrics-adapter,hpa,vpa,scheduler,colocation,insight",
                                       "--pod-metrics=off",
                                       fmt::format("--http-address=127.0.0.1:{}", port_)};
    for (const auto& flags : {flags_, more_flags})
      arguments.insert(arguments.end(), flags.begin(), flags.end());
    const Duration started = uptime();
    Process headroom = must(Process::start({arguments}, files_.write("headroom.log", "")));
    test::wait_until(
        "the caches have synced",
        [&] { return headroom.wait(0s) || files_.read("headroom.log").find(" ready") != std::string::npos; },
        10min);
    if (headroom.wait(0s)) throw std::runtime_error(files_.read("headroom.log"));
    const pid_t pid = std::stoi(files_.read("pid"));
    std::cout << fmt::format(
                     "{} nodes, {} pods of {} bytes; the dashboard is at http://127.0.0.1:{}/\nsynced in "
                     "{:.1f} s, with {:.1f} s of CPU and {} MiB\n",
                     fleet_.nodes(), fleet_.pods(), fleet_.pod(0).json.size(), port_,
                     to_seconds(uptime() - started), cpu_seconds(pid), mebibytes(pid, "VmRSS"))
              << std::flush;

    // Until every autoscaler has its first status, and the first advice has settled.
    headroom.wait(2min + (fleet_.nodes() * 30ms));
    const double cpu_before = cpu_seconds(pid);
    const int64_t writes_before = writes();
    headroom.wait(kRest);
    std::cout << fmt::format("at rest: {:.3f} cores, {} MiB, {} MiB at the peak, {} writes in {}\n",
                             (cpu_seconds(pid) - cpu_before) / to_seconds(kRest), mebibytes(pid, "VmRSS"),
                             mebibytes(pid, "VmHWM"), writes() - writes_before, format_duration(kRest))
              << std::flush;
    std::cout << fmt::format("since the start, {} scrapes succeeded and {} failed\n", scrapes("success"),
                             scrapes("failure"));
    time_pages();
    if (churn_minutes > 0)
      background_.run([this] { churn_.emplace(background_.loop(), 1s, [this] { replace_some_pods(); }); });
    for (int minute = 5; minute <= churn_minutes; minute += 5) {
      headroom.wait(5min);
      std::cout << fmt::format("after {} minutes of churn: {} MiB\n", minute, mebibytes(pid, "VmRSS"))
                << std::flush;
    }
    std::cerr << truncate(files_.read("headroom.log"), 3000);
  }

 private:
  explicit Bench(int nodes) : fleet_(nodes) {}

  std::vector<int> start_kubelets(const http::ServerIdentity& identity) {
    std::vector<int> ports;
    for (int node = 0; node < fleet_.nodes(); ++node) {
      const auto serve = [this, node](const http::Request& request) {
        return http::Response{
            200,
            {},
            fleet_.kubelet_page(node, request.target,
                                std::chrono::floor<std::chrono::milliseconds>(background_.loop().now()))};
      };
      ports.push_back(
          servers_
              .emplace_back(must(http::Server::listen(background_.loop(), "127.0.0.1:0", serve, identity)))
              ->port());
    }
    return ports;
  }

  // These two give the kubeconfig.
  std::string start_generated_server(const std::vector<int>& ports) {
    for (const Fleet::Object& object : fleet_.objects(ports)) api_.put(*object.kind, object.key, object.json);
    api_.put(kube::kConfigMaps, {"kube-system", "resource-colocation-config"}, kConfig);
    const int port = background_.run([this] {
      const auto serve = [this](const http::Request& request, const auto& respond) {
        api_.serve(request, respond);
      };
      return servers_
          .emplace_back(must(http::Server::listen_plain(background_.loop(), "127.0.0.1:0", serve)))
          ->port();
    });
    return files_.write("kubeconfig",
                        fmt::format("{{current-context: c, contexts: [{{name: c, context: {{cluster: c}}}}], "
                                    "clusters: [{{name: c, cluster: {{server: 'http://127.0.0.1:{}'}}}}]}}",
                                    port));
  }

  std::string fill_real_server(const std::vector<int>& ports) {
    plane_->kubectl({"apply", "-f", test::project_path("manifests/crds/crds.yaml"), "-f",
                     test::project_path("manifests/vpa-crd.yaml")});
    plane_->kubectl({"wait", "--for=condition=Established", "crd", "--all"});
    plane_->kubectl({"create", "serviceaccount", "headroom-scraper", "--namespace=kube-system"});
    background_.run([this] {
      client_.emplace(background_.loop(), telemetry_, must(kube::find_config({plane_->admin_kubeconfig()})),
                      kube::ClientOptions{5000});
    });
    const auto send = [this](const kube::ApiRequest& request) {
      must(background_.await<std::string>([&](const auto& done) { client_->send(request, done); }));
    };
    send({"POST", kube::kConfigMaps.path({"kube-system"}), kConfig});
    for (const auto& [kind, key, json] : fleet_.objects(ports)) {
      send({"POST", kind->path({key.ns}), json});
      if (kind == &kube::kNamespaces)
        send({"POST", fmt::format("/api/v1/namespaces/{}/serviceaccounts", key.name),
              R"({"metadata":{"name":"default"}})"});
    }
    for (int number = 0; number < fleet_.pods(); ++number) {
      const auto [kind, key, json] = fleet_.pod(number);
      send({"POST", kind->path({key.ns}), json});
      send({"PATCH", kind->path(key, "status"), to_text({{"status", Json::parse(json)["status"]}}),
            kube::kMergePatch});
    }
    return plane_->admin_kubeconfig();
  }

  // The sum of a counter's series that have one of these label values.
  int64_t count(std::string_view counter, std::initializer_list<std::string_view> values) const {
    int64_t sum = 0;
    const std::string page = test::call_port(port_, {.target = "/metrics"}).body;
    for (const std::string_view line : split(page, '\n')) {
      const auto is_in_line = [&](std::string_view value) {
        return line.find(value) != std::string_view::npos;
      };
      if (line.starts_with(counter) && std::ranges::any_of(values, is_in_line))
        sum += std::llround(parse_double(line.substr(line.rfind(' ') + 1)).value());
    }
    return sum;
  }

  int64_t writes() const { return count("headroom_api_requests_total", {"POST", "PUT", "PATCH", "DELETE"}); }
  int64_t scrapes(std::string_view outcome) const {
    return count("headroom_adapter_scrapes_total", {outcome});
  }

  // The first of each may have to work out what the rest share.
  void time_pages() const {
    for (const char* page :
         {"/api/overview", "/api/workloads", "/api/workloads?q=storefront-004&sort=-cpu", "/api/nodes",
          "/api/workload?namespace=team-000&kind=Deployment&name=storefront-00000", "/metrics"}) {
      const Duration started = uptime();
      const http::Response response = test::call_port(port_, {.target = page});
      std::cout << fmt::format("{}: {}, {} KB in {} ms\n", page, response.status, response.body.size() / 1000,
                               (uptime() - started) / 1ms)
                << std::flush;
    }
  }

  void replace_some_pods() {
    // A prime, so that each pod has its turn, and seldom two of a workload.
    constexpr int64_t kStride = 7919;
    for (int i = 0; i < kPodsReplacedEachSecond; ++i)
      api_.replace_pod(static_cast<int>(++replaced_ * kStride % fleet_.pods()));
  }

  test::Scratch files_;
  std::optional<test::ControlPlane> plane_;
  test::Background background_;
  Telemetry telemetry_;
  Fleet fleet_;
  GeneratedApi api_{background_.loop(), fleet_};
  std::vector<std::unique_ptr<http::Server>> servers_;
  std::optional<kube::Client> client_;
  std::optional<Ticker> churn_;
  std::vector<std::string> flags_;
  int port_ = test::free_port();
  int64_t replaced_ = 0;
};

}  // namespace
}  // namespace headroom::bench

int main(int count, char** arguments) {
  using namespace headroom;
  const std::vector<std::string> given(arguments + 1, arguments + count);
  const bool real = !given.empty() && given[0] == "real";
  const int64_t nodes = given.size() < 3 ? 0 : parse_integer(given[1]).value_or(0);
  const int64_t minutes = given.size() < 3 ? -1 : parse_integer(given[2]).value_or(-1);
  if (nodes < 10 || nodes > 5000 || minutes < 0 || (real ? minutes > 0 : given[0] != "generated")) {
    std::cerr << "usage: headroom_scale_bench generated NODES MINUTES_OF_CHURN [FLAG...]\n"
                 "       headroom_scale_bench real NODES 0 [FLAG...]\n";
    return 2;
  }
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;  // Each kubelet has a port.
  setrlimit(RLIMIT_NOFILE, &files);
  http::skip_default_ca_bundle();
  log::configure(log::Level::Error, log::Format::Text);
  try {
    bench::Bench(static_cast<int>(nodes), real)
        .run(static_cast<int>(minutes), {given.begin() + 3, given.end()});
    return 0;
  } catch (const std::exception& error) {
    std::cerr << error.what() << "\n";
    return 1;
  }
}
