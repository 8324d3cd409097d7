#include "insight/monitoring/alert_tracker.h"

#include <algorithm>

#include "base/time/time.h"
#include "kube/cluster.h"
#include "kube/events.h"
#include "kube/objects/service.h"

namespace headroom::insight {
namespace {

using kube::Event;

template <class Object>
std::optional<kube::ObjectMeta> meta_in(const kube::Store<Object>& store, const kube::ObjectKey& key) {
  const auto found = store.find(key);
  return found ? std::optional(found->meta) : std::nullopt;
}

// Nothing if it is gone. Of a kind that is not cached, only the name is known.
std::optional<kube::ObjectMeta> object_of(const Alert& alert, const kube::Cluster& cluster) {
  const kube::Reference& object = alert.object;
  const kube::ObjectKey key{alert.subject.ns, object.name};
  const auto is = [&](const kube::ApiResource& kind) {
    return object.kind == kind.kind && object.group() == kind.group;
  };
  if (is(kube::kNodes)) return meta_in(cluster.nodes, key);
  if (is(kube::kNamespaces)) return meta_in(cluster.namespaces, key);
  if (is(kube::kHpas)) return meta_in(cluster.hpas, key);
  if (is(kube::kAutoscalers)) return meta_in(cluster.autoscalers, key);
  if (const auto* scales = cluster.scales_of(object)) return meta_in(*scales, key);
  return kube::ObjectMeta{key};
}

void record(kube::EventRecorder& events, const kube::Cluster& cluster, const Alert& alert, Event event) {
  const std::string& api_version = alert.object.api_version;
  const kube::ApiResource kind{.group = alert.object.group(),
                               .version = api_version.substr(api_version.find('/') + 1),
                               .kind = alert.object.kind};
  if (const auto object = object_of(alert, cluster)) events.record(kind, *object, std::move(event));
}

}  // namespace

void AlertTracker::observe(std::vector<Alert> present, Time now) {
  ++round_;
  for (Alert& alert : present) {
    Tracked& tracked =
        tracked_.try_emplace({alert.rule->severity, alert.rule->name, alert.subject}, Tracked{.since = now})
            .first->second;
    if (std::exchange(tracked.last_round, round_) != round_) tracked.alert = std::move(alert);
  }
  for (auto next = tracked_.begin(); next != tracked_.end();)
    next = advance(next->second, now) ? std::next(next) : tracked_.erase(next);
  if (writes_events_()) announce(now);
}

// False once there is nothing more to track.
bool AlertTracker::advance(Tracked& tracked, Time now) {
  const AlertRule& rule = *tracked.alert.rule;
  if (tracked.last_round == round_) {
    tracked.gone_since.reset();
    tracked.firing = tracked.firing || now - tracked.since >= std::min(rule.pending, longest_wait_);
    return true;
  }
  if (!tracked.firing || !object_of(tracked.alert, cluster_)) return false;
  const Time gone = tracked.gone_since.emplace(tracked.gone_since.value_or(now));
  if (now - gone < std::min(rule.keeps_firing, longest_wait_)) return true;
  if (tracked.announced && writes_events_()) {
    record(events_, cluster_, tracked.alert,
           {Event::Type::Normal, fmt::format("{}Resolved", rule.name),
            fmt::format("No longer seen. It lasted {}", rough_duration(gone - tracked.since))});
  }
  return false;
}

// A new leader announces each again, since it cannot know what the last one wrote.
void AlertTracker::announce(Time now) {
  int written = 0;
  for (auto& [key, tracked] : tracked_) {
    const bool due = !tracked.announced || (now - *tracked.announced >= kRepeatAfter && !tracked.gone_since);
    if (!tracked.firing || !due) continue;
    if (++written > kMostWarningsInARound) return;
    tracked.announced = now;
    const Alert& alert = tracked.alert;
    record(events_, cluster_, alert,
           {Event::Type::Warning, std::string(alert.rule->name),
            fmt::format("{}. {}", alert.message, alert.rule->advice)});
  }
}

std::vector<Alert> AlertTracker::firing() const {
  std::vector<Alert> alerts;
  for (const auto& [key, tracked] : tracked_) {
    if (tracked.firing)
      alerts.emplace_back(tracked.alert).since = tracked.alert.since.value_or(tracked.since);
  }
  std::ranges::stable_sort(alerts, {},
                           [](const Alert& alert) { return std::pair(alert.rule->severity, alert.since); });
  return alerts;
}

std::map<const AlertRule*, int> AlertTracker::count_firing() const {
  std::map<const AlertRule*, int> counts;
  for (const auto& [key, tracked] : tracked_) counts[tracked.alert.rule] += tracked.firing ? 1 : 0;
  return counts;
}

std::vector<const Alert*> AlertTracker::present() const {
  std::vector<const Alert*> alerts;
  for (const auto& [key, tracked] : tracked_) {
    if (tracked.last_round == round_) alerts.push_back(&tracked.alert);
  }
  return alerts;
}

}  // namespace headroom::insight
