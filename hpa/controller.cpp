#include "hpa/controller.h"

#include <algorithm>

#include "base/async/pacing.h"
#include "base/check.h"
#include "hpa/reconciler.h"
#include "kube/objects/lending.h"

namespace headroom::hpa {

void SyncSchedule::add(const Key& key) {
  constexpr size_t kLargestBatch = 100;
  constexpr int kBatchesAtOnce = 5;  // Waking up with cold caches costs as much as a batch does.
  std::list<Batch>& batches = by_namespace_[key.object.ns];
  auto batch = std::ranges::find_if(batches, [](const Batch& c) { return c.members.size() < kLargestBatch; });
  if (batch == batches.end()) {
    batch = batches.emplace(batches.end());
    arm(*batch, spread_delay(batches_made_++ / kBatchesAtOnce, period_));
  }
  batch->members.insert(key);
}

void SyncSchedule::remove(const Key& key) {
  std::list<Batch>& batches = by_namespace_[key.object.ns];
  for (Batch& batch : batches) batch.members.erase(key);
  batches.remove_if([](const Batch& batch) { return batch.members.empty(); });
  if (batches.empty()) by_namespace_.erase(key.object.ns);
}

Time SyncSchedule::next_visit(const Key& key) const {
  const auto has_it = [&](const Batch& batch) { return batch.members.contains(key); };
  return std::ranges::find_if(by_namespace_.at(key.object.ns), has_it)->due;
}

void SyncSchedule::arm(Batch& batch, Duration delay) {
  batch.due = loop_.now() + delay;
  batch.timer = loop_.after(delay, [this, &batch] {
    const Time tick = loop_.now();
    arm(batch, period_);
    for (const Key& key : batch.members) visit_(key, tick);
  });
}

Controller::Controller(World world, Options options)
    : context_(std::move(world), options),
      schedule_(context_.loop, options.settings.sync_period,
                [this](const Key& key, Time tick) { reconcilers_.at(key)->visit(tick); }) {
  for (kube::WorkloadStore& workloads : context_.cluster.workloads) {
    workloads.scales.observe([this, &workloads](const auto& before, const auto& after) {
      const kube::ObjectKey& key = (after ? after : before)->meta.key;
      tell_those_on({key.ns, workloads.resource.kind, key.name},
                    before ? &Reconciler::on_target_changed : &Reconciler::sync_soon);
    });
  }
  for (kube::Store<kube::Autoscaler>* store : {&context_.cluster.hpas, &context_.cluster.autoscalers}) {
    store->observe([this](const auto& before, const auto& after) { on_autoscaler(before, after); });
  }
  context_.telemetry.before_scrape([this] {
    count_objects();
    publish_forecasts();
  });
}

void Controller::sync_all() {
  for (const auto& [key, reconciler] : reconcilers_) reconciler->sync_soon();
}

std::vector<const Reconciler*> Controller::reconcilers_in(const std::string& ns) const {
  std::vector<const Reconciler*> found;
  for (const auto kind : {kube::AutoscalerKind::Hpa, kube::AutoscalerKind::Autoscaler}) {
    for (auto next = reconcilers_.lower_bound({kind, {ns}});
         next != reconcilers_.end() && next->first.kind == kind && next->first.object.ns == ns; ++next) {
      found.push_back(next->second.get());
    }
  }
  return found;
}

AutoscalerState Controller::state_of(const kube::Autoscaler& autoscaler) const {
  const auto found = reconcilers_.find(key_of(autoscaler));
  CHECK(found != reconcilers_.end());
  const Reconciler& reconciler = *found->second;
  return {reconciler.objection(), reconciler.tuning(), reconciler.history(),
          schedule_.next_visit(found->first)};
}

std::vector<placement::NewReplicas> Controller::coming_replicas(placement::Planner& planner,
                                                                Duration further) const {
  std::vector<placement::NewReplicas> coming;
  for (const auto& [key, reconciler] : reconcilers_) {
    const int32_t count = reconciler->lookahead().predicted_count(reconciler->autoscaler(), further);
    if (count == 0 || reconciler->paused() || !reconciler->selector()) continue;
    placement::NewReplicas replicas =
        unplaced_replicas(planner, reconciler->present_pods(), *reconciler->selector(), count);
    if (replicas.count > 0 && replicas.example && !kube::is_offline(*replicas.example))
      coming.push_back(std::move(replicas));
  }
  return coming;
}

void Controller::on_autoscaler(const kube::AutoscalerPtr& before, const kube::AutoscalerPtr& after) {
  const Key key = key_of(after ? *after : *before);
  if (before && after && before->spec.target == after->spec.target)
    return reconcilers_.at(key)->update(after);
  // With a new target it starts afresh, since its history was another workload's.
  if (before) {
    reconcilers_.erase(key);
    schedule_.remove(key);
    tell_those_on(kube::target_of(*before), &Reconciler::sync_soon);
  }
  if (after) {
    reconcilers_[key] = std::make_shared<Reconciler>(context_, after);
    schedule_.add(key);
    tell_those_on(kube::target_of(*after), &Reconciler::sync_soon);
  }
}

void Controller::tell_those_on(const kube::WorkloadId& workload, void (Reconciler::*tell)()) {
  for (const kube::AutoscalerPtr& autoscaler :
       context_.cluster.by_workload.autoscalers_of(workload).horizontal) {
    // At a start, the index has all of them before each has a reconciler.
    if (const auto found = reconcilers_.find(key_of(*autoscaler)); found != reconcilers_.end())
      std::invoke(tell, *found->second);
  }
}

void Controller::count_objects() const {
  const auto observed = static_cast<double>(
      std::ranges::count_if(reconcilers_, [](const auto& entry) { return entry.second->observing(); }));
  objects_({{"role", "observed"}}, observed);
  objects_({{"role", "managed"}}, static_cast<double>(reconcilers_.size()) - observed);
}

void Controller::publish_forecasts() const {
  for (const auto& [key, reconciler] : reconcilers_) {
    if (reconciler->lookahead().fresh_prediction() == nullptr) continue;
    const Prediction& prediction = *reconciler->lookahead().fresh_prediction();
    if (prediction.forecasts.empty()) continue;
    const kube::Reference& target = reconciler->autoscaler().spec.target;
    Telemetry::Labels labels{
        {"workload_namespace", key.object.ns}, {"workload_kind", target.kind}, {"workload", target.name}};
    predicted_replicas_(labels, prediction.leading() == nullptr ? 0 : prediction.leading()->replicas);
    for (const DemandForecast& forecast : prediction.forecasts) {
      labels["metric"] = forecast.series;
      predicted_demand_(labels, forecast.reliable() ? forecast.peak.at_quantile : forecast.present);
      if (forecast.reliability.error) forecast_error_(labels, *forecast.reliability.error);
    }
  }
}

}  // namespace headroom::hpa
