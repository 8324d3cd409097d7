#include "colocation/upkeep/jobs.h"

#include "base/http/message.h"
#include "base/log.h"
#include "colocation/upkeep/fallback.h"
#include "colocation/upkeep/placeholders.h"
#include "colocation/upkeep/priority_classes.h"
#include "kube/objects/api_resource.h"
#include "kube/objects/lending.h"

namespace headroom::colocation {

Callback<> UpkeepContext::reporting(const char* action) {
  return lifetime.guard([this, action](const Result<>& outcome) {
    if (!outcome && outcome.error().http_status != http::kNotFound &&
        outcome.error().http_status != http::kConflict)
      failures.report(action, outcome.error());
  });
}

void ConfigBackup::sync(UpkeepContext& context, bool has_good_config) {
  const auto written = context.source.written.find(context.source.key);
  if (!written) return;
  const auto warn_once = [&](const char* reason, const std::string& message) {
    if (std::exchange(warned_version_, written->meta.resource_version) == written->meta.resource_version)
      return;
    context.events.record(kube::kConfigMaps, written->meta, {kube::Event::Type::Warning, reason, message});
    log::warning("colocation's ConfigMap needs a change",
                 {{"configmap", context.source.key.text()}, {"why", message}});
  };
  if (!written->config) {
    return warn_once("InvalidConfig",
                     fmt::format("{}; {}", written->config.error().message,
                                 has_good_config ? "the last good configuration stays in force"
                                                 : "colocation waits for a good one"));
  }
  if (written->config->sets_online_priority) {
    warn_once("NoEffect",
              "online-service's priority and preemption-policy have no effect, since anyone may label a pod; "
              "name a PriorityClass in the pod's template");
  }
  const auto copy = context.source.last_good.find(context.source.last_good_key());
  if (!copy || copy->data != written->data)
    context.objects.copy_config(*written, context.reporting("copy_config"));
}

void PauseNotifier::sync(UpkeepContext& context, const kube::PausePtr& pause) {
  if (!pause) return told_.clear();
  for (const auto& [key, pod] : context.cluster.pods.all()) {
    if (!pod->node_name.empty() || !kube::borrows(*pod->shape) || !told_.insert(pod->meta.uid).second)
      continue;
    context.events.record(kube::kPods, pod->meta,
                          {kube::Event::Type::Normal, "LendingPaused",
                           "nothing is lent while Headroom is " + kube::describe(*pause)});
  }
}

void sync_priority_classes(UpkeepContext& context, const Config& config, bool may_delete) {
  const ClassChanges changes = class_changes(config, context.cluster.priority_classes);
  for (const kube::PriorityClass& missing : changes.missing)
    context.objects.create_class(missing, context.reporting("create_class"));
  if (!may_delete) return;
  for (const kube::PriorityClass& unwanted : changes.unwanted)
    context.objects.remove(kube::kPriorityClasses, unwanted.meta, context.reporting("delete_class"));
}

void sync_placeholders(UpkeepContext& context, const Config& config) {
  const bool wanted = config.enabled && config.most_placeholders > 0 && context.coming_replicas;
  const PlaceholderChanges changes = plan_placeholders(
      config,
      wanted ? context.coming_replicas(config.placeholders_ahead) : std::vector<placement::NewReplicas>(),
      context.source.key.ns, context.planner);
  for (const kube::PodPtr& unwanted : changes.unwanted)
    context.objects.remove(kube::kPods, unwanted->meta, context.reporting("delete_placeholder"));
  const auto owner = context.source.written.find(context.source.key);
  if (!owner || !context.cluster.priority_classes.find({"", kPlaceholderClass})) return;
  for (const Placeholder& missing : changes.missing)
    context.objects.create_placeholder(missing, config, owner->meta, context.reporting("create_placeholder"));
}

void fall_back_waiting_pods(UpkeepContext& context, const Config& config) {
  const std::string cause = config.enabled ? "no node lends what it requests" : "colocation is off";
  for (const Fallback& fallback : plan_fallbacks(config, context.planner, context.loop.now())) {
    const std::string message =
        fallback.node.empty()
            ? cause + ", so it makes way for a pod with native requests"
            : fmt::format("{}, so it is bound to {}, which has the room", cause, fallback.node);
    const auto done = [&context, pod = fallback.pod, message](const Result<>& outcome) {
      if (!outcome) return context.reporting("rescue")(outcome);
      context.events.record(kube::kPods, pod->meta, {kube::Event::Type::Normal, "NothingToBorrow", message});
    };
    context.objects.fall_back(fallback, context.lifetime.guard(done));
  }
}

}  // namespace headroom::colocation
