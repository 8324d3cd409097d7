#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/meta.h"
#include "kube/objects/pod_constraints.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

struct Container {
  std::string name;
  ResourceList requests;
  bool sidecar = false;  // An init container that keeps running.
  ResourceList limits;

  auto operator<=>(const Container&) const = default;
};

// What the replicas of a workload have in common.
struct PodShape {
  std::vector<Container> containers;
  std::vector<Container> init_containers;
  ResourceList pod_requests;
  ResourceList overhead;
  std::string scheduler_name;
  int32_t priority = 0;
  PodConstraints constraints;

  auto operator<=>(const PodShape&) const = default;
};

// What the kubelet has granted, which differs from the spec while a resize is under way.
struct Allocation {
  std::map<std::string, ResourceList> by_container;
  bool resize_infeasible = false;

  auto operator<=>(const Allocation&) const = default;
};

enum class PodPhase : uint8_t { Pending, Running, Succeeded, Failed, Unknown };
enum class Readiness : uint8_t { True, False, Unknown, NotReported };

struct Pod {
  ObjectMeta meta;
  Shared<PodShape> shape;
  Shared<Allocation> allocation;
  std::string node_name;
  PodPhase phase = PodPhase::Pending;
  Readiness ready = Readiness::NotReported;
  Time ready_changed;
  std::optional<Time> started;
  std::shared_ptr<const Condition> unscheduled;  // Its PodScheduled condition, while that is False.

  bool serving() const { return phase == PodPhase::Running && ready == Readiness::True && !meta.deleting; }
  bool finished() const { return phase == PodPhase::Succeeded || phase == PodPhase::Failed; }
};

using PodPtr = std::shared_ptr<const Pod>;

Pod decode_pod(JsonView object);

// The room that a pod takes on its node. A container that lacks a request in `defaults` counts as that.
ResourceList effective_requests(const PodShape& shape, const Allocation& allocation = {},
                                const ResourceList& defaults = {});

}  // namespace headroom::kube
