#include "scheduler/preemptor.h"

#include "base/http/message.h"
#include "base/log.h"

namespace headroom::scheduler {
namespace {

// A budget's number may never drop for a victim, as when another pod becomes ready at the same time.
constexpr Duration kLongestCharge = 1min;

}  // namespace

Preemptor::Preemptor(const World& world) : world_(world) {
  export_victims();
  world_.cluster.pods.observe([this](const kube::PodPtr& before, const kube::PodPtr& after) {
    if (before && !after) pending_.uids.erase(before->meta.uid);
  });
  world_.cluster.disruption_budgets.observe([this](const auto& before, const auto& after) {
    if (!before) return;
    int shown = after ? before->disruptions_allowed - after->disruptions_allowed : INT32_MAX;
    drop_charges([&](const Charge& one) { return one.budget == before->meta.key && shown-- > 0; });
  });
}

// The counts are kept here so that a node's series can go with it.
void Preemptor::export_victims() {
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

void Preemptor::charge(const kube::DisruptionBudget& budget, const kube::Pod& victim) {
  ++pending_.by_budget[budget.meta.key];
  Charge& made = charges_.emplace_back(Charge{budget.meta.key, victim.meta.uid});
  made.expiry = world_.loop.after(kLongestCharge, [this, &made] {
    drop_charges([expired = &made](const Charge& one) { return &one == expired; });
  });
}

void Preemptor::drop_charges(const std::function<bool(const Charge&)>& is_settled) {
  charges_.remove_if([&](const Charge& one) {
    if (!is_settled(one)) return false;
    if (--pending_.by_budget.at(one.budget) == 0) pending_.by_budget.erase(one.budget);
    return true;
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
    pending_.uids.insert(victim->meta.uid);
    for (const kube::DisruptionBudget* budget : placement::budgets_of(world_.cluster, *victim))
      charge(*budget, *victim);
    world_.actions.preempt(
        *victim, condition, [this, victim, node, message, on_failure](const Result<>& deleted) {
          if (deleted) {
            ++victims_[node][victim->shape->priority];
            world_.events.record(kube::kPods, victim->meta,
                                 {kube::Event::Type::Normal, "Preempted", message});
          } else if (deleted.error().http_status != http::kNotFound) {
            log::warning("cannot preempt a pod",
                         {{"pod", victim->meta.key.text()}, {"error", deleted.error().message}});
            pending_.uids.erase(victim->meta.uid);
            drop_charges([&](const Charge& one) { return one.victim_uid == victim->meta.uid; });
            on_failure();
          }
        });
  }
}

}  // namespace headroom::scheduler
