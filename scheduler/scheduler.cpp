#include "scheduler/scheduler.h"

#include <algorithm>

#include "base/async/activity.h"
#include "base/http/message.h"
#include "base/log.h"
#include "kube/objects/lending.h"

namespace headroom::scheduler {
namespace {

using kube::Event;
using placement::kRoomFreed;
using placement::NodeId;

constexpr int kAttemptsPerTurn = 32;     // Then the loop's other work gets its turn.
constexpr Duration kLongestTurn = 10ms;  // The same, for when attempts are slow.
constexpr int kMostBindsInFlight = 128;  // An urgent pod must not queue behind thousands of binds.
constexpr Duration kNodeBackoff = 15s;   // Time for the cache to show what the kubelet saw.
// Time enough for a workload controller to create a large batch, and little harm if it never does.
constexpr Duration kReserveFor = 10s;

// Whether a required affinity or spread of the waiting pod could count the other.
bool takes_note_of(const kube::Pod& waiting, const placement::Profile& profile, const kube::Pod& placed) {
  const kube::PodConstraints& constraints = waiting.shape->constraints;
  const auto selects = [&](const auto& term) { return term.pods && term.pods->matches(*placed.meta.labels); };
  if (std::ranges::any_of(constraints.pod_affinity.required, selects)) return true;
  if (waiting.meta.key.ns != placed.meta.key.ns) return false;
  return constraints.spread.empty() ? profile.arguments.default_spread.has_value()
                                    : std::ranges::any_of(constraints.spread, selects);
}

// Whether a pod that was given the node may keep it. Load, and room that was reserved later, do not count.
bool may_keep(const placement::Evaluation& evaluation, NodeId node) {
  return evaluation.rejection().empty() && std::ranges::all_of(evaluation.filters(), [&](const auto& filter) {
           return filter.plugin->delays || filter.rule->passes(node);
         });
}

// Held room may come free in moments, so no pod is deleted for want of it.
bool is_kept_out_by_a_reservation(const placement::Snapshot& snapshot, const kube::Pod& pod,
                                  const std::vector<NodeId>& curable) {
  const auto is_reserved_against_it = [&](const placement::Reservation& one) {
    return one.owner != one.pod_info.pod->meta.uid && one.pod_info.priority() >= pod.shape->priority;
  };
  return std::ranges::any_of(snapshot.reservations(), [&](const auto& on_node) {
    return std::ranges::binary_search(curable, on_node.first) &&
           std::ranges::any_of(on_node.second, is_reserved_against_it);
  });
}

}  // namespace

Scheduler::Scheduler(World world, const Config& config)
    : world_(std::move(world)),
      snapshot_(world_.planner.snapshot()),
      queue_(world_.loop, config.first_backoff, config.longest_backoff, [this] { run_soon(); }) {
  world_.planner.set_profiles(config.profiles);
  world_.planner.set_listener(
      [this](placement::Changes changes, const kube::Pod* placed) { on_change(changes, placed); });
  for (const auto& [key, pod] : world_.planner.unbound_pods()) on_pod(nullptr, pod);
  world_.cluster.pods.observe_changes(
      [this](const auto& before, const auto& after) { on_pod(before, after); });
  world_.telemetry.before_scrape([this] { count_queues(); });
  export_victims();
}

// A standby queues the same pods, and tries none of them.
void Scheduler::count_queues() const {
  if (!world_.leading()) return;
  const auto parked = static_cast<double>(queue_.parked());
  const auto backing_off = static_cast<double>(queue_.backing_off());
  pending_({{"queue", "unschedulable"}}, parked);
  pending_({{"queue", "backoff"}}, backing_off);
  pending_({{"queue", "active"}}, static_cast<double>(queue_.size()) - parked - backing_off);
}

// The counts are kept here so that a node's series can go with it.
void Scheduler::export_victims() {
  const Telemetry::Gauge counter = world_.telemetry.mirrored_counter(
      "headroom_scheduler_preempted_pods_total", "Pods deleted to make room, by their node and priority.");
  world_.telemetry.before_scrape([this, counter] {
    for (const auto& [node, by_priority] : victims_) {
      for (const auto& [priority, count] : by_priority)
        counter({{"node_name", node}, {"priority", std::to_string(priority)}}, count);
    }
  });
  world_.cluster.nodes.observe([this](const auto& before, const auto& after) {
    if (!after) victims_.erase(before->meta.key.name);
  });
}

void Scheduler::expect(const placement::NewReplicas& replicas) {
  if (!world_.leading() || !world_.planner.has_profile_for(*replicas.example)) return;
  const kube::ObjectKey key{replicas.example->meta.key.ns, replicas.owner()};
  stop_expecting(key);
  const kube::PodPtr replica = placement::next_replica(*replicas.example);
  for (const std::string& node : placement::plan_replicas(world_.planner, replicas).nodes)
    snapshot_.reserve(key.name, replica, *snapshot_.nodes().find(node));
  expected_[key] = {replicas.selector, world_.loop.after(kReserveFor, [this, key] { stop_expecting(key); })};
}

void Scheduler::stop_expecting(const kube::ObjectKey& key) {
  snapshot_.release_all(key.name);
  if (expected_.erase(key) > 0) queue_.wake(kRoomFreed);
}

// The owner of the reservations that are meant for this pod, or nothing.
std::string Scheduler::batch_of(const kube::Pod& pod) const {
  const std::string& ns = pod.meta.key.ns;
  for (auto it = expected_.lower_bound({ns, ""}); it != expected_.end() && it->first.ns == ns; ++it) {
    if (it->second.selector.matches(*pod.meta.labels)) return it->first.name;
  }
  return "";
}

void Scheduler::on_change(placement::Changes changes, const kube::Pod* placed) {
  queue_.wake(changes, [&](const kube::Pod& waiting) {
    return placed == nullptr || takes_note_of(waiting, world_.planner.profile_for(waiting), *placed);
  });
}

void Scheduler::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  const kube::Pod& pod = after ? *after : *before;
  if (before && !before->finished() && pod.finished() && pod.trouble().failure_reason.starts_with("OutOf"))
    back_off_node(pod.node_name);
  const bool waits = after && !pod.finished() && pod.node_name.empty() && !pod.meta.deleting;
  const bool is_queued = waits && pod.shape->constraints.gates.empty() && world_.planner.has_profile_for(pod);
  if (unplaced_ && unplaced_->pod->meta.key == pod.meta.key) {
    if (unplaced_->pod->shape != pod.shape || unplaced_->pod->meta.labels != pod.meta.labels)
      unplaced_->search = placement::PreemptionSearch();
    unplaced_->pod = after;
    if (!is_queued) unplaced_.reset();
  }
  if (is_queued) {
    queue_.put(after);
    run_soon();
    return;
  }
  queue_.remove(pod.meta.key);
  volumes_.abandon(pod.meta.uid);
  if (pod.node_name.empty()) give_back_room(pod);
}

