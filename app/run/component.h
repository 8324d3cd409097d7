#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "app/command_line.h"
#include "app/run/caches.h"
#include "app/run/program.h"
#include "assembly/controllers.h"
#include "base/async/real_loop.h"
#include "base/async/walk.h"
#include "base/http/lean_client.h"
#include "base/http/router.h"
#include "inputs/cluster/permissions.h"
#include "kube/client/discovery.h"
#include "kube/client/event_writer.h"
#include "kube/serving/aggregated_apis.h"
#include "metrics-adapter/adapter.h"
#include "metrics-adapter/api_source.h"
#include "metrics-adapter/prometheus/provider.h"

// The wiring of `headroom run`: each component connects one part of the product to the real cluster.
namespace headroom::app {

inline const inputs::Permission kReadPodUsage{"list", {.group = "metrics.k8s.io", .plural = "pods"}};

// What every component may use. It outlives them all.
struct Runtime {
  Runtime(const RunOptions& flags, const kube::ClientConfig& connection, std::function<bool()> is_leading)
      : options(flags), config(connection), leading(std::move(is_leading)) {}

  kube::ClientOptions client_options(double requests_per_second = 200) const {
    return {requests_per_second, fmt::format("headroom/{}", version()), connect};
  }

  const RunOptions& options;
  const kube::ClientConfig& config;
  std::function<bool()> leading;

  RealLoop loop;
  Telemetry telemetry;
  http::Connector connect = http::lean_connector(loop);
  kube::Client client{loop, telemetry, config, client_options(options.requests_per_second)};
  kube::Discovery discovery{loop, client};
  kube::KindCache kind_cache{loop, client};
  Caches caches{options.lease.ns};
  metrics::ApiSource metrics_apis{loop, client, discovery};
  std::unique_ptr<metrics::Adapter> adapter =
      options.runs("metrics-adapter") ? std::make_unique<metrics::Adapter>(loop, client, caches.cluster(),
                                                                           kind_cache.kinds(), metrics_apis)
                                      : nullptr;
  metrics::Source& source = adapter ? static_cast<metrics::Source&>(*adapter) : metrics_apis;
  // Each is empty until its component starts.
  assembly::Controllers controllers{{loop, caches.cluster(), caches.planner(), telemetry, source, leading,
                                     [this] { return caches.synced(); }}};
  http::Router plain;  // What --http-address serves.

  // The first two components own the rest, and set it in prepare(). A pointer stays null without
  // --prometheus, or without --https-address.
  metrics::Prometheus* prometheus = nullptr;
  metrics::PrometheusProvider* provider = nullptr;
  kube::HttpsRouter* https = nullptr;
  kube::AggregatedApis* apis = nullptr;
  std::function<kube::DelegatedAuth&()> auth;  // Not before start(). With no `https` it knows tokens only.
};

class Component {
 public:
  explicit Component(Runtime& runtime) : runtime_(runtime) {}
  virtual ~Component() = default;

  // Reads its files and names the caches that it needs. The cluster has not been reached yet.
  virtual Result<> prepare() { return {}; }

  // Beyond listing and watching those caches.
  virtual std::vector<inputs::Permission> permissions() const { return {}; }

  // Once, when the caches have first synced, and after the components that came before it.
  virtual void start() = 0;

  // After start(): why /readyz should still fail, or empty.
  virtual std::string unready_because() const { return ""; }

  // This replica has become the leader.
  virtual void on_leading() {}

  // The process is about to stop. For histories that the controllers do not hold.
  virtual void add_final_saves(history::FinalSaves& /*saves*/) const {}

  // Series that are too many for Telemetry, in Prometheus's text format.
  virtual Walk append_metrics(std::string& /*page*/) const { return in_sequence({}); }

 protected:
  kube::EventWriter event_writer(std::string source) const {
    return {runtime_.loop, runtime_.client, std::move(source)};
  }

  Runtime& runtime_;
  const RunOptions& run_ = runtime_.options;
  Caches& caches_ = runtime_.caches;
  assembly::Controllers& controllers_ = runtime_.controllers;
};

std::unique_ptr<Component> prometheus_component(Runtime& runtime);
std::unique_ptr<Component> https_component(Runtime& runtime);
std::unique_ptr<Component> metrics_adapter_component(Runtime& runtime);
std::unique_ptr<Component> hpa_component(Runtime& runtime);
std::unique_ptr<Component> vpa_component(Runtime& runtime);
std::unique_ptr<Component> scheduler_component(Runtime& runtime);
std::unique_ptr<Component> history_component(Runtime& runtime);
std::unique_ptr<Component> colocation_component(Runtime& runtime);
std::unique_ptr<Component> insight_component(Runtime& runtime);

// Runs in colocation's place, and cleans up if an earlier holder of the same Lease ran colocation.
std::unique_ptr<Component> reclaim_component(Runtime& runtime);

}  // namespace headroom::app
