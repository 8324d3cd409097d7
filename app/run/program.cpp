#include "app/run/program.h"

#include <array>

#include <unistd.h>

#include "app/command_line.h"
#include "app/run/component.h"
#include "base/files.h"
#include "base/log.h"
#include "base/text/text.h"
#include "inputs/cluster/remote_cluster.h"
#include "kube/client/leader_election.h"
#include "metrics-adapter/api_source.h"

namespace headroom::app {
namespace {

constexpr Duration kLongestDrain = 3s;

std::string host_name() {
  std::array<char, 256> name{};
  return gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "headroom";
}

// The parts of `headroom run`, wired together and taken through their life: check access, sync the caches,
// control, drain, release the Lease.
class Program {
 public:
  Program(const RunOptions& options, const kube::ClientConfig& config)
      : options_(options),
        config_(config),
        client_(loop_, telemetry_, config,
                {options.requests_per_second, fmt::format("headroom/{}", version())}) {}

  Result<> run() {
    add_routes();
    if (const std::string& file = options_.kubelets.authority_file; !file.empty()) {
      if (const Result<std::string> content = read_file(file); !content) return fail(content.error());
    }
    add_components();
    for (const auto& component : components_) {
      if (Result<> prepared = component->prepare(); !prepared) return prepared;
    }
    auto server = http::Server::listen_plain(
        loop_, options_.http_address,
        [this](const auto& request, const auto& respond) { router_.serve(request, respond); });
    if (!server) return fail("{}; choose another --http-address", server.error().message);
    server_ = std::move(*server);
    telemetry_.before_scrape(
        [gauge = telemetry_.gauge("headroom_build_info", "Always 1, labelled with the version.")] {
          gauge({{"version", std::string(version())}}, 1);
        });
    telemetry_.before_scrape(
        [this, gauge = telemetry_.gauge("headroom_leader", "1 on the replica that writes.")] {
          gauge({}, leading() ? 1 : 0);
        });
    loop_.on_termination_signal([this] { stop(); });
    inputs::find_refused(client_, permissions(), {}, std::bind_front(&Program::on_access_checked, this));
    loop_.run();
    return outcome_;
  }

 private:
  std::vector<inputs::Permission> permissions() const {
    std::vector<inputs::Permission> needed = caches_.permissions();
    for (const auto& component : components_)
      std::ranges::copy(component->permissions(), std::back_inserter(needed));
    if (options_.leader_elect) {
      needed.insert(needed.end(), {{"create", kube::kLeases, "", {options_.lease.ns, ""}},
                                   {"get", kube::kLeases, "", options_.lease},
                                   {"patch", kube::kLeases, "", options_.lease}});
    }
    return needed;
  }

  bool holds_lease() const {
    return options_.leader_elect ? election_ && election_->leading() : !options_.dry_run;
  }
  bool leading() const { return holds_lease() && !stopping_; }

  // In the order in which they are prepared and started.
  void add_components() {
    const auto add = [this](auto make) { components_.push_back(make(runtime_)); };
    add(prometheus_component);
    add(https_component);
    if (adapter_) add(metrics_adapter_component);
    if (options_.runs("hpa")) add(hpa_component);
    if (options_.runs("vpa")) add(vpa_component);
    if (options_.runs("scheduler")) add(scheduler_component);
    if (options_.runs("colocation") || options_.runs("insight")) add(history_component);
    if (options_.runs("colocation")) add(colocation_component);
    if (options_.runs("insight")) add(insight_component);
    if (!options_.runs("colocation")) add(reclaim_component);
  }

  void add_routes() {
    router_.add("/healthz", [](const http::Request&) { return http::text_response(200, "ok\n"); });
    router_.add("/readyz", [this](const http::Request&) {
      const std::string why = unready_because();
      return why.empty() ? http::text_response(200, "ok\n")
                         : http::text_response(http::kUnavailable, why + "\n");
    });
    router_.add("/metrics", [this](const http::Request&) {
      http::Response page{
          200, {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}}, telemetry_.scrape()};
      for (const auto& component : components_) component->append_metrics(page.body);
      return page;
    });
  }

  std::string unready_because() const {
    if (stopping_) return "stopping";
    if (!synced_) return "the caches have not synced";
    for (const auto& component : components_) {
      if (std::string why = component->unready_because(); !why.empty()) return why;
    }
    return "";
  }

