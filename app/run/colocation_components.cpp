#include <algorithm>

#include "app/run/component.h"
#include "base/http/message.h"
#include "base/http/url.h"
#include "base/log.h"
#include "colocation/api/actions.h"
#include "colocation/api/heartbeat.h"
#include "colocation/api/reclaimer.h"
#include "colocation/upkeep/upkeep.h"
#include "colocation/webhook/admission.h"
#include "kube/objects/api_resource.h"
#include "kube/serving/https_router.h"

namespace headroom::app {
namespace {

// A pod that is being created has no UID, and often no name, so what is said of it goes to its controller.
void tell_left_alone(kube::EventRecorder& events, const kube::NewPod& admitted, const std::string& message) {
  const kube::ObjectMeta& pod = admitted.pod.meta;
  const bool owned = !pod.controller->name.empty();
  const kube::Reference subject = owned ? *pod.controller : kube::Reference{"v1", "Pod", pod.key.name};
  if (subject.name.empty()) return;
  const std::string version(split(subject.api_version, '/').back());
  events.record({.group = subject.group(), .version = version, .kind = subject.kind},
                {.key = {pod.key.ns, subject.name}, .uid = admitted.controller_uid},
                {kube::Event::Type::Warning, "NotColocated", message});
}

class ColocationComponent final : public Component {
 public:
  using Component::Component;

  Result<> prepare() override {
    caches_.follow_placement();
    caches_.follow_jobs();
    caches_.follow_one(kube::kConfigMaps, kube::sink_into(source_.written, colocation::decode_config_object),
                       source_.key);
    caches_.follow_one(kube::kConfigMaps,
                       kube::sink_into(source_.last_good, colocation::decode_config_object),
                       source_.last_good_key());
    caches_.follow(kube::kPriorityClasses);
    caches_.follow(kube::kLimitRanges);
    caches_.follow(kube::kResourceQuotas);
    if (runtime_.https != nullptr && !run_.dry_run) runtime_.https->add_pod_webhook();
    return {};
  }

  std::vector<inputs::Permission> permissions() const override {
    std::vector<inputs::Permission> needed{{"list", {.group = "metrics.k8s.io", .plural = "nodes"}},
                                           kReadPodUsage};
    if (run_.dry_run) return needed;
    needed.insert(needed.end(), {{"patch", kube::kNodes, "status"},
                                 {"create", kube::kPods, "eviction"},
                                 {"create", kube::kPriorityClasses}});
    return needed;
  }

  void start() override {
    upkeep_.emplace(controllers_.start_colocation(actions_, events_, run_.colocation), actions_, source_);
    heartbeat_.emplace(runtime_.loop, runtime_.telemetry, actions_, colocation::heartbeat_key(run_.lease),
                       run_.lease_duration, runtime_.leading);
    // An object that was replaced is told of as gone and then as new, and is not to be taken for a switch.
    source_.written.observe([this](const auto& /*before*/, const auto& /*after*/) {
      reload_soon_ = runtime_.loop.after(0s, [this] { reload(); });
    });
    reload();
    if (runtime_.https != nullptr) return start_webhook();
    log::warning("without --https-address there is no webhook, so no pod is moved onto lent capacity");
  }

  void on_leading() override {
    heartbeat_->beat();
    upkeep_->sync_soon();
  }

 private:
  void reload() {
    const std::optional<colocation::Config> config = source_.in_force(config_);
    upkeep_->sync_soon();
    if (!config || config == config_) return;
    config_ = config;
    log::info(config->enabled ? "colocation is on" : "colocation is off until its ConfigMap enables it",
              {{"configmap", source_.key.text()}});
    controllers_.configure_colocation(*config);
    upkeep_->configure(*config);
  }

