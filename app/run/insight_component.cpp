#include "app/run/component.h"
#include "base/formats/json_writer.h"
#include "base/log.h"
#include "insight/anomalies/anomaly.h"
#include "insight/api.h"
#include "insight/capacity/history.h"
#include "insight/capacity/prometheus_past.h"
#include "insight/capacity/tracker.h"
#include "insight/dashboard/page_data.h"
#include "insight/dashboard/server.h"
#include "insight/monitoring/monitor.h"
#include "insight/read_tokens.h"
#include "insight/usage_summary.h"
#include "insight/workloads/documents.h"
#include "insight/workloads/explainer.h"
#include "kube/client/service_account_credentials.h"
#include "kube/serving/https_router.h"
#include "metrics-adapter/scrape/summaries.h"

namespace headroom::app {
namespace {

// Explanations, the capacity history, alerts and the dashboard. Its writes and the kubelets' summaries are
// best effort, so it needs no right to them.
class InsightComponent final : public Component {
 public:
  using Component::Component;

  Result<> prepare() override {
    caches_.follow_autoscalers();
    caches_.follow_placement();
    caches_.follow_jobs();
    caches_.follow(kube::kVerticalAutoscalers,
                   "VerticalPodAutoscaler objects are not available, so none is explained");
    prepare_capacity();
    prepare_dashboard();
    if (runtime_.apis == nullptr) return {};
    runtime_.apis->add(
        {insight::kApiGroup, insight::kApiVersion,
         [this](const kube::ApiCall& call, const Callback<http::Part>& done) { api_.serve(call, done); }});
    runtime_.https->add({std::string(insight::kProxiedPrefix), kube::kApiServices,
                         [this](const http::Request& request, const http::Server::Respond& respond) {
                           if (!proxied_)
                             return respond(kube::status_response({"Headroom is starting, or only reads"}));
                           proxied_->serve(request, respond);
                         }});
    return {};
  }

  std::vector<inputs::Permission> permissions() const override {
    if (!reviews_tokens_) return {};
    return {{"create", {.group = "authentication.k8s.io", .plural = "tokenreviews"}},
            {"create", {.group = "authorization.k8s.io", .plural = "subjectaccessreviews"}}};
  }

  void start() override {
    hpa::Controller* hpa = controllers_.hpa_controller ? &*controllers_.hpa_controller : nullptr;
    workloads_.emplace(
        insight::WorkloadExplainer::Sources{runtime_.loop, caches_.cluster(), hpa, &caches_.planner()});
    offer(*workloads_, api_);
    if (runtime_.apis == nullptr) {
      log::info("`headroom explain` asks this process only if it is given --https-address");
    } else if (!run_.dry_run) {
      // Every replica answers, so this client does not wait for the Lease. Strangers can make it work.
      token_client_.emplace(runtime_.loop, runtime_.telemetry, runtime_.config, runtime_.client_options(50));
      proxied_.emplace(runtime_.loop, *token_client_, api_);
    }
    summary_cache_.emplace(runtime_.loop, caches_.cluster(), controllers_.poller.value()).observe([this] {
      // Half of a list would show as a dip.
      if (caches_.synced()) tracker_->record(*summary_cache_->usage_summary());
    });
    start_monitor();
    start_dashboard();
  }

  void on_leading() override {
    if (summaries_) summaries_->adjust();
  }

  void add_final_saves(history::FinalSaves& saves) const override {
    if (tracker_) tracker_->add_final_saves(saves);
  }

  Walk append_metrics(std::string& page) const override {
    return monitor_ ? monitor_->append_metrics(page) : in_sequence({});
  }

 private:
  void prepare_capacity() {
    insight::CapacityTracker::World world{runtime_.loop, runtime_.leading,
                                          history::load_history_storage(runtime_.client), run_.lease.ns,
                                          history::kRoundsBetweenSaves * run_.poll_period};
    if (runtime_.prometheus != nullptr) {
      world.load_past = [this](Callback<insight::ClusterHistory> done) {
        const Time now = runtime_.loop.now();
        insight::load_cluster_past(
            *runtime_.prometheus, now - insight::kHistoryKept, now,
            [then = std::move(done)](Result<insight::ClusterPast> past) {
              for (const std::string& note : past ? past->notes : metrics::Notes())
                log::warning("the cluster's history in Prometheus is incomplete", {{"note", note}});
              then(std::move(past).map([](insight::ClusterPast read) { return std::move(read.history); }));
            });
      };
    }
    tracker_.emplace(std::move(world));
    api_.add(
        {.plural = insight::kCapacityHistories,
         .kind = "CapacityHistory",
         .namespaced = false,
         .get = [this](const kube::ObjectKey& key) { return serve_history(key.name, runtime_.loop.now()); }});
  }

