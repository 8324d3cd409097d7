#include "hpa/controller.h"

#include <algorithm>

#include "hpa/reconciler.h"

namespace headroom::hpa {

Controller::Controller(World world, Options options)
    : context_(std::move(world), options),
      schedule_(context_.loop, options.settings.sync_period,
                [this](const Key& key, Time tick) { reconcilers_.at(key)->visit(tick); }),
      objects_(
          context_.telemetry.gauge("headroom_hpa_objects", "HPAs and Autoscalers, managed or observed.")) {
  for (kube::WorkloadStore& workloads : context_.cluster.workloads) {
    workloads.scales.observe([this, &workloads](const auto& before, const auto& after) {
      on_workload(workloads.resource, before.get(), after.get());
    });
  }
  for (kube::Store<kube::Autoscaler>* store : {&context_.cluster.hpas, &context_.cluster.autoscalers}) {
    store->observe([this](const Object& before, const Object& after) { on_autoscaler(before, after); });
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

void Controller::on_autoscaler(const Object& before, const Object& after) {
  const Key key = key_of(after ? *after : *before);
  if (before && after && before->spec.target == after->spec.target) {
    reconcilers_.at(key)->update(after);
    return;
  }
  // With a new target it starts afresh, since its history was another workload's.
  if (before) {
    reconcilers_.erase(key);
    schedule_.remove(key);

    sync_those_on(key.object.ns, before->spec.target);
  }
  if (after) {
    reconcilers_[key] = std::make_shared<Reconciler>(context_, after);
    schedule_.add(key);

    sync_those_on(key.object.ns, after->spec.target);
  }
}

void Controller::on_workload(const kube::ApiResource& resource, const kube::Scale* before,
                             const kube::Scale* after) {
  const kube::ObjectKey& workload = (after != nullptr ? after : before)->meta.key;
  const kube::Reference target{resource.api_version(), resource.kind, workload.name};
  if (before == nullptr) {
    sync_those_on(workload.ns, target);
    return;
  }
  for (const Key& key : context_.claims.on_target(workload.ns, target))
    reconcilers_.at(key)->on_target_changed();
}

void Controller::sync_those_on(const std::string& ns, const kube::Reference& target) {
  for (const Key& key : context_.claims.on_target(ns, target)) reconcilers_.at(key)->sync_soon();
}

void Controller::count_objects() const {
  const auto observed = static_cast<double>(
      std::ranges::count_if(reconcilers_, [](const auto& entry) { return entry.second->observing(); }));
  objects_({{"role", "observed"}}, observed);
  objects_({{"role", "managed"}}, static_cast<double>(reconcilers_.size()) - observed);
}

void Controller::publish_forecasts() const {
  for (const auto& [key, reconciler] : reconcilers_) {
    if (reconciler->fresh_outlook() == nullptr) continue;
    const Outlook& outlook = *reconciler->fresh_outlook();
    if (outlook.forecasts.empty()) continue;
    const kube::Reference& target = reconciler->autoscaler().spec.target;
    Telemetry::Labels labels{
        {"workload_namespace", key.object.ns}, {"workload_kind", target.kind}, {"workload", target.name}};
    predicted_replicas_(labels, outlook.leading() == nullptr ? 0 : outlook.leading()->replicas);
    for (const DemandForecast& forecast : outlook.forecasts) {
      labels["metric"] = forecast.series;
      predicted_demand_(labels, forecast.reliable() ? forecast.peak.at_quantile : forecast.present);
      if (forecast.standing.error) forecast_error_(labels, *forecast.standing.error);
    }
  }
}

}  // namespace headroom::hpa
