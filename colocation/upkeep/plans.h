#pragma once

#include <string>
#include <vector>

#include "colocation/config.h"
#include "kube/objects/policy.h"
#include "kube/store.h"
#include "scheduler/placement/fit.h"
#include "scheduler/placement/planner.h"

// What upkeep should change, worked out with no I/O.
namespace headroom::colocation {

// The PriorityClasses that Headroom owns. A pod's priority and preemption policy can only come from one.
constexpr const char* kOfflineClass = "headroom-offline";
constexpr const char* kFallbackClass = "headroom-fallback";  // For an offline pod that cannot borrow.
constexpr const char* kPlaceholderClass = "headroom-placeholder";

// An earlier release made it. No pod is given it, but a template may name it, so it stays while colocation is
// on.
constexpr const char* kOnlineClass = "headroom-online";

// This label marks what Headroom has created, and may delete.
inline const kube::Labels kMadeByHeadroom{{"app.kubernetes.io/managed-by", "headroom"}};

std::vector<kube::PriorityClass> classes_for(const Config& config);

// A class cannot be changed, so one that differs is removed, and is missing the next time.
struct ClassChanges {
  std::vector<kube::PriorityClass> missing;
  std::vector<kube::PriorityClass> unwanted;
};
ClassChanges class_changes(const Config& config, const kube::Store<kube::PriorityClass>& present);

// The label's value tells which workload's replica the pod stands in for.
constexpr const char* kPlaceholderLabel = "headroom.dev/placeholder";

// A pod that does nothing but wait for a node, so that a node autoscaler adds one before the replicas need
// it.
struct Placeholder {
  std::string name;  // Derived from the workload, so creating one twice does no harm.
  std::string workload;
  kube::PodPtr example;
};

struct PlaceholderChanges {
  std::vector<Placeholder> missing;
  std::vector<kube::PodPtr> unwanted;
};

// `coming` counts the replicas that are Pending already. `ns` is where the placeholders live.
PlaceholderChanges plan_placeholders(const Config& config, const std::vector<placement::NewReplicas>& coming,
                                     const std::string& ns, placement::Planner& planner);

// A pod's requests cannot be changed, so one that waits for capacity which will not be lent needs help.
struct Fallback {
  kube::PodPtr pod;
  // With none it is evicted, and its controller makes another on native requests. A pod that has no
  // controller is bound to a node that has the room, whose kubelet overlooks a resource that it does not
  // list.
  std::string node;
};

constexpr Duration kFallBackAfter = 1min;
constexpr size_t kMostFallbacksAtOnce = 100;

std::vector<Fallback> plan_fallbacks(const Config& config, placement::Planner& planner, Time now);

}  // namespace headroom::colocation
