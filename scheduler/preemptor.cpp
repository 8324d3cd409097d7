#include "scheduler/preemptor.h"

#include "base/http/message.h"
#include "base/log.h"

namespace headroom::scheduler {

// The counts are kept here so that a node's series can go with it.
Preemptor::Preemptor(const World& world) : world_(world) {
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

void Preemptor::evict(const placement::Preemption& plan, const kube::Pod& preemptor, const Task& on_failure) {
  const std::string node = world_.planner.snapshot().nodes().name(*plan.node);
  const kube::Condition condition{
      "DisruptionTarget", "True", placement::kPreemptedReason,
      preemptor.shape->scheduler_name + ": preempting to accommodate a higher priority pod",
      world_.loop.now()};
  const std::string message = fmt::format("Preempted by pod {} on node {}", preemptor.meta.uid, node);
  for (const kube::PodPtr& victim : plan.victims) {
    log::info("preempting a pod",
              {{"pod", victim->meta.key.text()}, {"node", node}, {"for", preemptor.meta.key.text()}});
    const auto on_answer = [this, victim, node, message, on_failure](const Result<>& deleted) {
      if (deleted) {
        ++victims_[node][victim->shape->priority];
        world_.events.record(kube::kPods, victim->meta, {kube::Event::Type::Normal, "Preempted", message});
      } else if (deleted.error().http_status != http::kNotFound) {
        log::warning("cannot preempt a pod",
                     {{"pod", victim->meta.key.text()}, {"error", deleted.error().message}});
        on_failure();
      }
    };
    world_.actions.preempt(
        *victim, condition,
        world_.cluster.disruption_tracker.charge_removal(
            *victim, kube::DisruptionTracker::Removal::Preemption, world_.loop.uptime(), on_answer));
  }
}

}  // namespace headroom::scheduler