// Its kubelet turned a pod away, so it knows of something that the cache does not show yet.
void Scheduler::back_off_node(const std::string& name) {
  snapshot_.set_backed_off(name, true);
  backed_off_nodes_[name] = world_.loop.after(kNodeBackoff, [this, name] {
    snapshot_.set_backed_off(name, false);
    queue_.wake(placement::kNodeChanged);
    backed_off_nodes_.erase(name);
  });
}

void Scheduler::run_soon() {
  if (!next_run_) next_run_ = world_.loop.after(0s, [this] { run(); });
}

void Scheduler::run() {
  next_run_.reset();
  const Duration end = world_.loop.uptime() + kLongestTurn;
  for (int i = 0; i < kAttemptsPerTurn && world_.loop.uptime() < end; ++i) {
    if (!world_.leading() || binds_in_flight_ >= kMostBindsInFlight) return;
    if (unplaced_) {
      resume_search();
    } else if (const kube::PodPtr pod = queue_.take()) {
      attempt(pod);
    } else {
      return;
    }
  }
  run_soon();
}

// A node that keeps room for the pod is tried first.
void Scheduler::attempt(const kube::PodPtr& pod) {
  // A bind that is in doubt may have happened, so its node is not given to another. It is sent again,
  // unless the node has since been closed to the pod, or filled by someone else.
  if (const std::optional<NodeId> maybe_bound_to = snapshot_.node_of(pod->meta.key)) {
    snapshot_.remove_pod(pod->meta.key);
    if (snapshot_.nodes().exists(*maybe_bound_to) &&
        may_keep(world_.planner.evaluate(pod, pod->meta.uid), *maybe_bound_to))
      return place(pod, std::string(snapshot_.nodes().name(*maybe_bound_to)));
    queue_.wake(kRoomFreed | placement::kStorageChanged);
  }
  const Duration started = world_.loop.uptime();
  const std::string batch = snapshot_.first_reserved_by(pod->meta.uid) ? "" : batch_of(*pod);
  const std::string owner = batch.empty() ? std::string(pod->meta.uid) : batch;
  const std::optional<NodeId> kept =
      batch.empty() ? snapshot_.first_reserved_by(owner) : snapshot_.release_first(batch);
  placement::Evaluation& evaluation = world_.planner.evaluate(pod, owner);
  const bool fits_there = kept && snapshot_.nodes().exists(*kept) && evaluation.fits(*kept);
  const std::optional<NodeId> node = fits_there ? kept : evaluation.best();
  attempt_time_(to_seconds(world_.loop.uptime() - started));
  if (kept && !fits_there && (node || !batch.empty())) queue_.wake(kRoomFreed);
  if (node) return place(pod, std::string(snapshot_.nodes().name(*node)));
  unplaced_ = Unplaced{pod, owner};
  search_for_victims(evaluation);
}

