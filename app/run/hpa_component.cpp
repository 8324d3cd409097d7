#include "app/run/component.h"
#include "history/prometheus.h"
#include "hpa/actions.h"
#include "hpa/prediction/forecast_provider.h"
#include "kube/client/event_writer.h"
#include "metrics-adapter/adapter.h"
#include "metrics-adapter/prometheus/provider.h"

namespace headroom::app {
namespace {

using hpa::StockHpas;

class HpaComponent final : public Component {
 public:
  HpaComponent(const Runtime& runtime, Controllers& controllers, metrics::PrometheusProvider* prometheus,
               metrics::Adapter* adapter)
      : Component(runtime), controllers_(controllers), prometheus_(prometheus), adapter_(adapter) {}

  Result<> prepare() override {
    if (run_.dry_run || options_.observe_only) options_.stock_hpas = StockHpas::Observe;
    Caches& caches = runtime_.caches;
    caches.follow(kube::kPods);
    caches.follow_workloads();
    caches.follow_autoscalers();
    if (checks_room_) caches.follow_placement();
    caches.follow(kube::kLoadHistories,
                  "LoadHistory objects are not available, so predictive scaling learns afresh after each "
                  "restart; to keep its history, run `kubectl apply -k manifests/crds`");
    return {};
  }

  std::vector<inputs::Permission> permissions() const override {
    const inputs::Permission read_usage{"list", {.group = "metrics.k8s.io", .plural = "pods"}};
    if (options_.stock_hpas == StockHpas::Observe) return {read_usage};
    return {read_usage,
            {"patch", kube::kHpas, "status"},
            {"patch", kube::kDeployments, "scale"},
            {"create", kube::kEvents}};
  }

  void start() override {
    actions_ = hpa::api_actions(runtime_.client, runtime_.discovery);
    events_.emplace(runtime_.loop, runtime_.client, "horizontal-pod-autoscaler");
    controllers_.start_hpa(*actions_, *events_, {options_, checks_room_, past_loader()});
    if (adapter_ != nullptr)
      adapter_->add_first(forecasts_.emplace(runtime_.loop, controllers_.hpa_controller.value()));
  }

 private:
  hpa::LoadPast past_loader() const {
    if (prometheus_ == nullptr) return nullptr;
    return [this](const kube::WorkloadId& id, const kube::MetricId& metric, Time from, const auto& done) {
      const metrics::PastQuery query =
          history::past_query(runtime_.caches.cluster(), id, from, runtime_.loop.now());
      prometheus_->trace(query, metric, 1min, [query, done](Result<metrics::Trace> read) {
        if (read) metrics::log_notes(query, read->notes);
        done(std::move(read).map([](metrics::Trace trace) { return std::move(trace.points); }));
      });
    };
  }

  Controllers& controllers_;
  metrics::PrometheusProvider* prometheus_;
  metrics::Adapter* adapter_;
  hpa::Options options_ = run_.hpa;
  bool checks_room_ = run_.hpa_checks_room && !run_.dry_run;
  std::unique_ptr<hpa::Actions> actions_;
  std::optional<kube::EventWriter> events_;
  std::optional<hpa::ForecastProvider> forecasts_;
};

}  // namespace

std::unique_ptr<Component> hpa_component(const Runtime& runtime, Controllers& controllers,
                                         metrics::PrometheusProvider* prometheus, metrics::Adapter* adapter) {
  return std::make_unique<HpaComponent>(runtime, controllers, prometheus, adapter);
}

}  // namespace headroom::app
