#include "colocation/admission.h"

#include "base/text.h"
#include "colocation/mutation.h"
#include "kube/objects/lending.h"
#include "kube/objects/pod_limits.h"
#include "scheduler/placement/fit.h"

namespace headroom::colocation {
namespace {

using kube::PodShape;
using Objection = std::optional<std::string>;

// The API server has filled in the default class by now, which is no choice of the pod's.
bool keeps_own_class(const PodShape& shape, bool offline, const AdmissionRules& rules) {
  const auto named = rules.classes.find({"", shape.priority_class});
  if (shape.priority_class.empty() || (named && named->is_default)) return false;
  return !offline || shape.priority < 0;
}

Result<PodShape> with_priority(PodShape shape, bool offline, const AdmissionRules& rules) {
  if (keeps_own_class(shape, offline, rules)) return shape;
  shape.priority_class = offline ? kOfflineClass : kOnlineClass;
  const auto given = rules.classes.find({"", shape.priority_class});
  if (!given) return fail("the PriorityClass {} does not exist yet", shape.priority_class);
  if (offline && given->value >= 0) return fail("the PriorityClass {} is not negative", shape.priority_class);
  shape.priority = given->value;
  shape.may_preempt = given->may_preempt;
  return shape;
}

std::vector<const kube::Container*> all_containers(const PodShape& shape) {
  std::vector<const kube::Container*> containers;
  for (const auto* list : {&shape.containers, &shape.init_containers}) {
    for (const kube::Container& container : *list) containers.push_back(&container);
  }
  return containers;
}

Objection limit_below_request(const kube::Container& container) {
  for (const auto& [resource, limit] : container.limits) {
    const kube::Quantity request = kube::amount_of(container.requests, resource).value_or(limit);
    if (request <= limit) continue;
    return fmt::format("for {}, the class's {} limit of {} is below the request of {}", container.name,
                       resource, kube::amount_text(resource, limit), kube::amount_text(resource, request));
  }
  return std::nullopt;
}

Objection beyond_quotas(const std::string& ns, const PodShape& shape, const kube::Requirements& asked,
                        const AdmissionRules& rules) {
  for (const auto& quota : rules.quotas.all_in(ns)) {
    if (Objection excess = quota->covers(shape) ? kube::over_quota(asked, quota->left) : std::nullopt)
      return excess;
  }
  return std::nullopt;
}

// A quota on lent capacity is there to refuse, so it is no reason to leave a pod on native capacity.
Objection objection_to(const std::string& ns, const PodShape& shape, const AdmissionRules& rules) {
  const std::vector<const kube::Container*> containers = all_containers(shape);
  kube::Requirements total = kube::total_requirements(shape);
  for (const auto& range : rules.limit_ranges.all_in(ns)) {
    if (Objection objection = kube::objection_of(*range, containers, total)) return objection;
  }
  for (const std::string_view lent : {kube::kLentCpu, kube::kLentMemory})
    total.requests.erase(std::string(lent));
  return beyond_quotas(ns, shape, total, rules);
}

bool can_borrow(const kube::Pod& borrower, const AdmissionRules& rules, placement::Planner& planner) {
  const PodShape& shape = *borrower.shape;
  return !beyond_quotas(borrower.meta.key.ns, shape, kube::total_requirements(shape), rules) &&
         placement::fit_replacement(planner, borrower);
}

}  // namespace

Result<PodShape> admit(const kube::Pod& pod, const Config& config, const AdmissionRules& rules,
                       placement::Planner& planner) {
  const std::string_view marked = kube::class_of(pod);
  if (!config.enabled || marked.empty()) return *pod.shape;
  const bool offline = kube::is_offline(pod);
  if (!offline && marked != "online")
    return fail("its label {} is {}, and not online or offline", kube::kClassLabel, quote(marked));

  const PodClass& of_class = offline ? config.offline : config.online;
  Result<PodShape> shape = with_priority(with_defaults(*pod.shape, of_class.defaults), offline, rules);
  if (!shape) return shape;
  // A limit that is too low would pass once the request is zero, and throttle or kill the pod.
  for (const kube::Container* container : all_containers(*shape)) {
    if (const Objection objection = limit_below_request(*container)) return fail(Error{*objection});
  }
  // A pod that names its node meets no scheduler, so nothing would wait for that node to lend.
  if (offline && pod.node_name.empty()) {
    kube::Pod borrower = pod;
    borrower.shape = on_lent_capacity(*shape);
    if (!config.falls_back || kube::borrows(*pod.shape) || can_borrow(borrower, rules, planner))
      shape = *borrower.shape;
  }
  if (const Objection objection = objection_to(pod.meta.key.ns, *shape, rules))
    return fail(Error{*objection});
  return shape;
}

}  // namespace headroom::colocation
