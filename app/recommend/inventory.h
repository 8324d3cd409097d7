#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "app/recommend/report.h"

namespace headroom::app::recommend {

struct WorkloadKey {
  std::string ns;
  std::string kind;
  std::string name;

  auto operator<=>(const WorkloadKey&) const = default;
};

struct ContainerFacts {
  bool sidecar = false;
  std::optional<Size> size;
  bool injected = false;
  PerResource<double> utilization;  // An HPA's target for it alone. 0 is none.
};

using Containers = std::map<std::string, ContainerFacts>;

struct Workload {
  std::string api_version;                // If it is known.
  int pods = 0;                           // That have not ended.
  Containers containers;                  // Of its newest pod.
  PerResource<double> utilization{1, 1};  // An HPA's target for whole pods.

  double target_for(const std::string& container, Resource resource) const;
};

using Workloads = std::map<WorkloadKey, Workload>;

// Finds workloads by way of their pods, so that sizes are those that really run, and any kind of owner will
// do.
struct Inventory {
  struct Pod {
    kube::Reference owner;  // Empty if it has none.
    Time created;
    bool ended = false;
    Containers containers;
  };

  std::map<kube::ObjectKey, Pod> pods;
  std::map<WorkloadKey, kube::Reference> owners;           // Of ReplicaSets and Jobs.
  std::map<WorkloadKey, std::set<std::string>> templates;  // The names of their containers.

  // By container, and with no name for the whole pod. 0 is none.
  std::map<std::pair<WorkloadKey, std::string>, PerResource<double>> utilization_targets;

  Workloads workloads() const;
};

// The owner that a pod's name suggests, where nothing else tells.
kube::Reference guess_owner(const std::string& pod);

// A finding for each container, with no advice yet.
std::vector<Finding> findings_of(const WorkloadKey& key, const Workload& workload);

}  // namespace headroom::app::recommend
