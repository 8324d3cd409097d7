#pragma once

// kube/ is all of Headroom that speaks Kubernetes: typed objects/, the API client/, serving/ for calls from
// the API server, and the caches in `Cluster`, with their indexes in cluster/.

#include <array>
#include <utility>

#include "kube/cluster/disruption_tracker.h"
#include "kube/cluster/indexes.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/histories.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"
#include "kube/objects/policy.h"
#include "kube/store.h"

namespace headroom::kube {

// In objects/service.h and objects/storage.h. Only placement reads them.
struct Namespace;
struct Service;
struct VolumeClaim;
struct Volume;
struct StorageClass;
struct CsiNode;
struct CsiDriver;
struct StorageCapacity;
struct VolumeAttachment;

struct StorageStores {
  Store<VolumeClaim> claims;
  Store<Volume> volumes;
  Store<StorageClass> classes;
  Store<CsiNode> csi_nodes;
  Store<CsiDriver> drivers;
  Store<StorageCapacity> capacities;
  Store<VolumeAttachment> attachments;
};

// Kept only for its owner.
struct Job {
  ObjectMeta meta;
};

// A built-in kind that has a scale subresource.
struct WorkloadStore {
  ApiResource resource;
  Scale (*decode)(JsonView);
  Store<Scale> scales;
};

// The one view of the cluster that all controllers share. A store stays empty unless a component asks for it.
struct Cluster {
  Store<Pod> pods;
  Store<Node> nodes;
  Store<Namespace> namespaces;
  Store<Service> services;
  StorageStores storage;
  Store<DisruptionBudget> disruption_budgets;
  DisruptionTracker disruption_tracker{pods, disruption_budgets};
  Store<ResourceQuota> quotas;
  Store<LimitRange> limit_ranges;
  Store<PriorityClass> priority_classes;
  Store<Job> jobs;
  Store<Autoscaler> hpas;
  Store<Autoscaler> autoscalers;
  Store<VerticalAutoscaler> vpas;
  Store<LoadHistory> load_histories;
  std::array<WorkloadStore, 4> workloads{{{kDeployments, decode_workload},
                                          {kStatefulSets, decode_workload},
                                          {kReplicaSets, decode_workload},
                                          {kReplicationControllers, decode_replication_controller}}};

  // The indexes observe the stores first, so they are up to date by the time that any other observer is told.
  LabelIndex by_label{pods};
  WorkloadIndex by_workload{*this};

  // From Headroom's own namespace. While it is in force, no pod is resized or evicted, and nothing is lent.
  PausePtr pause;

  Store<Autoscaler>& store_of(AutoscalerKind kind) {
    return kind == AutoscalerKind::Hpa ? hpas : autoscalers;
  }

  // Null for a kind that is not cached. As in the stock controller, the version plays no part.
  const Store<Scale>* scales_of(const Reference& workload) const {
    for (const WorkloadStore& store : workloads) {
      if (store.resource.kind == workload.kind && store.resource.group == workload.group())
        return &store.scales;
    }
    return nullptr;
  }
  Store<Scale>* scales_of(const Reference& workload) {
    return const_cast<Store<Scale>*>(std::as_const(*this).scales_of(workload));
  }
  Store<Scale>::Ptr scale_of(const std::string& ns, const Reference& workload) const {
    const Store<Scale>* scales = scales_of(workload);
    return scales == nullptr ? nullptr : scales->find({ns, workload.name});
  }

  // These two accept a reference that left out the group of a built-in kind.
  const WorkloadStore* store_of(const WorkloadId& workload) const {
    for (const WorkloadStore& store : workloads) {
      if (store.resource.kind == workload.kind && workload.group.empty()) return &store;
    }
    return nullptr;
  }
  Store<Scale>::Ptr scale_of(const WorkloadId& workload) const {
    const WorkloadStore* store = store_of(workload);
    return store == nullptr ? nullptr : store->scales.find(workload.key());
  }
};

}  // namespace headroom::kube
