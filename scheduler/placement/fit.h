#pragma once

#include <optional>
#include <string>
#include <vector>

#include "scheduler/placement/planner.h"

// Questions about pods that do not exist yet. They change nothing, and work whichever scheduler owns the
// pods. To ask about another size, copy a pod and give it another shape.
namespace headroom::placement {

struct Fit {
  std::string node;     // The one that it would get. Empty if there is none.
  std::string why_not;  // As the stock scheduler words it: "0/3 nodes are available: 3 Insufficient cpu."

  explicit operator bool() const { return !node.empty(); }
};

// Where the pod would go if it were deleted and made again as given, with no preemption. The pod of its
// name is taken off its node first.
Fit fit_replacement(Planner& planner, const kube::Pod& pod);

// What the pod's node has left for it, counting what it holds now: the most that it can be resized to in
// place. Only the resources that it requests are listed, with CPU and memory. Empty if it is on no node.
kube::ResourceList room_in_place(Planner& planner, const kube::Pod& pod);

struct Ceiling {
  bool fits = false;
  // The room of the one node that comes closest, so these can all be had together. They are for the whole
  // pod, as effective_requests counts. Empty if its selectors, taints and volumes allow no node.
  kube::ResourceList largest;
};

// Whether any node could hold the pod if only DaemonSet pods and static pods were left there.
Ceiling ceiling_for(Planner& planner, const kube::Pod& pod);

// More pods of one workload.
struct NewReplicas {
  kube::PodPtr example;
  int count = 0;
  kube::Selector selector;  // The workload's. Room that is held for it counts as free.
  int created = 0;          // Those of them that exist already, and so have been charged to the quotas.

  std::string owner() const { return example->meta.key.ns + "/" + selector.text(); }
};

struct ReplicaPlan {
  std::vector<std::string> nodes;  // One for each replica that fits, in the order of placing.
  std::string shortage;            // Empty if all fit, or else such as "lack cpu in zone b".
  std::string why_not;             // Stock's message for the first that does not.
  std::string quota;               // The ResourceQuota that refuses the rest, if that comes before room.
  int lacking_room = 0;  // Those of the rest that the quotas allow, and for which more nodes would help.
};

// A new pod of the same workload. It will have claims of its own where `example` has, so those are left out.
kube::PodPtr next_replica(const kube::Pod& example);

// The replicas that still need a node if the workload is to have `desired`, modelled on its newest pod.
// The count is 0 at rest, which takes only a look at each pod. With no pods there is no example.
NewReplicas unplaced_replicas(Planner& planner, const std::vector<kube::PodPtr>& pods,
                              const kube::Selector& selector, int32_t desired);

// A plan is made in one turn of the loop, and anyone may ask for any number of replicas.
constexpr int kMostReplicasPlanned = 2000;

// Places as many of them as fit and the namespace's quotas allow, one after another. It stops at `most`, and
// then names no shortage.
ReplicaPlan plan_replicas(Planner& planner, const NewReplicas& replicas, int most = kMostReplicasPlanned);

// What the tightest of a namespace's ResourceQuotas leaves for pods like one.
struct QuotaRoom {
  int64_t pods = 0;
  std::string quota;
  std::string text;  // "the ResourceQuota compute, which limits requests.cpu to 2".
};

// Nothing if no quota bounds them.
std::optional<QuotaRoom> quota_room(const kube::Cluster& cluster, const kube::Pod& example);

}  // namespace headroom::placement
