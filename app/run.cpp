#include "app/run.h"

#include <array>

#include <unistd.h>

#include "app/caches.h"
#include "app/preflight.h"
#include "app/version.h"
#include "base/http/server.h"
#include "base/log.h"
#include "hpa/api_actions.h"
#include "hpa/controller.h"
#include "kube/client/event_writer.h"
#include "kube/client/leader_election.h"
#include "metrics-adapter/api_source.h"
#include "scheduler/api_actions.h"
#include "scheduler/scheduler.h"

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
    auto server = http::Server::listen(loop_, options_.http_address,
                                       [this](const auto& request) { return serve(request); });
    if (!server) return fail("{}; choose another --http-address", server.error().message);
    server_ = std::move(*server);
    telemetry_.gauge("headroom_build_info", "Always 1, labelled with the version.")(
        {{"version", std::string(version())}}, 1);
    telemetry_.before_scrape(
        [this, gauge = telemetry_.gauge("headroom_leader", "1 on the replica that writes.")] {
          gauge({}, leading() ? 1 : 0);
        });
    loop_.on_termination_signal([this] { stop(); });
    check_access(client_, config_.origin, options_,
                 [this](const Result<>& checked) { on_access_checked(checked); });
    loop_.run();
    return outcome_;
  }

 private:
  bool holds_lease() const {
    return options_.leader_elect ? election_ && election_->leading() : !options_.dry_run;
  }
  bool leading() const { return holds_lease() && !stopping_; }

  http::Response serve(const http::Request& request) const {
    const auto text = [](int status, std::string body) {
      return http::Response{
          status, {{"content-type", "text/plain; version=0.0.4; charset=utf-8"}}, std::move(body)};
    };
    const std::string_view path = http::path_of(request.target);
    if (path == "/metrics") return text(200, telemetry_.scrape());
    if (path == "/healthz") return text(200, "ok\n");
    if (path != "/readyz") return text(http::kNotFound, "not found; try /healthz, /readyz or /metrics\n");
    if (stopping_) return text(http::kUnavailable, "stopping\n");
    return synced_ ? text(200, "ok\n") : text(http::kUnavailable, "the caches have not synced\n");
  }

  void on_access_checked(const Result<>& checked) {
    outcome_ = checked;
    if (!checked) {
      loop_.stop();
      return;
    }
    log::info("starting", {{"version", std::string(version())},
                           {"server", config_.server.text()},
                           {"http", server_->address()}});
    client_.gate_writes([this] { return holds_lease(); });
    caches_ = std::make_unique<Caches>(loop_, client_, telemetry_, options_, [this] { on_synced(); });
  }

  void on_synced() {
    if (!synced_) start_controllers();
    if (scheduler_) scheduler_->run_soon();
  }

  void start_controllers() {
    synced_ = true;
    kube::Cluster& cluster = caches_->cluster();
    const auto is_leading = [this] { return leading(); };
    if (options_.runs_hpa) {
      hpa_ = std::make_unique<hpa::Controller>(
          hpa::World{loop_, cluster, metrics_, hpa_actions_, hpa_events_, telemetry_, is_leading},
          options_.hpa);
    }
    if (options_.runs_scheduler) {
      // Half of a list would show free room that is taken.
      const auto may_place = [this] { return leading() && caches_->synced(); };
      scheduler_ = std::make_unique<scheduler::Scheduler>(
          scheduler::World{loop_, cluster, scheduler_actions_, scheduler_events_, telemetry_, may_place},
          options_.scheduler_name);
    }
    log::info("ready", {{"pods", std::to_string(cluster.pods.all().size())},
                        {"autoscalers",
                         std::to_string(cluster.hpas.all().size() + cluster.autoscalers.all().size())}});
    if (options_.leader_elect) start_election();
  }

  void start_election() {
    const auto on_missing_namespace = [this] {
      outcome_ =
          fail("there is no namespace {} for the Lease; check --leader-elect-namespace", options_.lease.ns);
      loop_.stop();
    };
    election_ = std::make_unique<kube::LeaderElection>(
        loop_, client_,
        kube::ElectionOptions{options_.lease, host_name() + "_" + random_hex(8), options_.lease_duration,
                              on_missing_namespace},
        [this] {
          if (hpa_) hpa_->sync_all();
          if (scheduler_) scheduler_->run_soon();
        });
  }

  // A second signal does not wait.
  void stop() {
    if (std::exchange(stopping_, true) || !synced_) {
      loop_.stop();
      return;
    }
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
  metrics::ApiSource metrics_{loop_, client_, discovery_};
  hpa::ApiActions hpa_actions_{client_, discovery_};
  kube::EventWriter hpa_events_{loop_, client_, "horizontal-pod-autoscaler"};
  scheduler::ApiActions scheduler_actions_{client_};
  kube::EventWriter scheduler_events_{loop_, client_, options_.scheduler_name};

  std::unique_ptr<http::Server> server_;
  std::unique_ptr<Caches> caches_;
  std::unique_ptr<hpa::Controller> hpa_;
  std::unique_ptr<scheduler::Scheduler> scheduler_;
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