void Scheduler::resume_search() {
  const kube::PodPtr pod = unplaced_->pod;
  placement::Evaluation& evaluation = world_.planner.evaluate(pod, unplaced_->owner);
  if (const std::optional<NodeId> node = evaluation.best()) {
    unplaced_.reset();
    return place(pod, std::string(snapshot_.nodes().name(*node)));
  }
  // A change during the search did not wake the pod, and may be on a node that had been tried.
  const bool may_be_helped = (queue_.changes_since_take() & evaluation.diagnosis().helped_by) != 0;
  search_for_victims(evaluation);
  if (!unplaced_ && may_be_helped && !snapshot_.first_reserved_by(pod->meta.uid))
    queue_.back_off_if_parked(*pod);
}

void Scheduler::search_for_victims(placement::Evaluation& evaluation) {
  const kube::PodPtr pod = unplaced_->pod;
  const Activity activity("search for victims for the pod", pod->meta.key.text());
  const placement::Diagnosis& diagnosis = evaluation.diagnosis();
  std::optional<placement::Preemption> plan = placement::Preemption{};
  if (world_.planner.profile_for(*pod).preempts && !snapshot_.nodes().all().empty()) {
    const Duration end = world_.loop.uptime() + kLongestTurn;
    plan = unplaced_->search.advance(evaluation, snapshot_.first_reserved_by(pod->meta.uid),
                                     world_.cluster.disruption_tracker.outstanding(world_.loop.uptime()),
                                     [&] { return world_.loop.uptime() >= end; });
  }
  if (!plan) return;
  unplaced_.reset();
  on_no_node(pod, diagnosis, std::move(*plan));
}

void Scheduler::place(const kube::PodPtr& pod, const std::string& node) {
  const Duration arrived = queue_.arrival_of(*pod);
  snapshot_.release_all(pod->meta.uid);
  snapshot_.put_pod(pod, node);
  on_change(placement::kPodPlaced, pod.get());
  volumes_.prepare(*pod, node, [this, pod, node, arrived](const Result<>& prepared) {
    if (!prepared)
      return on_bound(*pod, node,
                      fail(Error{"binding volumes: " + prepared.error().message, http::kBadRequest}));
    ++binds_in_flight_;
    world_.actions.bind(*pod, node, [this, pod, node, arrived](const Result<>& outcome) {
      if (outcome) latency_({}, to_seconds(world_.loop.uptime() - arrived));
      if (binds_in_flight_-- >= kMostBindsInFlight) run_soon();
      on_bound(*pod, node, outcome);
    });
  });
}

void Scheduler::on_bound(const kube::Pod& pod, const std::string& node, const Result<>& outcome) {
  attempts_({{"result", outcome ? "scheduled" : "error"}});
  if (outcome) {
    const std::string message = fmt::format("Successfully assigned {} to {}", pod.meta.key.text(), node);
    log::debug(message);
    world_.events.record(kube::kPods, pod.meta, {Event::Type::Normal, "Scheduled", message});
    return;
  }
  if (!queue_.back_off(pod)) return;  // The cache already shows it bound or gone.
  // Without a clear refusal this bind or an earlier one may have happened, so its room stays taken.
  const int status = outcome.error().http_status;
  if (outcome.error().is_refusal() && status != http::kConflict && status != http::kTooManyRequests)
    give_back_room(pod);
  log::warning("cannot bind a pod",
               {{"pod", pod.meta.key.text()}, {"node", node}, {"error", outcome.error().message}});
  world_.events.record(
      kube::kPods, pod.meta,
      {Event::Type::Warning, "FailedScheduling", "Binding rejected: " + outcome.error().message});
}

void Scheduler::give_back_room(const kube::Pod& pod) {
  if (snapshot_.remove_pod(pod.meta.key)) queue_.wake(kRoomFreed | placement::kStorageChanged);
}

