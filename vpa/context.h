#pragma once

#include "base/async/loop.h"
#include "base/async/pacing.h"
#include "base/telemetry.h"
#include "history/persister.h"
#include "kube/events.h"
#include "metrics-adapter/source.h"
#include "vpa/decision/amounts.h"
#include "vpa/decision/hpa_target.h"
#include "vpa/options.h"
#include "vpa/recommender/usage.h"
#include "vpa/upstream_detector.h"
#include "vpa/workload.h"

namespace headroom::vpa {

// All that the controller uses of the outside: a real cluster, or one in memory.
struct World {
  Loop& loop;
  kube::Cluster& cluster;
  placement::Planner& planner;
  metrics::Source& metrics;
  Actions& actions;
  kube::EventRecorder& events;
  Telemetry& telemetry;
  std::function<bool()> leading;
  std::function<bool()> has_webhook;

  // What a workload used before now, if anything has kept that.
  std::function<void(const std::string& ns, const kube::Reference& workload, Callback<PastUsage>)> load_past;
};

// Allows a minute's worth at once.
inline TokenBucket per_minute(double rate) {
  return {from_seconds(60 / rate), std::max<int64_t>(static_cast<int64_t>(rate), 1)};
}

// What the reconcilers of all VerticalPodAutoscalers share.
struct Context : World, Options {
  Context(World world, Options options) : World(std::move(world)), Options(std::move(options)) {}

  Time started = loop.now();
  Time booted = started - loop.uptime();

  // For waits and pauses: the time as it would be, had the clock never jumped.
  Time steady_now() const { return booted + loop.uptime(); }

  UpstreamDetector upstream{loop, cluster.pods, actions};

  history::PersisterGroup histories{
      .loop = loop,
      .leading = leading,
      .kind = kube::kUsageHistories.kind,
      .missing_kind =
          "UsageHistory objects are not available, so the VPA learns afresh after each restart; to "
          "keep its history, run `kubectl apply -k manifests/crds`",
      .retry_missing = 5 * period};

  TokenBucket disruptions = per_minute(disruptions_per_minute);
  TokenBucket resizes = per_minute(resizes_per_minute);
  int futile_in_a_row = 0;  // Evictions, of any workloads.
  Time last_futile;

  Telemetry::Counter samples =
      telemetry.counter("headroom_vpa_readings_total", "Times that a VPA's usage was read, by outcome.");
  Telemetry::Counter updates_made = telemetry.counter(
      "headroom_vpa_updates_total", "Pods resized, evicted, or sized as they were created.");
  Telemetry::Counter warnings =
      telemetry.counter("headroom_vpa_warnings_total", "Warning events, by reason.");

  // Why Headroom sizes no pod at all, if that is so.
  std::optional<Diagnostic> only_recommends() const;

  // How another recommender shows, if one is at work on an object that Headroom would serve.
  std::optional<std::string> rival_recommender(const kube::VerticalAutoscaler& vpa) const;

  // Why Headroom sizes none of this object's pods, if that is so.
  std::optional<Diagnostic> only_recommends(const kube::VerticalAutoscaler& vpa) const;

  // The utilization targets of the workload's HPA, with no `demand` filled in.
  std::vector<HpaTarget> hpa_targets_of(const kube::VerticalAutoscaler& vpa) const;

  // Whether Headroom sizes this object's pods, unless it is paused.
  bool sizes_pods(const kube::VerticalAutoscaler& vpa) const {
    return vpa.spec.mode != kube::UpdateMode::Off && !only_recommends(vpa);
  }

  // The VPA's own pause or the cluster's, if one is in force. Null where Headroom sizes no pod anyway, since
  // another updater takes no notice of it.
  kube::PausePtr pause_of(const kube::VerticalAutoscaler& vpa) const;

  bool is_ours(const kube::VerticalAutoscaler& vpa) const {
    return vpa.spec.recommender.empty() || vpa.spec.recommender == recommender_name;
  }

  void warn(const kube::VerticalAutoscaler& vpa, const Diagnostic& diagnostic) const {
    warnings({{"reason", diagnostic.reason}});
    events.record(kube::kVerticalAutoscalers, vpa.meta,
                  {kube::Event::Type::Warning, diagnostic.reason, diagnostic.message});
  }
};

}  // namespace headroom::vpa
