#pragma once

#include <functional>
#include <string>
#include <vector>

#include "scheduler/placement/evaluation/rule.h"
#include "scheduler/placement/plugins/plugins.h"

// The few forms that most rules take.
namespace headroom::placement {

// By node: 1 for yes, 0 for no.
using Mask = std::vector<uint8_t>;

// Either may be empty, for every node.
void intersect(Mask& mask, const Mask& other);

// The nodes that match. Each is a few passes over arrays, with no look at any node's labels.
void keep_matching(const NodeTable& nodes, const kube::Selector& selector, Mask& mask);
Mask nodes_matching(const NodeTable& nodes, std::span<const kube::NodeSelectorTerm> terms);

// These two give an empty mask where every node will do.
Mask nodes_selected_by(const Candidate& candidate);
Mask nodes_tolerated_by(const Candidate& candidate);

bool tolerates(const kube::Pod& pod, const kube::Taint& taint);

using DescribeRemedy = std::function<std::string(NodeId)>;

// Refuses nodes for what they are. Null for an empty mask.
std::unique_ptr<Filter> fixed_filter(Mask allowed, std::string_view reason, DescribeRemedy remedy);

struct Conflict {
  std::function<bool(const PodClass&)> with;
  Reach reach = Reach::PodsOnTheNode;  // With OtherNodes, one such pod anywhere rules out every node.
  std::string_view reason;
  std::string_view what;  // Completes "remove the pod that uses ...".
};

// Refuses nodes for a pod that is there, and that uses a host port or a volume of the candidate's.
std::unique_ptr<Filter> conflict_filter(const Candidate& candidate, Conflict conflict);

enum class Normalization : uint8_t { AsGiven, HighestIsBest, HighestIsWorst };

// Scores nodes for what they are.
MadeScore fixed_score(std::vector<int32_t> by_node, Normalization normalization);

// A sum for each domain of one topology. Nodes that lack its label add to none.
class Tally {
 public:
  explicit Tally(const Topology& topology) : topology_(&topology), sums_(topology.values.size()) {}

  const Topology& topology() const { return *topology_; }
  uint32_t domain(NodeId node) const { return topology_->domain_of[node]; }
  int32_t in_domain(uint32_t domain) const { return sums_[domain]; }
  int32_t around(NodeId node) const { return sums_[domain(node)]; }
  int64_t total() const { return total_; }

  void add(NodeId node, int32_t amount) {
    if (domain(node) == 0) return;
    sums_[domain(node)] += amount;
    total_ += amount;
  }

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const;

 private:
  const Topology* topology_;
  std::vector<int32_t> sums_;
  int64_t total_ = 0;
};

template <class Judge>
class NodeScore final : public Score {
 public:
  explicit NodeScore(Judge judge) : Score(Reach::PodsOnTheNode), judge_(std::move(judge)) {}

  void score(Nodes nodes, std::span<const int32_t> /*peers*/, std::span<int64_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) scores[i] = judge_(nodes[i]);
  }

 private:
  Judge judge_;
};

// Scores each node by itself and its pods. `judge` gives from 0 to 100, and is inlined into the loop.
template <class Judge>
MadeScore node_score(Judge judge) {
  return std::make_unique<NodeScore<Judge>>(std::move(judge));
}

}  // namespace headroom::placement
