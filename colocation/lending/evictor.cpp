#include "colocation/lending/evictor.h"

#include "base/http/message.h"

namespace headroom::colocation {
namespace {

constexpr Duration kRememberedFor = 1min;

}  // namespace

void Evictor::evict(const kube::PodPtr& pod, const NodeView& node) {
  const std::string why = fmt::format("the node {} takes back what it lent: {}", pod->node_name, node.why);
  kube::DisruptionTracker& tracker = context_.cluster.disruption_tracker;
  // The Eviction API would allow it, since it knows nothing of a preemption or restart that has just begun.
  if (const auto objection = tracker.objection(*pod, context_.loop.uptime()))
    return on_answer(*pod, node.state, why, fail(Error{*objection, http::kTooManyRequests}));
  const auto done = [this, pod, cause = node.state, why](const Result<>& outcome) {
    on_answer(*pod, cause, why, outcome);
  };
  context_.actions.evict(*pod, tracker.charge_removal(*pod, kube::DisruptionTracker::Removal::Eviction,
                                                      context_.loop.uptime(), lifetime_.guard(done)));
}

void Evictor::on_answer(const kube::Pod& pod, State cause, const std::string& why, const Result<>& outcome) {
  if (outcome) {
    context_.evictions({{"cause", cause == State::Hot ? "threshold" : "forecast"}});
    context_.events.record(kube::kPods, pod.meta, {kube::Event::Type::Normal, "Reclaimed", why});
    log::info("evicted an offline pod", {{"pod", pod.meta.key.text()}, {"reason", why}});
    return;
  }
  const Error& error = outcome.error();
  if (error.http_status == http::kNotFound) return;
  refused_until_[pod.meta.uid] = context_.loop.uptime() + kRememberedFor;
  if (error.http_status == http::kTooManyRequests) {
    context_.refusals({});
  } else {
    context_.failures.report("evict", error);
  }
  context_.events.record(kube::kPods, pod.meta, {kube::Event::Type::Warning, "FailedReclaim", error.message});
  // After any other failure the pod may be leaving all the same, which the next round will show.
  if (error.is_refusal())
    context_.loop.post(lifetime_.guard([this, node = pod.node_name] { on_refused_(node); }));
}

void Evictor::forget_old() {
  std::erase_if(refused_until_, [&](const auto& entry) { return entry.second <= context_.loop.uptime(); });
}

}  // namespace headroom::colocation
