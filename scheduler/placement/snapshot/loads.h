#pragma once

#include <array>
#include <functional>
#include <memory>
#include <optional>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/resources.h"
#include "scheduler/placement/snapshot/pod_classes.h"

namespace headroom::placement {

class Snapshot;

// Cores, for each hour of the day, in UTC.
using Day = std::array<float, 24>;

// Measured usage at one moment, and the thresholds for load-aware placement.
struct LiveUsage {
  Time now;
  Resources online_ceiling;   // As shares of a node's allocatable amounts: of what its online pods use,
  Resources lending_ceiling;  // and of all that would be used with one more borrower.
  int starts_per_node = 0;

  // Each gives nothing for what it does not know.
  std::function<std::optional<Resources>(const kube::Node&)> node_usage;
  std::function<std::optional<Resources>(const kube::Pod&)> pod_usage;
  std::function<std::optional<Day>(const kube::Pod&)> usual_day;

  // Only a young pod waits for a calm node, so that load can delay an online pod and never strand it.
  bool can_wait(const kube::Pod& pod) const;
  bool is_starting(const kube::Pod& pod) const;
};

// What a pod is taken to use until it is measured.
Resources estimate_for(const PodClass& pod_class);

// Each node's load: as measured, and corrected for the pods that have come and gone since.
class NodeLoads {
 public:
  struct OfNode {
    bool measured = false;
    int starting = 0;
    Resources used;
    Resources borrowed;  // The part of it that eviction would give back.
    Day day{};
  };

  explicit NodeLoads(std::shared_ptr<const LiveUsage> live_usage) : live_usage_(std::move(live_usage)) {}

  // Adds up one more node. False if none is left.
  bool measure_next(const Snapshot& snapshot);

  void count(const kube::Pod& pod, const PodClassPtr& pod_class, NodeId node, int delta);

  const LiveUsage& live_usage() const { return *live_usage_; }
  const OfNode& of(NodeId node) const { return node < nodes_.size() ? nodes_[node] : unknown_; }

 private:
  struct OfPodClass {
    Resources estimate;
    bool borrows = false;
    std::optional<Day> day;
  };

  // Gives what the pod was measured to use.
  Resources charge(const kube::Pod& pod, const PodClassPtr& pod_class, OfNode& node, int delta);

  std::shared_ptr<const LiveUsage> live_usage_;
  std::vector<OfNode> nodes_;
  bool whole_ = false;
  OfNode unknown_;
  std::unordered_map<PodClassPtr, OfPodClass> pod_classes_;
};

}  // namespace headroom::placement
