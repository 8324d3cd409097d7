#include "colocation/coming_replicas.h"

#include <set>

#include "hpa/controller.h"
#include "hpa/reconciler.h"
#include "hpa/room.h"
#include "kube/objects/lending.h"

namespace headroom::colocation {
namespace {

int32_t predicted_count(const hpa::Reconciler& reconciler) {
  const hpa::Outlook* outlook = reconciler.fresh_outlook();
  if (outlook == nullptr) return 0;
  const int32_t forecast = outlook->leading() == nullptr ? 0 : outlook->leading()->replicas;
  const int32_t scheduled = outlook->scheduled ? outlook->scheduled->replicas : 0;
  return std::min(std::max(forecast, scheduled), reconciler.autoscaler().spec.max_replicas);
}

std::set<std::string> namespaces_with_autoscalers(const kube::Cluster& cluster) {
  std::set<std::string> names;
  for (const auto* store : {&cluster.hpas, &cluster.autoscalers}) {
    for (const auto& [key, autoscaler] : store->all()) names.insert(names.end(), key.ns);
  }
  return names;
}

}  // namespace

std::vector<placement::Replicas> coming_replicas(const hpa::Controller& autoscalers,
                                                 placement::Planner& planner) {
  std::vector<placement::Replicas> coming;
  for (const std::string& ns : namespaces_with_autoscalers(planner.cluster())) {
    for (const hpa::Reconciler* reconciler : autoscalers.reconcilers_in(ns)) {
      const int32_t count = predicted_count(*reconciler);
      if (count == 0 || !reconciler->selector()) continue;
      placement::Replicas replicas =
          hpa::unplaced_replicas(planner, reconciler->present_pods(), *reconciler->selector(), count);
      if (replicas.count > 0 && replicas.example && !kube::is_offline(*replicas.example))
        coming.push_back(std::move(replicas));
    }
  }
  return coming;
}

}  // namespace headroom::colocation
