#pragma once

// colocation/lending/ is the controller's work after each usage poll: it measures nodes and workloads,
// publishes what each node lends, and evicts.

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/async/walk.h"
#include "colocation/decision/decide.h"
#include "colocation/decision/recent_peak.h"
#include "colocation/lending/evictor.h"
#include "colocation/lending/pass.h"
#include "colocation/lending/workload_usage.h"

namespace headroom::colocation {

// Tracks the pods on each node, and turns the polled samples into the NodeUsage that decide() needs.
class NodeUsageTracker {
 public:
  NodeUsageTracker(const World& world, Options options, WorkloadUsages& workloads, const Evictor& evictor);
  NodeUsageTracker(const NodeUsageTracker&) = delete;
  NodeUsageTracker& operator=(const NodeUsageTracker&) = delete;

  // Adds the stages that take in a usage poll. No node's usage may be asked for until they have run.
  void measure(Pass& pass, const std::vector<std::string>& nodes);
  void expect(const placement::NewReplicas& replicas);

  // The most CPU that any one node has for a borrower: by what it lists, and by what is really idle.
  struct SpareCpu {
    double listed = 0;
    double idle = 0;
  };
  NodeUsage node_usage_of(const kube::Node& node, SpareCpu spare_cpu) const;

  // An eviction that only moves a pod is not soon repeated for its workload.
  void note_eviction(const OfflinePod& victim, SpareCpu spare_cpu);

 private:
  struct PodState {
    const kube::Pod* pod = nullptr;  // The store's, which tells of each that it lets go.
    WorkloadUsage* workload = nullptr;
    Shared<PodSize> size;
    Resources usage;  // 0 unless it is measured.
    bool measured = false;
    bool settled = false;  // What it uses now says what it will use.
  };

  struct PredictedPod {
    kube::PodPtr example;
    WorkloadUsage* workload = nullptr;
  };

  struct NodeState {
    std::vector<PodState> pod_states;
    std::vector<PredictedPod> predicted_pods;            // Predicted replicas that would land here.
    std::vector<std::pair<Time, Resources>> departures;  // Pods that the node's sample may still include.
    std::optional<Time> sampled;
    Resources unclaimed;  // The node's usage beyond its pods' samples.
    RecentPeak online_peak;
  };

  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);
  bool read_more_pods();
  void start_round();
  void measure_one(const std::string& name);
  void note_peak(const std::string& name);
  Resources measure_pods(NodeState& node_state, Resources node_size) const;
  void measure_node(NodeState& node_state, const metrics::PolledUsage& sample, Resources of_pods) const;
  void measure_usage_ratio();
  Resources settled_usage(const PodState& pod_state) const;
  Resources guessed_share(const NodeState& node_state) const;
  Resources online_usage(const NodeState& node_state) const;
  void add_offline(const NodeState& node_state, SpareCpu spare_cpu, NodeUsage& node_usage) const;
  void add_forecast(const NodeState& node_state, NodeUsage& node_usage) const;

  const World& world_;
  Options options_;
  WorkloadUsages& workloads_;
  const Evictor& evictor_;
  std::unordered_map<std::string, NodeState> node_states_;
  Walk reading_;  // Null once all pods are known.
  bool unclaimed_may_be_offline_ = false;
  Resources used_by_borrowers_;  // These two of the round's settled borrowers.
  Resources borrowed_;
  Resources usage_ratio_{1, 1};
  Time usage_ratio_measured_;
};

}  // namespace headroom::colocation
