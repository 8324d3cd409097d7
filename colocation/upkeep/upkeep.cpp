#include "colocation/upkeep/upkeep.h"

#include <utility>

#include "base/http/message.h"
#include "base/log.h"
#include "colocation/upkeep/plans.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/lending.h"

namespace headroom::colocation {

Upkeep::Upkeep(World world, ObjectActions& objects, const ConfigSource& source)
    : world_(std::move(world)), objects_(objects), source_(source) {
  world_.cluster.priority_classes.observe([this](const auto& /*before*/, const auto& after) {
    if (!after) sync_soon();
  });
}

void Upkeep::configure(const Config& config) {
  constexpr Duration kSettlingTime = 3s;
  if (std::exchange(config_, config) == config) return;
  settled_at_ = world_.loop.uptime() + kSettlingTime;
  once_settled_ = world_.loop.after(kSettlingTime, [this] { sync(); });
}

void Upkeep::sync_soon() {
  soon_ = world_.loop.after(0s, [this] { sync(); });
}

void Upkeep::sync() {
  if (!world_.leading()) return;
  back_up_config();
  if (!config_) return;
  const bool settled = world_.loop.uptime() >= settled_at_;
  const kube::PausePtr pause = kube::in_force(world_.cluster.pause, world_.loop.now());
  sync_priority_classes(*config_, settled);
  sync_placeholders(*config_);
  tell_of_pause(pause);
  if (settled && !pause) fall_back_waiting_pods(*config_);
}

// Counts a failure of the action. What is there already, or gone already, is as it should be.
Callback<> Upkeep::reporting(const char* action) {
  return lifetime_.guard([this, action](const Result<>& outcome) {
    if (!outcome && outcome.error().http_status != http::kNotFound &&
        outcome.error().http_status != http::kConflict)
      failures_.report(action, outcome.error());
  });
}

// Keeps a copy of the last good ConfigMap, and warns once of each version that needs a change.
void Upkeep::back_up_config() {
  const auto written = source_.written.find(source_.key);
  if (!written) return;
  const auto warn_once = [&](const char* reason, const std::string& message) {
    if (std::exchange(warned_version_, written->meta.resource_version) == written->meta.resource_version)
      return;
    world_.events.record(kube::kConfigMaps, written->meta, {kube::Event::Type::Warning, reason, message});
    log::warning("colocation's ConfigMap needs a change",
                 {{"configmap", source_.key.text()}, {"why", message}});
  };
  if (!written->config) {
    return warn_once("InvalidConfig", fmt::format("{}; {}", written->config.error().message,
                                                  config_ ? "the last good configuration stays in force"
                                                          : "colocation waits for a good one"));
  }
  if (written->config->sets_online_priority) {
    warn_once("NoEffect",
              "online-service's priority and preemption-policy have no effect, since anyone may label a pod; "
              "name a PriorityClass in the pod's template");
  }
  const auto copy = source_.last_good.find(source_.last_good_key());
  if (!copy || copy->data != written->data) objects_.copy_config(*written, reporting("copy_config"));
}

// Tells each borrower that waits why nothing is lent, once. Another scheduler says only that resources are
// short.
void Upkeep::tell_of_pause(const kube::PausePtr& pause) {
  if (!pause) return told_of_pause_.clear();
  for (const auto& [key, pod] : world_.planner.unbound_pods()) {
    if (!kube::borrows(*pod->shape) || !told_of_pause_.insert(pod->meta.uid).second) continue;
    world_.events.record(kube::kPods, pod->meta,
                         {kube::Event::Type::Normal, "LendingPaused",
                          "nothing is lent while Headroom is " + kube::describe(*pause)});
  }
}

// The API server refuses a pod whose class is gone, so none is deleted while a webhook may still use it.
void Upkeep::sync_priority_classes(const Config& config, bool may_delete) {
  const ClassChanges changes = class_changes(config, world_.cluster.priority_classes);
  for (const kube::PriorityClass& missing : changes.missing)
    objects_.create_class(missing, reporting("create_class"));
  if (!may_delete) return;
  for (const kube::PriorityClass& unwanted : changes.unwanted)
    objects_.remove(kube::kPriorityClasses, unwanted.meta, reporting("delete_class"));
}

void Upkeep::sync_placeholders(const Config& config) {
  const bool wanted = config.enabled && config.most_placeholders > 0 && world_.coming_replicas;
  const PlaceholderChanges changes = plan_placeholders(
      config,
      wanted ? world_.coming_replicas(config.placeholders_ahead) : std::vector<placement::NewReplicas>(),
      source_.key.ns, world_.planner);
  for (const kube::PodPtr& unwanted : changes.unwanted)
    objects_.remove(kube::kPods, unwanted->meta, reporting("delete_placeholder"));
  const auto owner = source_.written.find(source_.key);
  if (!owner || !world_.cluster.priority_classes.find({"", kPlaceholderClass})) return;
  for (const Placeholder& missing : changes.missing)
    objects_.create_placeholder(missing, config, owner->meta, reporting("create_placeholder"));
}

void Upkeep::fall_back_waiting_pods(const Config& config) {
  const std::string cause = config.enabled ? "no node lends what it requests" : "colocation is off";
  for (const Fallback& fallback : plan_fallbacks(config, world_.planner, world_.loop.now())) {
    const std::string message =
        fallback.node.empty()
            ? cause + ", so it makes way for a pod with native requests"
            : fmt::format("{}, so it is bound to {}, which has the room", cause, fallback.node);
    const auto done = [this, pod = fallback.pod, message](const Result<>& outcome) {
      if (!outcome) return reporting("rescue")(outcome);
      world_.events.record(kube::kPods, pod->meta, {kube::Event::Type::Normal, "NothingToBorrow", message});
    };
    objects_.fall_back(fallback, lifetime_.guard(done));
  }
}

}  // namespace headroom::colocation
