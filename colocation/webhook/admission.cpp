#include "colocation/webhook/admission.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "kube/objects/lending.h"
#include "kube/objects/policy.h"
#include "scheduler/placement/fit.h"

namespace headroom::colocation {
namespace {

using kube::Container;
using kube::PodShape;
using kube::Quantity;
using Objection = std::optional<std::string>;
using Quotas = std::vector<std::shared_ptr<const kube::ResourceQuota>>;

struct LentResource {
  std::string_view native;
  std::string_view lent;
  int64_t units;  // Of the lent resource, in one of the native.
};

constexpr std::array<LentResource, 2> kLentResources{
    {{"cpu", kube::kLentCpu, 1000}, {"memory", kube::kLentMemory, 1}}};

template <class Visit>
void for_each_container(PodShape& shape, Visit visit) {
  for (Container& container : shape.containers) visit(container);
  for (Container& container : shape.init_containers) visit(container);
}

// An extended resource takes whole numbers, and a request equal to its limit.
void borrow(Container& container, const LentResource& lent_resource, Quantity native) {
  constexpr int64_t kMost = INT64_MAX / 1000;
  const int64_t whole = std::min(lent_resource.units == 1 ? native.whole() : native.milli(), kMost);
  const std::string name(lent_resource.lent);
  container.limits[name] = container.requests[name] =
      std::max(container.requests[name], Quantity::from_milli(whole * 1000));
}

// Leaves an explicit zero, since the API server would take a missing request from the limit.
Quantity take_request(kube::ResourceList& requests, std::string_view resource) {
  return requests.contains(resource) ? std::exchange(requests[resource], Quantity()) : Quantity();
}

// A pod keeps a class of its own choice that is below `ceiling`. The API server has filled in the default
// class by now, which is no choice of the pod's, and stays only if the label would raise the pod's priority.
Result<PodShape> with_class(PodShape shape, const char* name, int32_t ceiling, const kube::Cluster& cluster) {
  const auto present = cluster.priority_classes.find({"", shape.priority_class});
  const bool chosen = !shape.priority_class.empty() && !(present && present->is_default);
  if (chosen && shape.priority < ceiling) return shape;
  const auto given = cluster.priority_classes.find({"", name});
  if (!given) return fail("the PriorityClass {} does not exist yet", name);
  if (given->value >= ceiling) return fail("the PriorityClass {} is not below {} yet", name, ceiling);
  if (shape.priority < given->value) return shape;
  shape.priority_class = name;
  shape.priority = given->value;
  shape.may_preempt = given->may_preempt;
  return shape;
}

std::vector<const Container*> all_containers(const PodShape& shape) {
  std::vector<const Container*> containers;
  for (const auto* list : {&shape.containers, &shape.init_containers}) {
    for (const Container& container : *list) containers.push_back(&container);
  }
  return containers;
}

Objection limit_below_request(const Container& container) {
  for (const auto& [resource, limit] : container.limits) {
    const Quantity request = kube::amount_of(container.requests, resource).value_or(limit);
    if (request <= limit) continue;
    return fmt::format("for {}, the class's {} limit of {} is below the request of {}", container.name,
                       resource, kube::human_amount(resource, limit), kube::human_amount(resource, request));
  }
  return std::nullopt;
}

const kube::ResourceQuota* bounding(const Quotas& quotas, const PodShape& shape, std::string_view resource) {
  const auto found = std::ranges::find_if(quotas, [&](const auto& quota) {
    return quota->left.requests.contains(resource) && quota->covers(shape);
  });
  return found == quotas.end() ? nullptr : found->get();
}

Objection change_of_scope(const kube::ResourceQuota& quota, const PodShape& written,
                          const PodShape& changed) {
  const std::string& name = quota.meta.key.name;
  const bool was_covered = quota.covers(written);
  if (was_covered == quota.covers(changed)) return std::nullopt;
  // A quota that is meant for offline pods has their PriorityClass as its scope.
  PodShape reclassed = written;
  reclassed.priority_class = changed.priority_class;
  if (kube::qos_class(changed) == kube::QosClass::BestEffort && quota.covers(reclassed) == was_covered)
    return fmt::format("with no limit it would become BestEffort, which the ResourceQuota {} tells apart",
                       name);
  if (!was_covered) return std::nullopt;
  return fmt::format("it would leave the scope of the ResourceQuota {}", name);
}

// Only the API server can count a burst of pods exactly, so whatever a quota would have counted of the pod as
// it was written, some quota must count of the changed one. How much is left plays no part.
Objection quota_bypass(const Quotas& quotas, const PodShape& written, PodShape changed) {
  changed.pod_requests.erase_if([](const auto& request) { return request.second == Quantity(); });
  for (const auto& quota : quotas) {
    if (Objection objection = change_of_scope(*quota, written, changed)) return objection;
  }
  const kube::ResourceList requests = kube::total_requirements(changed).requests;
  for (const auto& [native, lent, units] : kLentResources) {
    const kube::ResourceQuota* escaped = bounding(quotas, changed, native);
    if (escaped == nullptr || !requests.contains(lent) || bounding(quotas, changed, lent) != nullptr)
      continue;
    return fmt::format(
        "the ResourceQuota {} would not count the {} that it borrows; to let it borrow, add requests.{} "
        "there",
        escaped->meta.key.name, native, lent);
  }
  return std::nullopt;
}

// The API server would refuse a pod of that shape which asks for this much.
Objection quota_excess(const Quotas& quotas, const PodShape& shape, const kube::Requirements& asked) {
  for (const auto& quota : quotas) {
    if (Objection excess = quota->covers(shape) ? kube::over_quota(asked, quota->left) : std::nullopt)
      return excess;
  }
  return std::nullopt;
}

// A quota on lent capacity is there to refuse, so it is no reason to leave a pod on native capacity.
Result<PodShape> checked(const kube::Pod& pod, Result<PodShape> shape, const kube::Cluster& cluster,
                         const Quotas& quotas) {
  if (!shape) return shape;
  const std::vector<const Container*> containers = all_containers(*shape);
  kube::Requirements total = kube::total_requirements(*shape);
  for (const auto& range : cluster.limit_ranges.all_in(pod.meta.key.ns)) {
    if (const Objection objection = kube::objection_of(*range, containers, total))
      return fail(Error{*objection});
  }
  if (const Objection objection = quota_bypass(quotas, *pod.shape, *shape)) return fail(Error{*objection});
  for (const auto& [native, lent, units] : kLentResources) total.requests.erase(lent);
  if (const Objection objection = quota_excess(quotas, *shape, total)) return fail(Error{*objection});
  return shape;
}

bool can_borrow(kube::Pod pod, const PodShape& shape, const Quotas& quotas, placement::Planner& planner) {
  if (quota_bypass(quotas, *pod.shape, shape) || quota_excess(quotas, shape, kube::total_requirements(shape)))
    return false;
  pod.shape = shape;
  return static_cast<bool>(placement::fit_replacement(planner, pod));
}

}  // namespace

// What the pod states for all of its containers together is not topped up for each.
PodShape with_defaults(PodShape shape, const kube::Requirements& defaults) {
  for_each_container(shape, [&](Container& container) {
    for (const auto& [resource, amount] : defaults.requests) {
      if (!shape.pod_requests.contains(resource)) container.requests.emplace(resource, amount);
    }
    for (const auto& [resource, amount] : defaults.limits) {
      if (shape.pod_requests.contains(resource)) continue;
      container.requests.emplace(resource, amount);
      container.limits.emplace(resource, amount);
    }
  });
  return shape;
}

// Pod-level resources cannot be extended ones, so the first container borrows for the whole pod.
PodShape on_lent_capacity(PodShape shape) {
  if (shape.containers.empty()) return shape;
  for (const LentResource& lent_resource : kLentResources) {
    const Quantity for_all = take_request(shape.pod_requests, lent_resource.native);
    if (for_all > Quantity()) borrow(shape.containers.front(), lent_resource, for_all);
    for_each_container(shape, [&](Container& container) {
      const Quantity own = take_request(container.requests, lent_resource.native);
      if (own > Quantity() && for_all == Quantity()) borrow(container, lent_resource, own);
    });
  }
  return shape;
}

bool is_on_lent_capacity(const PodShape& shape) {
  const kube::ResourceList total = kube::total_requirements(shape).requests;
  return std::ranges::any_of(kLentResources, [&](const LentResource& lent_resource) {
    return total.contains(lent_resource.lent) && kube::amount_of(total, lent_resource.native) == Quantity();
  });
}

PodShape on_own_capacity(PodShape shape) {
  for (const LentResource& lent_resource : kLentResources) {
    const std::string native(lent_resource.native);
    if (kube::amount_of(shape.pod_requests, native) == Quantity()) shape.pod_requests.erase(native);
    for_each_container(shape, [&](Container& container) {
      const auto borrowed = container.requests.take(lent_resource.lent);
      if (!borrowed) return;
      container.limits.erase(lent_resource.lent);
      container.requests[native] +=
          lent_resource.units == 1 ? *borrowed : Quantity::from_milli(borrowed->whole());
    });
  }
  return shape;
}

Result<PodShape> admit(const kube::Pod& pod, const Config& config, placement::Planner& planner) {
  const std::string_view marked = kube::class_of(pod);
  if (!config.enabled || marked.empty()) return *pod.shape;
  const bool offline = kube::is_offline(pod);
  if (!offline && marked != "online")
    return fail("its label {} is {}, and not online or offline", kube::kClassLabel, quote(marked));

  const PodShape sized =
      with_defaults(*pod.shape, offline ? config.offline.defaults : config.online_defaults);
  // A limit that is too low would pass once the request is zero, and throttle or kill the pod.
  for (const Container* container : all_containers(sized)) {
    if (const Objection objection = limit_below_request(*container)) return fail(Error{*objection});
  }
  const kube::Cluster& cluster = planner.cluster();
  const Quotas quotas = cluster.quotas.all_in(pod.meta.key.ns);
  if (!offline) return checked(pod, sized, cluster, quotas);

  // A pod that names its node meets no scheduler, so nothing would wait for that node to lend.
  const bool placed = !pod.node_name.empty();
  Result<PodShape> shape =
      with_class(placed ? sized : on_lent_capacity(sized), kOfflineClass, kNodeAutoscalerCutoff, cluster);
  if (shape && config.falls_back && !placed && !kube::borrows(*pod.shape) &&
      !can_borrow(pod, *shape, quotas, planner))
    shape = with_class(sized, kFallbackClass, 0, cluster);
  return checked(pod, std::move(shape), cluster, quotas);
}

}  // namespace headroom::colocation
