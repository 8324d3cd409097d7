#include "vpa/workload.h"

#include <algorithm>
#include <map>
#include <utility>

#include "kube/objects/lending.h"
#include "scheduler/placement/fit.h"

namespace headroom::vpa {
namespace {

// An offline pod's requests are colocation's, and what it uses is only what others leave it.
bool is_to_be_sized(const kube::Pod& pod) {
  return pod.active() && !kube::is_offline(pod);
}

// Replicas mostly share one set of labels, so it keeps its last verdict.
template <class Selector>
auto matcher_of(const Selector& selector) {
  return [&selector, last = static_cast<const kube::Labels*>(nullptr),
          matched = false](const kube::PodPtr& pod) mutable {
    const kube::Labels* labels = &*pod->meta.labels;
    if (std::exchange(last, labels) != labels) matched = selector.matches(*labels);
    return matched;
  };
}

kube::Selector common_labels(const std::vector<kube::PodPtr>& pods) {
  std::vector<kube::Requirement> common;
  if (pods.empty()) return {};
  for (const auto& [key, value] : *pods[0]->meta.labels) {
    const kube::Requirement label{key, kube::Requirement::Operator::In, {value}};
    if (std::ranges::all_of(pods, matcher_of(label))) common.push_back(label);
  }
  return kube::Selector(std::move(common));
}

// While a resize is under way, a quota charges the larger size.
kube::Requirements charged_for(const kube::Pod& pod) {
  kube::Requirements charged = kube::total_requirements(*pod.shape);
  const kube::Requirements running = kube::total_requirements(kube::running_shape(pod));
  kube::raise_to(charged.requests, running.requests);
  kube::raise_to(charged.limits, running.limits);
  return charged;
}

kube::Pod at_size(kube::Pod pod, const kube::PodShape& size) {
  pod.shape = size;
  pod.allocation = {};
  return pod;
}

}  // namespace

Result<TargetWorkload> workload_of(const kube::Cluster& cluster, const kube::VerticalAutoscaler& vpa) {
  const kube::WorkloadId target = kube::target_of(vpa);
  TargetWorkload workload{cluster.by_workload.pods_of(target)};
  // One that is being deleted may have no replacement yet.
  workload.replicas = static_cast<int32_t>(std::ranges::count(workload.pods, false, &kube::Pod::finished));
  std::erase_if(workload.pods, [](const kube::PodPtr& pod) { return !is_to_be_sized(*pod); });
  const kube::WorkloadStore* store = cluster.store_of(target);
  if (store == nullptr) {
    workload.selector = common_labels(workload.pods);
    return workload;
  }
  const auto scale = store->scales.find(target.key());
  if (!scale) return fail("there is no {} {}", target.kind, quote(target.name));
  if (scale->meta.controller->kind == "Deployment")
    return fail("the target belongs to Deployment {}; name that instead", scale->meta.controller->name);
  if (!scale->selector) return fail("the target's selector is invalid: {}", scale->selector.error().message);
  auto matches = matcher_of(*scale->selector);
  std::erase_if(workload.pods, [&](const kube::PodPtr& pod) { return !matches(pod); });
  return TargetWorkload{
      std::move(workload.pods), scale->replicas, *scale->selector,
      Actions::Owner{{store->resource.api_version(), target.kind, target.name}, scale->meta.uid}};
}

bool has_too_many_containers(const kube::Pod& pod) {
  const auto sidecars = std::ranges::count(pod.shape->init_containers, true, &kube::Container::sidecar);
  return std::ssize(pod.shape->containers) + sidecars > kMostContainers;
}

std::vector<VpaPtr> vpas_of(const kube::Cluster& cluster, const kube::Pod& pod) {
  return kube::is_offline(pod) ? std::vector<VpaPtr>() : cluster.by_workload.vpas_of(pod);
}

VpaPtr governing(const kube::Cluster& cluster, const kube::Pod& pod) {
  const std::vector<VpaPtr> vpas = vpas_of(cluster, pod);
  const bool sizes = !vpas.empty() && vpas[0]->spec.mode != kube::UpdateMode::Off && !vpas[0]->meta.deleting;
  return sizes ? vpas[0] : nullptr;
}

kube::AutoscalerPtr autoscaler_beside(const kube::Cluster& cluster, const kube::VerticalAutoscaler& vpa) {
  const auto& all = cluster.by_workload.autoscalers_of(kube::target_of(vpa)).horizontal;
  return all.empty() ? nullptr : all.front();
}

AdmissionRules rules_for(const kube::Cluster& cluster, const kube::Pod& pod,
                         const std::vector<const kube::Pod*>& replaced, int32_t shares) {
  AdmissionRules rules{cluster.limit_ranges.all_in(pod.meta.key.ns)};
  constexpr std::array kSides{&kube::Requirements::requests, &kube::Requirements::limits};
  for (const auto& quota : cluster.quotas.all_in(pod.meta.key.ns)) {
    if (!quota->covers_once_sized(*pod.shape)) continue;
    for (const auto side : kSides) {
      for (const auto& [resource, left] : quota->left.*side)
        (rules.quota.*side)[resource] =
            std::min(left, kube::amount_of(rules.quota.*side, resource).value_or(left));
    }
  }
  if (rules.quota == kube::Requirements()) return rules;
  kube::Requirements freed;
  std::map<std::pair<const kube::PodShape*, const kube::Allocation*>, kube::Requirements> charges;
  for (const kube::Pod* other : replaced) {
    const auto [charged, is_new] = charges.try_emplace({&*other->shape, &*other->allocation});
    if (is_new) charged->second = charged_for(*other);
    for (const auto side : kSides) kube::add_to(freed.*side, charged->second.*side);
  }
  for (const auto side : kSides) {
    for (auto& [resource, most] : rules.quota.*side) {
      most += (freed.*side)[resource];
      most = kube::Quantity::from_milli(most.milli() / shares);
    }
  }
  return rules;
}

std::optional<kube::ResourceList> outgrown_room(placement::Planner& planner, const kube::Pod& pod,
                                                const kube::PodShape& size) {
  placement::Ceiling ceiling = placement::ceiling_for(planner, at_size(pod, size));
  if (ceiling.fits || ceiling.largest.empty()) return std::nullopt;
  return std::move(ceiling.largest);
}

std::optional<std::string> why_no_node(placement::Planner& planner, const kube::Pod& pod,
                                       const kube::PodShape& size) {
  const placement::Fit fit = placement::fit_replacement(planner, at_size(pod, size));
  return fit ? std::nullopt : std::optional(fit.why_not);
}

}  // namespace headroom::vpa