  Result<Json> serve_history(const std::string& name, Time now) const {
    if (name != insight::kClusterHistoryName)
      return fail(
          Error{fmt::format("the only one is named {}", insight::kClusterHistoryName), http::kNotFound});
    return Json{{"data", kube::encode_load_history(
                             insight::store_history(tracker_->recorder().history(), now))["data"]}};
  }

  void start_monitor() {
    if (run_.reads_summaries && !run_.dry_run) start_summaries();
    monitor_.emplace(
        insight::Monitor::World{
            .loop = runtime_.loop,
            .cluster = caches_.cluster(),
            .poller = controllers_.poller.value(),
            .history = controllers_.workload_history.value(),
            .summary_cache = *summary_cache_,
            .events = events_,
            .telemetry = runtime_.telemetry,
            .troubles =
                [this](const insight::UseTrouble& use) { return workloads_->walk_scaling_troubles(use); },
            .leading = runtime_.leading,
            .exporting = [this] { return run_.dry_run || runtime_.leading(); },
            .summaries = summaries_ ? &*summaries_ : nullptr,
            .pauses = [this] { return insight::Pauses{workloads_->pauses(), workloads_->cluster_pause()}; },
            .own_namespace = run_.lease.ns},
        run_.monitor);
    api_.add(insight::anomalies_resource(monitor_->anomalies()));
  }

  void start_summaries() {
    kubelet_token_client_.emplace(runtime_.loop, runtime_.telemetry, runtime_.config,
                                  runtime_.client_options());
    identity_.emplace(runtime_.loop, *kubelet_token_client_, run_.kubelets.account,
                      metrics::kKubeletAccountFlag);
    summaries_.emplace(
        runtime_.loop, runtime_.telemetry, caches_.cluster().nodes,
        [this] { return identity_.value().credentials(); }, runtime_.leading,
        metrics::SummaryOptions{run_.kubelets, runtime_.connect, run_.poll_period});
  }

  // What counts is where it listens, and not who calls: behind a sidecar every caller seems to be on
  // loopback.
  void prepare_dashboard() {
    const bool exposed = !http::is_loopback(run_.http_address);
    runtime_.plain.add_for_other_paths(handler_for({"/", exposed}));
    reviews_tokens_ = exposed || runtime_.https != nullptr;
    if (runtime_.https == nullptr) return;
    const http::Server::AsyncHandler aggregated = handler_for({"/dashboard/"});
    runtime_.https->add({"/dashboard", kube::kApiServices, aggregated});
  }

  void start_dashboard() {
    const auto lending = [this](const std::string& node) {
      const colocation::NodeView* view =
          !controllers_.colocation_controller ? nullptr : controllers_.colocation_controller->view_of(node);
      return view == nullptr || view->state == colocation::State::Off ? "" : view->why;
    };
    page_data_.emplace(insight::dashboard::Sources{
        runtime_.loop, controllers_.poller.value(), controllers_.workload_history.value(), *summary_cache_,
        *workloads_, *tracker_, [this] { return monitor_.value().alerts(); }, lending});
    server_.open(runtime_.loop, *page_data_, reviews_tokens_ ? &runtime_.auth() : nullptr);
  }

  http::Server::AsyncHandler handler_for(insight::dashboard::Server::Mount mount) {
    return [this, mount](const http::Request& request, const auto& respond) {
      server_.serve(mount, request, respond);
    };
  }

  std::optional<insight::WorkloadExplainer> workloads_;
  insight::Api api_{runtime_.loop};
  std::optional<kube::Client> token_client_;
  std::optional<insight::ProxiedApi> proxied_;
  std::optional<insight::UsageSummaryCache> summary_cache_;
  std::optional<insight::CapacityTracker> tracker_;
  std::optional<kube::Client> kubelet_token_client_;  // A standby too keeps a token ready.
  std::optional<kube::ServiceAccountCredentials> identity_;
  std::optional<metrics::KubeletSummaries> summaries_;
  kube::EventWriter events_ = event_writer("headroom");
  std::optional<insight::Monitor> monitor_;
  bool reviews_tokens_ = false;
  std::optional<insight::dashboard::PageData> page_data_;
  insight::dashboard::Server server_;
};

}  // namespace

std::unique_ptr<Component> insight_component(Runtime& runtime) {
  return std::make_unique<InsightComponent>(runtime);
}

}  // namespace headroom::app
