#include "scheduler/placement/plugins/common.h"

#include <algorithm>

namespace headroom::placement {
namespace {

using Operator = kube::Requirement::Operator;

Mask domains_matching(const Topology& topology, const kube::Requirement& requirement) {
  const Operator op = requirement.op;
  Mask domains(topology.values.size(), op == Operator::NotIn || op == Operator::Exists ? 1 : 0);
  domains[0] = requirement.matches({}) ? 1 : 0;
  if (op == Operator::GreaterThan || op == Operator::LessThan) {
    for (const auto& [value, domain] : topology.domains)
      domains[domain] = requirement.matches({{requirement.key, value}}) ? 1 : 0;
    return domains;
  }
  for (const std::string& value : requirement.values) {
    const auto found = topology.domains.find(value);
    if (found != topology.domains.end()) domains[found->second] = op == Operator::In ? 1 : 0;
  }
  return domains;
}

// The one field that a term can select is the node's name.
void keep_named(const NodeTable& nodes, const kube::Requirement& requirement, Mask& mask) {
  const bool wanted = requirement.op == Operator::In;
  Mask named(nodes.rows(), wanted ? 0 : 1);
  for (const std::string& name : requirement.values) {
    if (const std::optional<NodeId> node = nodes.find(name)) named[*node] = wanted ? 1 : 0;
  }
  intersect(mask, named);
}

class FixedFilter final : public FilterOf<FixedFilter> {
 public:
  FixedFilter(Mask allowed, std::string_view reason, DescribeRemedy remedy)
      : FilterOf(Reach::Nothing), allowed_(std::move(allowed)), reason_(reason), remedy_(std::move(remedy)) {}

  bool passes(NodeId node) const override { return allowed_[node] != 0; }
  Remedy remedy(NodeId node) const override { return {remedy_(node)}; }

  void explain(NodeId /*node*/, Refusal& refusal) const override {
    refusal.reasons.push_back(reason_);
    refusal.curable = false;
  }

 private:
  Mask allowed_;
  std::string_view reason_;
  DescribeRemedy remedy_;
};

class ConflictFilter final : public FilterOf<ConflictFilter> {
 public:
  ConflictFilter(const Candidate& candidate, Conflict conflict)
      : FilterOf(conflict.reach),
        snapshot_(candidate.snapshot),
        conflict_(std::move(conflict)),
        rivals_(candidate.nodes().rows()) {
    for (const PodClass* other : snapshot_.pod_classes().using_ports_or_volumes_of(*candidate.pod_class)) {
      if (!conflict_.with(*other)) continue;
      for (const NodeId node : other->nodes) ++rivals_[slot(node)];
    }
  }

  bool counts(const PodClass& pod_class) const override { return conflict_.with(pod_class); }

  bool count(const PodClass& pod_class, NodeId node, int delta) override {
    if (counts(pod_class)) rivals_[slot(node)] += delta;
    return false;
  }

  bool passes(NodeId node) const override { return rivals_[slot(node)] == 0; }

  void explain(NodeId /*node*/, Refusal& refusal) const override {
    refusal.reasons.push_back(conflict_.reason);
    refusal.curable = true;
  }

  Remedy remedy(NodeId node) const override {
    for (const auto& [pod, pod_class] : snapshot_.pod_infos(node)) {
      if (conflict_.with(*pod_class))
        return {.text = fmt::format("remove the pod that uses {}", conflict_.what), .obstacle = pod};
    }
    return {fmt::format("remove the pod on another node that uses {}", conflict_.what), 1.5};
  }

 private:
  size_t slot(NodeId node) const { return reach() == Reach::OtherNodes ? 0 : node; }

  const Snapshot& snapshot_;
  Conflict conflict_;
  std::vector<int32_t> rivals_;
};

class FixedScore final : public Score {
 public:
  FixedScore(std::vector<int32_t> by_node, Normalization normalization)
      : Score(normalization == Normalization::AsGiven ? Reach::Nothing : Reach::OtherNodes),
        by_node_(std::move(by_node)),
        normalization_(normalization) {}

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const override {
    if (normalization_ == Normalization::AsGiven) return;
    for (size_t i = 0; i < nodes.size(); ++i) mix(prints[i], by_node_[nodes[i]]);
  }

  void score(Nodes nodes, std::span<const int32_t> /*peers*/, std::span<int64_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) scores[i] = by_node_[nodes[i]];
    if (normalization_ == Normalization::AsGiven) return;
    const int64_t highest = std::max<int64_t>(std::ranges::max(scores), 1);
    for (int64_t& score : scores) {
      score = kBestScore * score / highest;
      if (normalization_ == Normalization::HighestIsWorst) score = kBestScore - score;
    }
  }

 private:
  std::vector<int32_t> by_node_;
  Normalization normalization_;
};

}  // namespace

void intersect(Mask& mask, const Mask& other) {
  if (other.empty()) return;
  mask.resize(other.size(), 1);
  std::ranges::transform(mask, other, mask.begin(), std::bit_and<uint8_t>());
}

void keep_matching(const NodeTable& nodes, const kube::Selector& selector, Mask& mask) {
  for (const kube::Requirement& requirement : selector.requirements()) {
    const Topology& topology = nodes.topology(requirement.key);
    const Mask domains = domains_matching(topology, requirement);
    std::ranges::transform(mask, topology.domain_of, mask.begin(),
                           [matches = domains.data()](uint8_t kept, uint32_t domain) -> uint8_t {
                             return kept & matches[domain];
                           });
  }
}

Mask nodes_matching(const NodeTable& nodes, std::span<const kube::NodeSelectorTerm> terms) {
  Mask any(nodes.rows());
  for (const kube::NodeSelectorTerm& term : terms) {
    if (term.labels.empty() && term.fields.empty()) continue;
    Mask mask(nodes.rows(), 1);
    keep_matching(nodes, term.labels, mask);
    for (const kube::Requirement& field : term.fields.requirements()) keep_named(nodes, field, mask);
    if (terms.size() == 1) return mask;
    std::ranges::transform(any, mask, any.begin(), std::bit_or<uint8_t>());
  }
  return any;
}

std::unique_ptr<Filter> fixed_filter(Mask allowed, std::string_view reason, DescribeRemedy remedy) {
  if (allowed.empty()) return nullptr;
  return std::make_unique<FixedFilter>(std::move(allowed), reason, std::move(remedy));
}

std::unique_ptr<Filter> conflict_filter(const Candidate& candidate, Conflict conflict) {
  return std::make_unique<ConflictFilter>(candidate, std::move(conflict));
}

MadeScore fixed_score(std::vector<int32_t> by_node, Normalization normalization) {
  return std::make_unique<FixedScore>(std::move(by_node), normalization);
}

// A domain of one node changes only when that node does, so its sum can stand for it. That puts thousands
// of hosts into a few groups.
void Tally::fingerprint(Nodes nodes, std::span<uint64_t> prints) const {
  if (!topology_->one_node_each) {
    for (size_t i = 0; i < nodes.size(); ++i) mix(prints[i], domain(nodes[i]));
    return;
  }
  for (size_t i = 0; i < nodes.size(); ++i) {
    const uint32_t own = domain(nodes[i]);
    mix(prints[i], (static_cast<uint64_t>(sums_[own]) * 2) + (own == 0 ? 1 : 0));
  }
}

}  // namespace headroom::placement
