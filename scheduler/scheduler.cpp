#include "scheduler/scheduler.h"

#include "base/log.h"
#include "base/text.h"
#include "scheduler/placement/place.h"
#include "scheduler/placement/plugins/plugins.h"
#include "scheduler/placement/unsupported.h"

namespace headroom::scheduler {
namespace {

using kube::Event;

constexpr int kAttemptsPerTurn = 32;     // Then the loop's other work gets its turn.
constexpr int kMostBindsInFlight = 128;  // An urgent pod must not queue behind thousands of binds.

bool fits_the_same_pods(const kube::Node& a, const kube::Node& b) {
  return a.meta.labels == b.meta.labels && a.allocatable == b.allocatable && a.taints == b.taints &&
         a.cordoned == b.cordoned;
}

}  // namespace

Scheduler::Scheduler(World world, std::string name)
    : world_(std::move(world)),
      name_(std::move(name)),
      profile_(placement::default_profile()),
      queue_(world_.loop, [this] { run_soon(); }),
      attempts_(world_.telemetry.counter("headroom_scheduler_attempts_total",
                                         "Attempts to place a pod, by result.")),
      pending_(
          world_.telemetry.gauge("headroom_scheduler_pending_pods", "Pods that wait for a node, by queue.")),
      attempt_time_(
          world_.telemetry.latency_histogram("headroom_scheduler_attempt_duration_seconds",
                                             "Time to choose a node for a pod, without the bind.")) {
  world_.cluster.nodes.observe(
      [this](const auto& before, const auto& after) { on_node(before.get(), after); });
  world_.cluster.pods.observe([this](const auto& before, const auto& after) { on_pod(before, after); });
  world_.telemetry.before_scrape([this] {
    pending_({{"queue", "unschedulable"}}, static_cast<double>(queue_.parked()));
    pending_({{"queue", "active"}}, static_cast<double>(queue_.size() - queue_.parked()));
  });
}

void Scheduler::on_node(const kube::Node* before, const std::shared_ptr<const kube::Node>& after) {
  if (after) {
    snapshot_.put_node(after);
  } else {
    snapshot_.remove_node(before->meta.key.name);
  }
  if (before == nullptr || !after || !fits_the_same_pods(*before, *after)) queue_.wake_parked();
}

void Scheduler::on_pod(const kube::PodPtr& before, const kube::PodPtr& after) {
  const kube::ObjectKey& key = (after ? after : before)->meta.key;
  const bool gone = !after || after->finished();
  const bool bound = !gone && !after->node_name.empty();
  if ((gone && snapshot_.remove_pod(key)) || (bound && snapshot_.put_pod(after, after->node_name)))
    queue_.wake_parked();

  if (gone || bound || after->meta.deleting || !after->shape->constraints.gates.empty() ||
      after->shape->scheduler_name != name_) {
    queue_.remove(key);
  } else {
    queue_.put(after);
    run_soon();
  }
}

void Scheduler::run_soon() {
  if (!next_run_) next_run_ = world_.loop.after(0s, [this] { run(); });
}

void Scheduler::run() {
  next_run_.reset();
  for (int i = 0; i < kAttemptsPerTurn; ++i) {
    if (!world_.leading() || binds_in_flight_ >= kMostBindsInFlight) return;
    const kube::PodPtr pod = queue_.take();
    if (!pod) return;
    attempt(pod);
  }
  run_soon();
}

void Scheduler::attempt(const kube::PodPtr& pod) {
  if (snapshot_.remove_pod(pod->meta.key)) queue_.wake_parked();  // Room kept for a bind that was in doubt.
  const Duration started = world_.loop.uptime();
  const placement::Placement placement =
      placement::place({*pod, snapshot_.demand_of(*pod), snapshot_}, profile_);
  attempt_time_(to_seconds(world_.loop.uptime() - started));
  if (placement.node.empty()) {
    attempts_({{"result", "unschedulable"}});
    queue_.park(*pod);
    report_unschedulable(pod, placement.why_not());
    return;
  }
  snapshot_.put_pod(pod, placement.node);
  ++binds_in_flight_;
  world_.actions.bind(*pod, placement.node, [this, pod, node = placement.node](const Result<>& outcome) {
    on_bound(*pod, node, outcome);
  });
}

void Scheduler::on_bound(const kube::Pod& pod, const std::string& node, const Result<>& outcome) {
  --binds_in_flight_;
  run_soon();
  attempts_({{"result", outcome ? "scheduled" : "error"}});
  if (outcome) {
    std::string message = fmt::format("Successfully assigned {} to {}", pod.meta.key.text(), node);
    const std::vector<std::string> ignored = placement::ignored_preferences(pod.shape->constraints);
    if (!ignored.empty()) message += fmt::format(", without weighing its {}", join(ignored, " or "));
    log::debug(message);
    world_.events.record(kube::kPods, pod.meta, {Event::Type::Normal, "Scheduled", message});
    return;
  }
  if (!queue_.back_off(pod)) return;  // The cache already shows it bound or gone.
  // Without a clear refusal the bind may have happened, so its room stays taken until the next attempt.
  if (outcome.error().is_refusal() && snapshot_.remove_pod(pod.meta.key)) queue_.wake_parked();
  log::warning("cannot bind a pod",
               {{"pod", pod.meta.key.text()}, {"node", node}, {"error", outcome.error().message}});
  world_.events.record(
      kube::kPods, pod.meta,
      {Event::Type::Warning, "FailedScheduling", "Binding rejected: " + outcome.error().message});
}

void Scheduler::report_unschedulable(const kube::PodPtr& pod, const std::string& message) {
  if (pod->unscheduled && pod->unscheduled->message == message) return;
  if (!being_marked_.insert(pod->meta.uid).second) {
    queue_.back_off_if_parked(*pod);  // This message gets its turn after the one that is on its way.
    return;
  }
  const kube::Condition condition{"PodScheduled", "False", "Unschedulable", message,
                                  pod->unscheduled ? pod->unscheduled->since : world_.loop.now()};
  world_.actions.set_condition(*pod, condition, [this, pod, message](const Result<>& written) {
    being_marked_.erase(pod->meta.uid);
    if (written)
      world_.events.record(kube::kPods, pod->meta, {Event::Type::Warning, "FailedScheduling", message});
    if (!written) queue_.back_off_if_parked(*pod);
  });
}

}  // namespace headroom::scheduler
