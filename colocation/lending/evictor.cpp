#include "colocation/lending/evictor.h"

#include "base/http/message.h"

namespace headroom::colocation {

void Evictor::evict(const kube::PodPtr& pod, const NodeView& node) {
  const std::string why = fmt::format("the node {} takes back what it lent: {}", pod->node_name, node.why);
  kube::DisruptionTracker& tracker = world_.cluster.disruption_tracker;
  // The Eviction API would allow it, since it knows nothing of a preemption or restart that has just begun.
  if (const auto objection = tracker.objection(*pod, world_.loop.uptime()))
    return on_answer(*pod, node.state, why, fail(Error{*objection, http::kTooManyRequests}));
  const auto done = [this, pod, cause = node.state, why](const Result<>& outcome) {
    on_answer(*pod, cause, why, outcome);
  };
  world_.actions.evict(*pod, tracker.charge_removal(*pod, kube::DisruptionTracker::Removal::Eviction,
                                                    world_.loop.uptime(), lifetime_.guard(done)));
}

void Evictor::on_answer(const kube::Pod& pod, State cause, const std::string& why, const Result<>& outcome) {
  constexpr Duration kRememberedFor = 1min;
  if (outcome) {
    evictions_({{"cause", cause == State::Hot ? "threshold" : "forecast"}});
    world_.events.record(kube::kPods, pod.meta, {kube::Event::Type::Normal, "Reclaimed", why});
    log::info("evicted an offline pod", {{"pod", pod.meta.key.text()}, {"reason", why}});
    return;
  }
  const Error& error = outcome.error();
  if (error.http_status == http::kNotFound) return;
  refused_until_[pod.meta.uid] = world_.loop.uptime() + kRememberedFor;
  if (error.http_status == http::kTooManyRequests) {
    refusals_({});
  } else {
    failures_.report("evict", error);
  }
  world_.events.record(kube::kPods, pod.meta, {kube::Event::Type::Warning, "FailedReclaim", error.message});
  // After any other failure the pod may be leaving all the same, which the next round will show.
  if (error.is_refusal())
    world_.loop.post(lifetime_.guard([this, node = pod.node_name] { on_refused_(node); }));
}

void Evictor::forget_old() {
  std::erase_if(refused_until_, [&](const auto& entry) { return entry.second <= world_.loop.uptime(); });
}

}  // namespace headroom::colocation