  void start_webhook() {
    // A standby admits pods too, so these events do not wait for the Lease.
    webhook_client_.emplace(runtime_.loop, runtime_.telemetry, runtime_.config, runtime_.client_options());
    webhook_events_.emplace(runtime_.loop, *webhook_client_, "headroom-colocation");
    runtime_.https->add_mutator([this](kube::NewPod& admitted) {
      if (!config_) return;
      Result<kube::PodShape> shape = admit(admitted.pod, *config_, caches_.planner());
      if (shape) {
        admitted.pod.shape = std::move(*shape);
        return;
      }
      admitted.warnings.push_back("colocation leaves the pod as it is: " + shape.error().message);
      if (!admitted.dry_run) tell_left_alone(*webhook_events_, admitted, admitted.warnings.back());
    });
  }

  colocation::ConfigSource source_{
      {run_.colocation_namespace.empty() ? run_.lease.ns : run_.colocation_namespace,
       colocation::kConfigName}};
  std::optional<colocation::Config> config_;

  colocation::ApiActions actions_{runtime_.client};
  kube::EventWriter events_ = event_writer("headroom-colocation");
  std::optional<kube::Client> webhook_client_;
  std::optional<kube::EventWriter> webhook_events_;
  std::optional<colocation::Upkeep> upkeep_;
  std::optional<colocation::Heartbeat> heartbeat_;
  Handle reload_soon_;
};

using colocation::Heartbeats;

Heartbeats decode_heartbeats(JsonView list) {
  Heartbeats found;
  for (const JsonView lease : list["items"].items()) found.add(lease);
  return found;
}

// Where colocation has never run, it costs one request for each term as leader. The chart grants its rights
// only from when colocation is turned on until this is done.
class ReclaimComponent final : public Component {
 public:
  using Component::Component;

  void start() override {
    if (runtime_.leading()) on_leading();
  }

  void on_leading() override {
    reclaimer_.reset();
    look({});
  }

 private:
  void look(const Heartbeats& before) {
    next_look_.reset();
    runtime_.client.send(
        {.path = http::with_query(kube::kLeases.path(), {{"labelSelector", colocation::kHeartbeatLabel}})},
        [this, before](const Result<std::string>& body) {
          on_heartbeats(before, decode_reply(body, decode_heartbeats));
        });
  }

  void look_again(const Heartbeats& seen) {
    next_look_ =
        runtime_.loop.after(std::max(run_.lease_duration, seen.longest), [this, seen] { look(seen); });
  }

  void on_heartbeats(const Heartbeats& before, const Result<Heartbeats>& found) {
    if (!runtime_.leading()) return;
    if (!found) {
      if (found.error().http_status != http::kForbidden) look_again({});
      return;
    }
    if (found->versions.empty()) return;
    const bool seen_before = !before.versions.empty();
    const bool only_ours =
        found->versions.size() == 1 && found->versions.contains(colocation::heartbeat_key(run_.lease));
    // It stops looking, since that process's next restart would pass for its removal.
    if (!only_ours || (seen_before && found->versions != before.versions)) {
      log::info("colocation belongs to another process, so nothing is taken back");
      return reclaimer_.reset();
    }
    if (seen_before && !reclaimer_) reclaim();
    look_again(*found);
  }

  void reclaim() {
    log::info("colocation no longer runs, so all that it lent is taken back");
    reclaimer_.emplace(
        colocation::Reclaimer::World{
            runtime_.loop, runtime_.telemetry, runtime_.client, caches_.cluster(), runtime_.leading,
            [](const std::string& step) { log::info("reclaiming", {{"step", step}}); }},
        std::vector{colocation::heartbeat_key(run_.lease)});
  }

  Handle next_look_;
  std::optional<colocation::Reclaimer> reclaimer_;
};

}  // namespace

std::unique_ptr<Component> colocation_component(Runtime& runtime) {
  return std::make_unique<ColocationComponent>(runtime);
}

std::unique_ptr<Component> reclaim_component(Runtime& runtime) {
  return std::make_unique<ReclaimComponent>(runtime);
}

}  // namespace headroom::app