void Scheduler::on_no_node(const kube::PodPtr& pod, const placement::Diagnosis& diagnosis,
                           placement::Preemption plan) {
  attempts_({{"result", "unschedulable"}});
  std::string message = diagnosis.message;
  if (!plan.victims.empty() && is_kept_out_by_a_reservation(snapshot_, *pod, diagnosis.curable))
    plan = {.why_not = "put off while room is held for an autoscaler's new replicas."};
  const bool paused = kube::in_force(world_.cluster.pause, world_.loop.now()) != nullptr;
  const bool waits_to_preempt = paused && !plan.victims.empty();
  const bool waits_to_borrow = paused && kube::borrows(*pod->shape);
  if (waits_to_preempt) plan = {.why_not = "not done while Headroom is paused."};
  if (!plan.why_not.empty()) message += " preemption: " + plan.why_not;
  if (!diagnosis.hint.empty()) message += " " + diagnosis.hint;
  if (waits_to_borrow) message += " Nothing is lent while Headroom is paused.";
  if (!plan.keep_waiting && plan.node != snapshot_.first_reserved_by(pod->meta.uid))
    withdraw_nomination(*pod);
  queue_.park(*pod, diagnosis.helped_by,
              plan.node || plan.keep_waiting || waits_to_preempt || waits_to_borrow);
  if (plan.node) nominate(pod, *plan.node);
  report_unschedulable(pod, message);
  if (!plan.victims.empty()) preempt(plan, pod);
}

void Scheduler::preempt(const placement::Preemption& plan, const kube::PodPtr& preemptor) {
  const std::string node = snapshot_.nodes().name(*plan.node);
  const kube::Condition condition{
      "DisruptionTarget", "True", placement::kPreemptedReason,
      preemptor->shape->scheduler_name + ": preempting to accommodate a higher priority pod",
      world_.loop.now()};
  const std::string message = fmt::format("Preempted by pod {} on node {}", preemptor->meta.uid, node);
  for (const kube::PodPtr& victim : plan.victims) {
    log::info("preempting a pod",
              {{"pod", victim->meta.key.text()}, {"node", node}, {"for", preemptor->meta.key.text()}});
    const auto on_answer = [this, victim, node, message, preemptor](const Result<>& deleted) {
      if (deleted) {
        ++victims_[node][victim->shape->priority];
        world_.events.record(kube::kPods, victim->meta, {Event::Type::Normal, "Preempted", message});
      } else if (deleted.error().http_status != http::kNotFound) {
        log::warning("cannot preempt a pod",
                     {{"pod", victim->meta.key.text()}, {"error", deleted.error().message}});
        withdraw_nomination(*preemptor);
        queue_.back_off_if_parked(*preemptor);
      }
    };
    world_.actions.preempt(
        *victim, condition,
        world_.cluster.disruption_tracker.charge_removal(
            *victim, kube::DisruptionTracker::Removal::Preemption, world_.loop.uptime(), on_answer));
  }
}

// Pods of lower priority that were nominated there may no longer fit, and must look again.
void Scheduler::nominate(const kube::PodPtr& pod, NodeId node) {
  snapshot_.release_all(pod->meta.uid);
  snapshot_.reserve(pod->meta.uid, pod, node);
  for (const auto& [owner, other] : std::vector(snapshot_.reservations().at(node))) {
    if (owner != other.pod->meta.uid || other.priority() >= pod->shape->priority) continue;
    if (world_.planner.has_profile_for(*other.pod)) snapshot_.release_all(owner);
    queue_.back_off_if_parked(*other.pod);
  }
}

void Scheduler::withdraw_nomination(const kube::Pod& pod) {
  if (snapshot_.release_all(pod.meta.uid)) queue_.wake(kRoomFreed);
}

void Scheduler::report_unschedulable(const kube::PodPtr& pod, const std::string& message) {
  const std::optional<NodeId> node = snapshot_.first_reserved_by(pod->meta.uid);
  const std::string nominated = node ? snapshot_.nodes().name(*node) : "";
  if (pod->unscheduled && pod->unscheduled->message == message && pod->trouble().nominated_node == nominated)
    return;
  if (!being_marked_.insert(pod->meta.uid).second) {
    queue_.back_off_if_parked(*pod);  // This message gets its turn after the one that is on its way.
    return;
  }
  const kube::Condition condition{"PodScheduled", "False", "Unschedulable", message,
                                  pod->unscheduled ? pod->unscheduled->since : world_.loop.now()};
  world_.actions.set_unschedulable(*pod, condition, nominated, [this, pod, message](const Result<>& written) {
    being_marked_.erase(pod->meta.uid);
    if (!written) return queue_.back_off_if_parked(*pod);
    world_.events.record(kube::kPods, pod->meta, {Event::Type::Warning, "FailedScheduling", message});
  });
}

}  // namespace headroom::scheduler
