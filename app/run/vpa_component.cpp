#include "app/run/component.h"
#include "base/log.h"
#include "history/prometheus.h"
#include "kube/client/event_writer.h"
#include "kube/serving/https_router.h"
#include "vpa/actions.h"
#include "vpa/controller.h"
#include "vpa/usage/past_usage.h"

namespace headroom::app {
namespace {

using vpa::Applying;

class VpaComponent final : public Component {
 public:
  VpaComponent(const Runtime& runtime, Controllers& controllers, metrics::Prometheus* prometheus,
               kube::HttpsRouter* https)
      : Component(runtime), controllers_(controllers), prometheus_(prometheus), https_(https) {}

  Result<> prepare() override {
    if (run_.dry_run) options_.applying = Applying::Never;
    Caches& caches = runtime_.caches;
    caches.follow(kube::kVerticalAutoscalers,
                  "VerticalPodAutoscaler objects are not available, so no pod is sized; to add them, apply "
                  "manifests/vpa-crd.yaml");
    caches.follow(kube::kPods);
    caches.follow_workloads();
    caches.follow_jobs();
    caches.follow_autoscalers();
    caches.follow_placement();
    caches.follow(kube::kDisruptionBudgets);
    caches.follow(kube::kLimitRanges);
    caches.follow(kube::kResourceQuotas);
    if (https_ != nullptr) https_->add_pod_webhook();
    return {};
  }

  std::vector<inputs::Permission> permissions() const override {
    const inputs::Permission read_usage{"list", {.group = "metrics.k8s.io", .plural = "pods"}};
    if (options_.applying == Applying::Never) return {read_usage};
    return {read_usage, {"patch", kube::kPods, "resize"}, {"create", kube::kPods, "eviction"}};
  }

  void start() override {
    actions_ = vpa::api_actions(runtime_.client);
    events_.emplace(runtime_.loop, runtime_.client, "vertical-pod-autoscaler");
    assembly::VpaSetup setup{options_};
    setup.has_webhook = [router = https_] {
      return router != nullptr && router->is_registered(kube::kMutatingWebhooks);
    };
    if (prometheus_ != nullptr) {
      setup.load_past = [this](const std::string& ns, const kube::Reference& workload,
                               Callback<vpa::PastUsage> done) {
        const Time now = runtime_.loop.now();
        const metrics::PastQuery query = history::past_query(
            runtime_.caches.cluster(), kube::WorkloadId::of(ns, workload), now - vpa::kLongestHistory, now);
        vpa::load_past_usage(
            *prometheus_, query, [query, then = std::move(done)](Result<vpa::LoadedPast> past) {
              if (past) metrics::log_notes(query, past->notes);
              then(std::move(past).map([](vpa::LoadedPast loaded) { return std::move(loaded.usage); }));
            });
      };
    }
    controllers_.start_vpa(*actions_, *events_, std::move(setup));
    if (https_ == nullptr) return;
    https_->add_mutator([this](kube::NewPod& admitted) {
      // Under upstream's name, which tools look for.
      if (const auto change =
              controllers_.vpa_controller.value().size_new_pod(admitted.pod, admitted.dry_run))
        admitted.annotations["vpaUpdates"] = *change;
    });
  }

 private:
  Controllers& controllers_;
  metrics::Prometheus* prometheus_;
  kube::HttpsRouter* https_;
  vpa::Options options_ = run_.vpa;

  std::unique_ptr<vpa::Actions> actions_;
  std::optional<kube::EventWriter> events_;
};

}  // namespace

std::unique_ptr<Component> vpa_component(const Runtime& runtime, Controllers& controllers,
                                         metrics::Prometheus* prometheus, kube::HttpsRouter* https) {
  return std::make_unique<VpaComponent>(runtime, controllers, prometheus, https);
}

}  // namespace headroom::app
