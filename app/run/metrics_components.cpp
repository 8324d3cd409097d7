#include <list>

#include "app/run/component.h"
#include "base/async/ticker.h"
#include "base/files.h"
#include "base/log.h"
#include "kube/client/service_account_credentials.h"
#include "metrics-adapter/forwarding_provider.h"
#include "metrics-adapter/prometheus/provider.h"
#include "metrics-adapter/scrape/kubelets.h"
#include "metrics-adapter/scrape/pods.h"
#include "metrics-adapter/serving/server.h"

namespace headroom::app {
namespace {

// The one connection to Prometheus, and the rules for reading it.
class PrometheusComponent final : public Component {
 public:
  using Component::Component;

  Result<> prepare() override {
    if (run_.prometheus.address.empty())
      return run_.prometheus_rules.empty() ? Result<>() : fail("--prometheus-rules needs --prometheus");
    const Result<metrics::PrometheusConfig> config = inputs::prometheus_config(run_.prometheus, run_.cluster);
    if (!config) return fail(config.error());

    std::optional<metrics::Rules> rules;
    if (!run_.prometheus_rules.empty()) {
      rules_text_ = read_file(run_.prometheus_rules);
      Result<metrics::Rules> loaded = parse_rules();
      if (!loaded) return fail(loaded.error());
      rules = std::move(*loaded);
    }
    runtime_.prometheus = &client_.emplace(runtime_.loop, *config);
    runtime_.provider =
        &provider_.emplace(runtime_.loop, *client_, runtime_.kind_cache.kinds(), std::move(rules));
    return {};
  }

  void start() override {
    constexpr Duration kRereadRulesEvery = 2s;
    if (run_.prometheus_rules.empty()) return;
    runtime_.kind_cache.keep_current([] {});
    rereading_.emplace(runtime_.loop, kRereadRulesEvery, [this] { reload_rules(); });
  }

 private:
  Result<metrics::Rules> parse_rules() const {
    if (!rules_text_) return fail(rules_text_.error());
    return metrics::parse_rules(*rules_text_).map_error([this](const Error& error) {
      return Error{run_.prometheus_rules + ": " + error.message};
    });
  }

  void reload_rules() {
    const Result<std::string> text = read_file(run_.prometheus_rules);
    if (std::exchange(rules_text_, text) == text) return;
    Result<metrics::Rules> rules = parse_rules();
    if (!rules) return log::error("the old rules stay in force", {{"error", rules.error().message}});
    log::info("reloaded the rules", {{"file", run_.prometheus_rules}});
    provider_.value().replace_rules(std::move(*rules));
  }

  Result<std::string> rules_text_;
  std::optional<metrics::Prometheus> client_;
  std::optional<metrics::PrometheusProvider> provider_;
  std::optional<Ticker> rereading_;
};

class MetricsAdapterComponent final : public Component {
 public:
  using Component::Component;

  Result<> prepare() override {
    const bool has_resource_rules =
        runtime_.provider != nullptr && runtime_.provider->resource_rules() != nullptr;
    if (options_.origin == UsageOrigin::Auto)
      options_.origin = has_resource_rules ? UsageOrigin::Prometheus : UsageOrigin::Kubelets;
    if (options_.origin == UsageOrigin::Prometheus && !has_resource_rules)
      return fail("--resource-metrics=prometheus needs --prometheus-rules with resourceRules");
    for (const metrics::ForwardTarget& target : options_.forward_to) {
      if (target.authority_file.empty()) continue;
      if (const Result<std::string> content = read_file(target.authority_file); !content)
        return fail(content.error());
    }

    caches_.follow(kube::kPods);
    if (options_.origin != UsageOrigin::Api) caches_.follow(kube::kNodes);
    if (runtime_.apis != nullptr)
      server_.emplace(runtime_.loop, runtime_.telemetry, *runtime_.adapter, *runtime_.apis);
    return {};
  }

  void start() override {
    // Tokens wait neither for the Lease nor behind the controllers.
    own_client_.emplace(runtime_.loop, runtime_.telemetry, runtime_.config, runtime_.client_options(1000));
    options_.scraping.connect = runtime_.connect;
    start_usage();
    start_providers();
    if (!server_)
      log::info(
          "the metrics adapter serves only this process; to serve the cluster, set metricsAdapter.serve in "
          "the chart, or give --https-address");
  }

  // Only time ends these, and never a source: one that is dead must not take the APIs down.
  std::string unready_because() const override {
    if (runtime_.provider != nullptr && !runtime_.provider->has_tried_listing())
      return "Prometheus's series are being listed";
    return kubelets_ && !kubelets_->warm() ? "the kubelets have not been scraped twice" : "";
  }

 private:
  void start_usage() {
    if (options_.origin == UsageOrigin::Prometheus) runtime_.adapter->set_usage(*runtime_.provider);
    if (options_.origin != UsageOrigin::Kubelets) return;
    scraper_identity_.emplace(runtime_.loop, own_client_.value(), run_.kubelets.account,
                              metrics::kKubeletAccountFlag);
    runtime_.adapter->set_usage(kubelets_.emplace(
        runtime_.loop, runtime_.telemetry, caches_.cluster().nodes,
        [this] { return scraper_identity_.value().credentials(); }, options_.scraping, run_.kubelets));
  }

  // An adapter that was given metrics by name comes before Prometheus, and one that only may have them comes
  // last.
  void start_providers() {
    if (!options_.forward_to.empty())
      forward_identity_.emplace(runtime_.loop, own_client_.value(), options_.forward_account,
                                metrics::kForwardAccountFlag);
    const auto credentials = [this] { return forward_identity_.value().credentials(); };
    const auto add_forwards = [&](bool by_name) {
      for (const metrics::ForwardTarget& target : options_.forward_to) {
        if (target.metrics.has_value() == by_name)
          runtime_.adapter->add(forwards_.emplace_back(runtime_.loop, runtime_.telemetry, runtime_.config,
                                                       credentials, target));
      }
    };
    add_forwards(/*by_name=*/true);
    if (runtime_.provider != nullptr) runtime_.adapter->add(*runtime_.provider);
    if (options_.scrapes_pods)
      runtime_.adapter->add(
          pods_.emplace(runtime_.loop, runtime_.telemetry, caches_.cluster().pods, options_.scraping));
    add_forwards(/*by_name=*/false);
    runtime_.kind_cache.keep_current([this] {
      if (runtime_.provider != nullptr)
        relisting_.emplace(runtime_.loop, options_.relist_interval, [this] { runtime_.provider->relist(); });
    });
  }

  AdapterOptions options_ = run_.adapter;
  std::optional<kube::Client> own_client_;
  std::optional<kube::ServiceAccountCredentials> scraper_identity_;
  std::optional<kube::ServiceAccountCredentials> forward_identity_;
  std::optional<metrics::Kubelets> kubelets_;
  std::optional<metrics::ScrapedPods> pods_;
  std::list<metrics::ForwardingProvider> forwards_;
  std::optional<Ticker> relisting_;
  std::optional<metrics::Server> server_;
};

}  // namespace

std::unique_ptr<Component> prometheus_component(Runtime& runtime) {
  return std::make_unique<PrometheusComponent>(runtime);
}

std::unique_ptr<Component> metrics_adapter_component(Runtime& runtime) {
  return std::make_unique<MetricsAdapterComponent>(runtime);
}

}  // namespace headroom::app
