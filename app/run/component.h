#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "app/run/caches.h"
#include "app/run/program.h"
#include "assembly/controllers.h"
#include "base/async/real_loop.h"
#include "base/async/ticker.h"
#include "base/http/lean_client.h"
#include "base/http/router.h"
#include "inputs/cluster/permissions.h"
#include "kube/client/discovery.h"
#include "kube/client/event_writer.h"
#include "kube/serving/aggregated_apis.h"
#include "metrics-adapter/adapter.h"
#include "metrics-adapter/prometheus/provider.h"

// The wiring of `headroom run`: each component connects one part of the product to the real cluster.
namespace headroom::app {

inline const inputs::Permission kReadPodUsage{"list", {.group = "metrics.k8s.io", .plural = "pods"}};

// What every component may use, for as long as it lives.
struct Runtime {
  const RunOptions& options;
  RealLoop& loop;
  Telemetry& telemetry;
  const kube::ClientConfig& config;
  kube::Client& client;
  kube::Discovery& discovery;
  kube::KindCache& kind_cache;
  Caches& caches;
  assembly::Controllers& controllers;  // Each is empty until its component starts.
  std::function<bool()> leading;
  http::Connector scraping = http::lean_connector(loop);
};

class Component {
 public:
  explicit Component(const Runtime& runtime) : runtime_(runtime) {}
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

  // Series that are too many for Telemetry, in Prometheus's text format.
  virtual void append_metrics(std::string& /*page*/) const {}

 protected:
  kube::EventWriter event_writer(std::string source) const {
    return {runtime_.loop, runtime_.client, std::move(source)};
  }

  const Runtime& runtime_;
  const RunOptions& run_ = runtime_.options;
  Caches& caches_ = runtime_.caches;
  assembly::Controllers& controllers_ = runtime_.controllers;
};

// The port on which the API server calls Headroom, its certificate, and who may come in.
class HttpsServer : public Component {
 public:
  using Component::Component;

  // These two are null without --https-address.
  virtual kube::HttpsRouter* router() = 0;
  virtual kube::AggregatedApis* apis() = 0;

  // Not before start(). Without --https-address it knows tokens only.
  virtual kube::DelegatedAuth& auth() = 0;
};

// The one connection to Prometheus, and the rules for reading it. Both are null without --prometheus.
class PrometheusConnection final : public Component {
 public:
  using Component::Component;

  Result<> connect();
  void start() override;

  metrics::Prometheus* client() { return client_ ? &*client_ : nullptr; }
  metrics::PrometheusProvider* provider() { return provider_ ? &*provider_ : nullptr; }

 private:
  Result<metrics::Rules> parse_rules() const;
  void reload_rules();

  Result<std::string> rules_text_;
  std::optional<metrics::Prometheus> client_;
  std::optional<metrics::PrometheusProvider> provider_;
  std::optional<Ticker> rereading_;
};

// `plain` is what --http-address serves. A pointer is null where that part is off.
std::unique_ptr<HttpsServer> https_component(const Runtime& runtime, http::Router& plain);
std::unique_ptr<Component> metrics_adapter_component(const Runtime& runtime, metrics::Adapter& adapter,
                                                     PrometheusConnection& prometheus,
                                                     kube::AggregatedApis* apis);
std::unique_ptr<Component> hpa_component(const Runtime& runtime, metrics::PrometheusProvider* prometheus,
                                         metrics::Adapter* adapter);
std::unique_ptr<Component> vpa_component(const Runtime& runtime, metrics::Prometheus* prometheus,
                                         kube::HttpsRouter* https);
std::unique_ptr<Component> scheduler_component(const Runtime& runtime);
std::unique_ptr<Component> history_component(const Runtime& runtime, metrics::UsageSource& usage,
                                             metrics::Prometheus* prometheus);
std::unique_ptr<Component> colocation_component(const Runtime& runtime, kube::HttpsRouter* https);
std::unique_ptr<Component> insight_component(const Runtime& runtime, metrics::Prometheus* prometheus,
                                             HttpsServer& https, http::Router& plain);

// Runs in colocation's place, and cleans up if an earlier holder of the same Lease ran colocation.
std::unique_ptr<Component> reclaim_component(const Runtime& runtime);

}  // namespace headroom::app
