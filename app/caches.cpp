#include "app/caches.h"

#include <algorithm>

namespace headroom::app {

bool Caches::synced() const {
  return std::ranges::all_of(reflectors_, &kube::Reflector::synced);
}

Caches::Caches(Loop& loop, kube::Client& client, Telemetry& telemetry, const RunOptions& options,
               Task on_synced) {
  const Task on_one_synced = [this, on_all = std::move(on_synced)] {
    if (synced()) on_all();
  };
  const auto follow = [&](const kube::ApiResource& resource, kube::ObjectSink sink,
                          std::string note_if_absent = "") {
    reflectors_.emplace_back(loop, client, telemetry, resource, std::move(sink),
                             kube::ReflectorOptions{std::move(note_if_absent), on_one_synced});
  };
  const auto autoscalers = [this](kube::AutoscalerKind kind) {
    return kube::sink_into(cluster_.store_of(kind),
                           [kind](JsonView json) { return kube::decode_autoscaler(json, kind); });
  };

  follow(kube::kPods, kube::sink_into(cluster_.pods, kube::decode_pod));
  if (options.runs_scheduler) follow(kube::kNodes, kube::sink_into(cluster_.nodes, kube::decode_node));
  if (!options.runs_hpa) return;
  for (kube::WorkloadStore& workloads : cluster_.workloads) {
    follow(workloads.resource, kube::sink_into(workloads.scales, workloads.decode));
  }
  follow(kube::kHpas, autoscalers(kube::AutoscalerKind::Hpa));
  follow(kube::kAutoscalers, autoscalers(kube::AutoscalerKind::Autoscaler),
         "Autoscaler objects are not available, so only HPAs are served; to add them, apply "
         "manifests/autoscaler-crd.yaml");
}

}  // namespace headroom::app