  void on_access_checked(const Result<std::vector<std::string>>& refused) {
    if (!refused) return give_up(fail(inputs::with_remedy(refused.error(), config_.origin)));
    if (!refused->empty())
      return give_up(fail("{} may not {}; the chart in manifests/chart has the roles", config_.origin,
                          join(*refused, ", ")));
    log::info("starting", {{"version", std::string(version())},
                           {"server", config_.server.text()},
                           {"http", server_->address()}});
    client_.gate_writes([this] { return holds_lease(); });
    caches_.start(loop_, client_, telemetry_, [this] { on_synced(); });
  }

  void on_synced() {
    if (!std::exchange(synced_, true)) start_components();
    controllers_.on_synced();
  }

  void start_components() {
    for (const auto& component : components_) component->start();
    const kube::Cluster& cluster = caches_.cluster();
    log::info("ready", {{"pods", std::to_string(cluster.pods.all().size())},
                        {"autoscalers",
                         std::to_string(cluster.hpas.all().size() + cluster.autoscalers.all().size())}});
    if (options_.leader_elect) start_election();
  }

  void start_election() {
    const auto on_missing_namespace = [this] {
      give_up(
          fail("there is no namespace {} for the Lease; check --leader-elect-namespace", options_.lease.ns));
    };
    election_ = std::make_unique<kube::LeaderElection>(
        loop_, client_,
        kube::ElectionOptions{options_.lease, host_name() + "_" + random_hex(8), options_.lease_duration,
                              on_missing_namespace},
        [this] {
          controllers_.on_leading();
          for (const auto& component : components_) component->on_leading();
        });
  }

  void give_up(Result<> failure) {
    outcome_ = std::move(failure);
    loop_.stop();
  }

  // A second signal does not wait.
  void stop() {
    if (std::exchange(stopping_, true) || !synced_) return loop_.stop();
    log::info("stopping");
    drain(loop_.uptime() + kLongestDrain);
  }

  // The next leader must not start while our writes can still land.
  void drain(Duration deadline) {
    if (client_.has_pending_writes() && loop_.uptime() < deadline) {
      drain_timer_ = loop_.after(20ms, [this, deadline] { drain(deadline); });
    } else if (election_) {
      election_->resign([this] { loop_.stop(); });
    } else {
      loop_.stop();
    }
  }

  const RunOptions& options_;
  const kube::ClientConfig& config_;
  RealLoop loop_;
  Telemetry telemetry_;
  kube::Client client_;
  kube::Discovery discovery_{loop_, client_};
  kube::KindCache kind_cache_{loop_, client_};
  Caches caches_{options_.lease.ns};
  metrics::ApiSource metrics_apis_{loop_, client_, discovery_};
  std::unique_ptr<metrics::Adapter> adapter_ =
      options_.runs("metrics-adapter")
          ? std::make_unique<metrics::Adapter>(loop_, client_, caches_.cluster(), kind_cache_.kinds(),
                                               metrics_apis_)
          : nullptr;
  metrics::Source& metrics_ = adapter_ ? static_cast<metrics::Source&>(*adapter_) : metrics_apis_;
  assembly::Controllers controllers_{{loop_, caches_.cluster(), caches_.planner(), telemetry_, metrics_,
                                      [this] { return leading(); }, [this] { return caches_.synced(); }}};
  http::Router router_;
  Runtime runtime_{options_,
                   loop_,
                   telemetry_,
                   config_,
                   client_,
                   discovery_,
                   kind_cache_,
                   caches_,
                   controllers_,
                   metrics_,
                   adapter_.get(),
                   router_,
                   [this] { return leading(); }};

  std::unique_ptr<http::Server> server_;
  std::vector<std::unique_ptr<Component>> components_;
  std::unique_ptr<kube::LeaderElection> election_;
  bool synced_ = false;
  bool stopping_ = false;
  Handle drain_timer_;
  Result<> outcome_;
};

}  // namespace

Result<> run(const RunOptions& options) {
  const Result<kube::ClientConfig> config = kube::find_config(options.cluster);
  if (!config) return fail(config.error());
  return Program(options, *config).run();
}

}  // namespace headroom::app
