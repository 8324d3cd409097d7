#include "colocation/api/reclaimer.h"

#include <algorithm>

#include "base/http/message.h"
#include "colocation/decision/decide.h"
#include "colocation/upkeep/plans.h"
#include "colocation/webhook/admission.h"
#include "kube/objects/lending.h"

namespace headroom::colocation {
namespace {

constexpr int kCallsPerStep = 50;
constexpr Duration kRetryAfter = 10s;

// A borrower that waits harms no node, and goes only if a replacement with native requests will follow.
bool must_leave(const kube::Pod& pod) {
  if (pod.finished() || pod.meta.deleting) return false;
  if (pod.shape->priority_class == kPlaceholderClass && pod.meta.labels->contains(kPlaceholderLabel))
    return true;
  if (!kube::borrows(*pod.shape)) return false;
  return !pod.node_name.empty() || (!pod.meta.controller->name.empty() && is_on_lent_capacity(*pod.shape));
}

// Holds only the objects that need work, since a cluster may have a great many others.
template <class T, class Wanted>
kube::ObjectSink sink_of_some(kube::Store<T>& store, T (*decode)(JsonView), Wanted wanted) {
  kube::ObjectSink sink = kube::sink_into(store, decode);
  sink.put = [&store, decode, wanted](JsonView json) {
    T object = decode(json);
    if (!wanted(object)) return store.erase(object.meta.key);
    store.put(std::move(object));
  };
  return sink;
}

}  // namespace

Reclaimer::Reclaimer(World world, std::vector<kube::ObjectKey> heartbeats)
    : world_(std::move(world)), heartbeats_(std::move(heartbeats)) {
  const auto follow = [this](const kube::ApiResource& kind, kube::ObjectSink sink) {
    reflectors_.emplace_back(world_.loop, world_.client, world_.telemetry, kind, std::move(sink));
  };
  follow(kube::kNodes, sink_of_some(lenders_, kube::decode_node,
                                    [](const kube::Node& node) { return lent_by(node).has_value(); }));
  follow(kube::kPods, sink_of_some(leavers_, kube::decode_pod, must_leave));
  follow(kube::kPriorityClasses, kube::sink_into(classes_, kube::decode_priority_class));
}

void Reclaimer::step() {
  if (deleting_role_ || !world_.leading() || !std::ranges::all_of(reflectors_, &kube::Reflector::synced))
    return;
  calls_left_ = kCallsPerStep;
  const bool withdrawn = withdraw();
  if (evict() && withdrawn && delete_classes() && delete_heartbeats()) delete_role();
}

void Reclaimer::attempt(const std::string& what, const std::function<void(Callback<>)>& call) {
  if (calls_left_ == 0) return;
  Attempt& known = attempts_[what];
  if (world_.loop.uptime() < known.again_at) return;
  --calls_left_;
  known.again_at = Duration::max();
  call(lifetime_.guard([this, what, &known](const Result<>& outcome) {
    const bool failed = !outcome && outcome.error().http_status != http::kNotFound;
    const std::string error = failed ? fmt::format("cannot {}: {}", what, outcome.error().message) : "";
    if (outcome) world_.tell("done: " + what);
    if (failed && error != known.error) world_.tell(error);
    known = {world_.loop.uptime() + kRetryAfter, error};
  }));
}

bool Reclaimer::withdraw() {
  for (const auto& entry : lenders_.all()) {
    attempt("withdraw what the node " + entry.first.name + " lends",
            [&](Callback<> done) { actions_.publish(*entry.second, std::nullopt, std::move(done)); });
  }
  return lenders_.all().empty();
}

bool Reclaimer::evict() {
  if (kube::in_force(world_.cluster.pause, world_.loop.now())) return leavers_.all().empty();
  kube::DisruptionTracker& tracker = world_.cluster.disruption_tracker;
  for (const auto& entry : leavers_.all()) {
    const kube::PodPtr& pod = entry.second;
    if (tracker.objection(*pod, world_.loop.uptime())) continue;
    attempt("evict the pod " + pod->meta.key.text(), [&](const Callback<>& done) {
      actions_.evict(*pod, tracker.charge(*pod, world_.loop.uptime(), done));
    });
  }
  return leavers_.all().empty();
}

bool Reclaimer::delete_classes() {
  const std::vector<kube::PriorityClass> unwanted = class_changes(Config(), classes_).unwanted;
  for (const kube::PriorityClass& one : unwanted) {
    attempt("delete the PriorityClass " + one.meta.key.name,
            [&](Callback<> done) { actions_.remove(kube::kPriorityClasses, one.meta, std::move(done)); });
  }
  return unwanted.empty();
}

bool Reclaimer::delete_heartbeats() {
  for (const kube::ObjectKey& key : heartbeats_) {
    attempt("delete the Lease " + key.text(), [&](const Callback<>& done) {
      actions_.remove(kube::kLeases, {key}, lifetime_.guard([this, key, done](const Result<>& outcome) {
        if (outcome || outcome.error().http_status == http::kNotFound) std::erase(heartbeats_, key);
        done(outcome);
      }));
    });
  }
  return heartbeats_.empty();
}

// An install that is not the chart's has neither, and a failure leaves nothing lent, so nothing is tried
// again.
void Reclaimer::delete_role() {
  deleting_role_ = true;
  reflectors_.clear();
  actions_.remove_role(kReclaimRole, lifetime_.guard([this](const Result<>& outcome) {
    if (outcome) world_.tell(fmt::format("done: delete the ClusterRole {} and its binding", kReclaimRole));
    done_ = true;
  }));
}

std::vector<std::string> Reclaimer::obstacles() const {
  std::vector<std::string> found;
  if (!std::ranges::all_of(reflectors_, &kube::Reflector::synced))
    found.emplace_back("cannot list the nodes, pods and PriorityClasses");
  for (const auto& [what, known] : attempts_) {
    if (!known.error.empty() && world_.loop.uptime() - kRetryAfter < known.again_at)
      found.push_back(known.error);
  }
  return found;
}

}  // namespace headroom::colocation
