#pragma once

// scheduler/placement/snapshot/ is the cluster as placement reads it: nodes, their pods and their loads.

#include <deque>
#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "kube/cluster.h"
#include "scheduler/placement/snapshot/pod_classes.h"

namespace headroom::placement {

class NodeLoads;
struct LiveUsage;

struct PodInfo {
  kube::PodPtr pod;
  PodClassPtr pod_class;

  int32_t priority() const { return pod_class->shape->priority; }
};

// Room that is kept, against pods of equal or lower priority, for a pod that is not there yet.
struct Reservation {
  std::string owner;  // A nominated pod's UID, or a name for a batch of replicas.
  PodInfo pod_info;
};

// How a claim that waits for its first consumer is to be satisfied.
struct ClaimBinding {
  kube::ObjectKey claim;
  std::string volume;  // Empty if one is to be provisioned.
  std::string node;
  bool started = false;  // Someone has asked for this already.
};

// The nodes and the pods on them, with a journal of the latest moves so that results can be kept up to date.
class Snapshot {
 public:
  struct Move {
    std::shared_ptr<const PodClass> pod_class;
    NodeId node = 0;
    int delta = 0;
  };

  // Namespaces, Services, workloads and storage are read straight from `cluster`.
  explicit Snapshot(const kube::Cluster& cluster) : cluster_(cluster) {}
  Snapshot(const Snapshot&) = delete;
  Snapshot& operator=(const Snapshot&) = delete;

  // Null removes it. These three tell whether anything changed that placement reads.
  bool put_node(const std::string& name, NodePtr node);
  // Counts the pod on that node, in place of any earlier version of it.
  bool put_pod(const kube::PodPtr& pod, const std::string& node_name);
  bool remove_pod(const kube::ObjectKey& key);

  PodInfo pod_info_for(const kube::PodPtr& pod) { return {pod, pod_classes_.pod_class_of(*pod, nodes_)}; }

  // To try something out, change it through a Trial.
  bool in_trial() const { return open_trials_ > 0; }

  // For preemption, which puts everything back before anyone else looks, so it stays out of the journal.
  PodInfo take_off(NodeId node, size_t index);
  void put_back(NodeId node, PodInfo pod_info);

  void reserve(const std::string& owner, const kube::PodPtr& pod, NodeId node);
  // Both return the node of the owner's first reservation.
  std::optional<NodeId> release_first(const std::string& owner);
  std::optional<NodeId> first_reserved_by(std::string_view owner) const;
  bool release_all(const std::string& owner);

  // Counts the claims as bound before the cache shows it. With no bindings, it withdraws that.
  void assume_bindings(const std::string& pod_uid, std::vector<ClaimBinding> bindings);

  // A backed-off node takes no pods.
  void set_backed_off(const std::string& node_name, bool backed_off);

  // New loads are added up a node at a time, and replace the old when `measure_loads` returns false. With
  // null, there will be none.
  void start_loads(std::shared_ptr<const LiveUsage> live_usage);
  bool measure_loads();
  const NodeLoads* loads() const { return loads_.get(); }

  // For changes to what is read from the cluster.
  void on_storage_changed() { ++storage_generation_; }
  void on_selectors_changed() { ++generation_; }

  const kube::Cluster& cluster() const { return cluster_; }
  const NodeTable& nodes() const { return nodes_; }
  const PodClasses& pod_classes() const { return pod_classes_; }
  const std::vector<PodInfo>& pod_infos(NodeId node) const { return pod_infos_[node]; }
  std::optional<NodeId> node_of(const kube::ObjectKey& pod) const;
  const PodInfo* find(const kube::ObjectKey& pod) const;
  const std::map<NodeId, std::vector<Reservation>>& reservations() const { return reservations_; }
  const std::map<std::string, std::vector<ClaimBinding>>& assumed_bindings() const {
    return assumed_bindings_;
  }
  const std::set<std::string>& backed_off() const { return backed_off_; }

  // What was worked out under another generation is void. The version changes with anything at all.
  uint64_t generation() const { return generation_ + nodes_.generation(); }
  uint64_t storage_generation() const { return storage_generation_; }
  uint64_t reservation_changes() const { return reservation_changes_; }
  uint64_t version() const { return generation() + storage_generation_ + reservation_changes_ + moves(); }

  // Moves are numbered from the first ever, and only the latest are kept.
  uint64_t moves() const { return first_move_ + journal_.size(); }
  bool remembers(uint64_t number) const { return number >= first_move_; }
  const Move& move(uint64_t number) const { return journal_[number - first_move_]; }

 private:
  friend class Trial;

  struct ByKey {
    size_t operator()(const kube::ObjectKey* key) const;
    bool operator()(const kube::ObjectKey* a, const kube::ObjectKey* b) const { return *a == *b; }
  };

  NodeId row_for(const std::string& name);
  void free_row_if_unused(NodeId node);
  size_t index_of(const kube::ObjectKey* key, NodeId node) const;
  void add(PodInfo pod_info, NodeId node);
  void remove_at(NodeId node, size_t index);
  void record(Move move);

  const kube::Cluster& cluster_;
  NodeTable nodes_;
  PodClasses pod_classes_;
  std::vector<std::vector<PodInfo>> pod_infos_;
  // Keys point into the residents.
  std::unordered_map<const kube::ObjectKey*, NodeId, ByKey, ByKey> node_by_pod_;
  std::map<NodeId, std::vector<Reservation>> reservations_;
  std::map<std::string, std::deque<NodeId>, std::less<>> reserved_by_;
  std::map<std::string, std::vector<ClaimBinding>> assumed_bindings_;
  std::set<std::string> backed_off_;
  std::shared_ptr<NodeLoads> loads_;  // Trials leave them alone, so that no pod is preempted for its load.
  std::shared_ptr<NodeLoads> next_loads_;
  std::deque<Move> journal_;
  uint64_t first_move_ = 0;
  uint64_t generation_ = 0;
  uint64_t storage_generation_ = 0;
  uint64_t reservation_changes_ = 0;
  int open_trials_ = 0;
};

// Changes to the snapshot that last only as long as this does. Trials may nest, and the caches must not
// change while one is open.
class Trial {
 public:
  explicit Trial(Snapshot& snapshot) : snapshot_(snapshot), depth_(++snapshot.open_trials_) {}
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;
  ~Trial();

  // Counts the pod on that node, in the place of any other version of it.
  void put_pod(const kube::PodPtr& pod, const std::string& node);
  void remove_pod(const kube::ObjectKey& key);

  // One more pod like this one, which has no name of its own.
  void add_replica(const PodInfo& replica, NodeId node);

 private:
  // A pod as it was before a change. `pod` is null if it was on no node.
  struct Earlier {
    kube::ObjectKey key;
    kube::PodPtr pod;
    std::string node;
  };

  void remember(const kube::ObjectKey& key);

  Snapshot& snapshot_;
  int depth_;
  std::vector<Earlier> earlier_;
  std::vector<std::pair<kube::PodPtr, NodeId>> replicas_;
};

}  // namespace headroom::placement
