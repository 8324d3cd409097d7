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
std::optional<kube::ObjectMeta> object_of(const Symptom& symptom, const kube::Cluster& cluster) {
  const kube::Reference& object = symptom.object;
  const kube::ObjectKey key{symptom.subject.ns, object.name};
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

void record(kube::EventRecorder& events, const kube::Cluster& cluster, const Symptom& symptom, Event event) {
  const std::string& api_version = symptom.object.api_version;
  const kube::ApiResource kind{.group = symptom.object.group(),
                               .version = api_version.substr(api_version.find('/') + 1),
                               .kind = symptom.object.kind};
  if (const auto object = object_of(symptom, cluster)) events.record(kind, *object, std::move(event));
}

}  // namespace

void AlertTracker::observe(std::vector<Symptom> symptoms, Time now) {
  ++round_;
  for (Symptom& symptom : symptoms) {
    Tracked& tracked =
        tracked_
            .try_emplace({symptom.rule->severity, symptom.rule->name, symptom.subject}, Tracked{.since = now})
            .first->second;
    if (std::exchange(tracked.last_round, round_) != round_) tracked.symptom = std::move(symptom);
  }
  for (auto next = tracked_.begin(); next != tracked_.end();)
    next = advance(next->second, now) ? std::next(next) : tracked_.erase(next);
  if (options_.writes_events()) announce(now);
}

// False once there is nothing more to track.
bool AlertTracker::advance(Tracked& tracked, Time now) {
  const AlertRule& rule = *tracked.symptom.rule;
  if (tracked.last_round == round_) {
    tracked.gone_since.reset();
    tracked.firing = tracked.firing || now - tracked.since >= std::min(rule.pending, options_.longest_wait);
    return true;
  }
  if (!tracked.firing || !object_of(tracked.symptom, cluster_)) return false;
  const Time gone = tracked.gone_since.emplace(tracked.gone_since.value_or(now));
  if (now - gone < std::min(rule.keeps_firing, options_.longest_wait)) return true;
  if (tracked.announced && options_.writes_events()) {
    record(events_, cluster_, tracked.symptom,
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
    const Symptom& symptom = tracked.symptom;
    record(events_, cluster_, symptom,
           {Event::Type::Warning, std::string(symptom.rule->name),
            fmt::format("{}. {}", symptom.message, symptom.rule->advice)});
  }
}

std::vector<Alert> AlertTracker::firing() const {
  std::vector<Alert> alerts;
  for (const auto& [key, tracked] : tracked_) {
    const auto& [rule, subject, object, message, since] = tracked.symptom;
    if (tracked.firing)
      alerts.push_back(
          {rule->name, rule->severity, subject, since.value_or(tracked.since), message, rule->advice});
  }
  std::ranges::stable_sort(alerts, {},
                           [](const Alert& alert) { return std::pair(alert.severity, alert.since); });
  return alerts;
}

std::vector<const Symptom*> AlertTracker::symptoms() const {
  std::vector<const Symptom*> present;
  for (const auto& [key, tracked] : tracked_) {
    if (tracked.last_round == round_) present.push_back(&tracked.symptom);
  }
  return present;
}

}  // namespace headroom::insight
