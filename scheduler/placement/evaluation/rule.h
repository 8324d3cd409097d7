#pragma once

#include <bit>
#include <span>
#include <string>
#include <vector>

#include "scheduler/placement/profile.h"
#include "scheduler/placement/snapshot/snapshot.h"

namespace headroom::placement {

constexpr int64_t kBestScore = 100;

// The pod to be placed, and its surroundings. It outlives the rules that are made from it.
struct Candidate {
  kube::PodPtr pod;
  std::shared_ptr<const PodClass> pod_class;
  const Snapshot& snapshot;
  const Arguments& arguments;

  const kube::PodConstraints& constraints() const { return pod->shape->constraints; }
  const NodeTable& nodes() const { return snapshot.nodes(); }

  // Its ReplicaSet, StatefulSet or ReplicationController, or null.
  auto controller() const { return snapshot.cluster().scale_of(pod->meta.key.ns, *pod->meta.controller); }
};

// What a rule's answer for a node depends on, besides the node itself.
enum class Reach : uint8_t { Nothing, PodsOnTheNode, OtherNodes };

// One plugin's view of one pod. It is made once, and then told of each pod that comes or goes.
class Rule {
 public:
  explicit Rule(Reach reach) : reach_(reach) {}
  virtual ~Rule() = default;

  Reach reach() const { return reach_; }

  // True if the fingerprints of other nodes than this one have changed.
  virtual bool count(const PodClass& /*pod_class*/, NodeId /*node*/, int /*delta*/) { return false; }

  // For a rule that reaches other nodes: mixes in all that it reads of each node, so that it need only be
  // asked about one node of each fingerprint.
  virtual void fingerprint(Nodes /*nodes*/, std::span<uint64_t> /*prints*/) const {}

 private:
  Reach reach_;
};

inline void mix(uint64_t& print, uint64_t value) {
  print = (print ^ value) * 0x9E3779B97F4A7C15;
  print ^= print >> 29U;
}

struct Refusal {
  std::vector<std::string_view> reasons;  // In stock's words. They live as long as the filter.
  bool curable = false;                   // By taking pods off the node.
};

// A change that would make a filter pass a node.
struct Remedy {
  std::string text;
  double size = 1;  // Below 1 for a mere adjustment.

  // A pod that is in the way. `text` never names it, since not everyone who asks may see its namespace.
  kube::PodPtr obstacle;
};

class Filter : public Rule {
 public:
  using Rule::Rule;

  virtual bool passes(NodeId node) const = 0;
  virtual void keep_passing(std::vector<NodeId>& nodes) const = 0;

  // False if such a pod never changes an answer. Only a filter that reaches other nodes is asked.
  virtual bool counts(const PodClass& /*pod_class*/) const { return true; }

  // These two are for a node that does not pass.
  virtual void explain(NodeId node, Refusal& refusal) const = 0;
  virtual Remedy remedy(NodeId node) const = 0;

  // A cause that stock's reasons would hide, or nothing.
  virtual std::string hint() const { return ""; }
};

// The answers for 64 nodes are gathered in a word first, so that no test waits for the one before it.
template <class Test>
void keep_if(std::vector<NodeId>& nodes, Test passes) {
  constexpr size_t kBits = 64;
  NodeId* kept = nodes.data();
  for (size_t first = 0; first < nodes.size(); first += kBits) {
    const NodeId* block = nodes.data() + first;
    uint64_t passed = 0;
    for (size_t i = std::min(kBits, nodes.size() - first); i-- > 0;)
      passed = (passed * 2) + (passes(block[i]) ? 1 : 0);
    if (passed == UINT64_MAX && kept == block) {
      kept += kBits;
      continue;
    }
    for (; passed != 0; passed &= passed - 1) *kept++ = block[std::countr_zero(passed)];
  }
  nodes.resize(kept - nodes.data());
}

// Gives a final class its loop over many nodes, with `passes` inlined.
template <class Self>
class FilterOf : public Filter {
 public:
  using Filter::Filter;

  void keep_passing(std::vector<NodeId>& nodes) const final {
    keep_if(nodes, [this](NodeId node) { return static_cast<const Self*>(this)->passes(node); });
  }
};

class Score : public Rule {
 public:
  using Rule::Rule;

  // From 0 to 100. A score that reaches other nodes is given all the feasible ones at once, where
  // `nodes[i]` stands for `peers[i]` nodes of its fingerprint. Other scores get no `peers`.
  virtual void score(Nodes nodes, std::span<const int32_t> peers, std::span<int64_t> scores) const = 0;
};

}  // namespace headroom::placement
