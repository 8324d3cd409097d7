#include <algorithm>
#include <cmath>

#include "kube/objects/service.h"
#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

using kube::SpreadConstraint;

// One topology spread constraint, and the pods that it counts.
struct Spread {
  SpreadConstraint constraint;
  Tally tally;
  Mask counted_nodes;  // Empty for all.

  bool counts_node(NodeId node) const { return counted_nodes.empty() || counted_nodes[node] != 0; }
  bool counts_pods_of(const PodClass& pod_class, const std::string& ns) const {
    return constraint.pods && !constraint.pods->empty() && !pod_class.deleting && pod_class.ns == ns &&
           constraint.pods->matches(*pod_class.labels);
  }
};

// The built-in defaults also score nodes that lack one of the labels.
bool needs_every_topology(const Candidate& candidate) {
  return !candidate.constraints().spread.empty() || candidate.arguments.default_spread;
}

// What the pod's Services and its controller all select.
kube::Selector siblings_of(const Candidate& candidate) {
  const kube::ObjectMeta& meta = candidate.pod->meta;
  std::vector<kube::Requirement> all;
  const auto& services = candidate.snapshot.cluster().services.all();
  for (auto it = services.lower_bound({meta.key.ns, ""}); it != services.end() && it->first.ns == meta.key.ns;
       ++it) {
    const kube::Selector& selector = it->second->selector;
    if (selector.matches(*meta.labels)) std::ranges::copy(selector.requirements(), std::back_inserter(all));
  }
  if (const auto controller = candidate.controller(); controller && controller->selector)
    std::ranges::copy(controller->selector->requirements(), std::back_inserter(all));
  return kube::Selector(std::move(all));
}

std::vector<SpreadConstraint> constraints_of(const Candidate& candidate, bool required) {
  static const std::vector<SpreadConstraint> built_in{{std::string(kHostLabel), false, 3},
                                                      {std::string(kZoneLabel), false, 5}};
  const std::vector<SpreadConstraint>& own = candidate.constraints().spread;
  std::vector<SpreadConstraint> constraints =
      own.empty() ? candidate.arguments.default_spread.value_or(built_in) : own;
  std::erase_if(constraints, [&](const SpreadConstraint& one) { return one.required != required; });
  if (!own.empty() || constraints.empty()) return constraints;
  const kube::Selector siblings = siblings_of(candidate);
  if (siblings.empty()) return {};
  for (SpreadConstraint& constraint : constraints) constraint.pods = siblings;
  return constraints;
}

Mask nodes_with_every_key(const NodeTable& nodes, const std::vector<SpreadConstraint>& constraints) {
  std::vector<kube::Requirement> keys;
  for (const SpreadConstraint& one : constraints)
    keys.push_back({one.topology_key, kube::Requirement::Operator::Exists});
  Mask mask(nodes.rows(), 1);
  keep_matching(nodes, kube::Selector(std::move(keys)), mask);
  return mask;
}

void count_present_pods(const Candidate& candidate, Spread& spread) {
  if (!spread.constraint.pods || spread.constraint.pods->empty()) return;
  for (const PodClass* pod_class : candidate.snapshot.pod_classes().selected_by(*spread.constraint.pods)) {
    if (!spread.counts_pods_of(*pod_class, candidate.pod_class->ns)) continue;
    for (const NodeId node : pod_class->nodes) spread.tally.add(node, spread.counts_node(node) ? 1 : 0);
  }
}

// The pod's required or preferred constraints, or else the profile's defaults, with the pods counted.
std::vector<Spread> spreads_of(const Candidate& candidate, bool required) {
  const NodeTable& nodes = candidate.nodes();
  const std::vector<SpreadConstraint> constraints = constraints_of(candidate, required);
  if (constraints.empty()) return {};
  const Mask selected = nodes_selected_by(candidate);
  const bool may_lack_another_key = constraints.size() > 1 && needs_every_topology(candidate);
  const Mask labelled = may_lack_another_key ? nodes_with_every_key(nodes, constraints) : Mask();
  std::vector<Spread> spreads;
  for (const SpreadConstraint& constraint : constraints) {
    // Stock scores a host by the pods on it, whatever the policies say.
    const bool by_host = !required && constraint.topology_key == kHostLabel;
    Spread spread{constraint, Tally(by_host ? nodes.hosts() : nodes.topology(constraint.topology_key))};
    if (!by_host) {
      spread.counted_nodes = labelled;
      if (constraint.honors_node_affinity) intersect(spread.counted_nodes, selected);
      if (constraint.honors_taints) intersect(spread.counted_nodes, nodes_tolerated_by(candidate));
    }
    count_present_pods(candidate, spread);
    spreads.push_back(std::move(spread));
  }
  return spreads;
}

// A required constraint, with the count of its emptiest domain kept up to date.
class Skew {
 public:
  Skew(Spread spread, const Candidate& candidate)
      : spread_(std::move(spread)),
        own_(spread_.constraint.pods && spread_.constraint.pods->matches(*candidate.pod_class->labels) ? 1
                                                                                                       : 0),
        eligible_(spread_.tally.topology().values.size()) {
    for (const NodeId node : candidate.nodes().all()) {
      if (spread_.counts_node(node)) eligible_[spread_.tally.domain(node)] = 1;
    }
    eligible_[0] = 0;
    for (uint32_t domain = 1; domain < eligible_.size(); ++domain) {
      if (eligible_[domain] == 0) continue;
      ++domains_;
      ++domains_holding(spread_.tally.in_domain(domain));
    }
    while (domains_ > 0 && domains_holding(fewest_) == 0) ++fewest_;
  }

  void count(const PodClass& pod_class, const std::string& ns, NodeId node, int delta) {
    if (!has_label(node) || !spread_.counts_node(node) || !spread_.counts_pods_of(pod_class, ns)) return;
    const int32_t before = spread_.tally.around(node);
    spread_.tally.add(node, delta);
    emptiest_.reset();
    --domains_holding(before);
    ++domains_holding(before + delta);
    if (before + delta < fewest_ || domains_holding(fewest_) == 0) fewest_ = before + delta;
  }

  const Spread& spread() const { return spread_; }
  bool has_label(NodeId node) const { return spread_.tally.domain(node) != 0; }
  bool lacks_domains() const { return domains_ < spread_.constraint.min_domains; }
  int32_t with_pod_on(NodeId node) const {
    return spread_.tally.around(node) + own_ - (lacks_domains() ? 0 : fewest_);
  }
  bool allows(NodeId node) const {
    return has_label(node) && with_pod_on(node) <= spread_.constraint.max_skew;
  }

  // Of the domains that hold the minimum down, the first that has none of these nodes.
  std::optional<uint32_t> emptiest_without(const std::vector<NodeId>& nodes) const {
    Mask others = eligible_;
    for (const NodeId node : nodes) others[spread_.tally.domain(node)] = 0;
    for (uint32_t domain = 1; domain < others.size(); ++domain) {
      if (others[domain] != 0 && spread_.tally.in_domain(domain) == fewest_) return domain;
    }
    return std::nullopt;
  }

  uint32_t emptiest() const {
    if (!emptiest_) emptiest_ = emptiest_without({}).value_or(0);
    return *emptiest_;
  }

  std::string name_of(uint32_t domain) const {
    return fmt::format("{}={}", spread_.constraint.topology_key, spread_.tally.topology().values[domain]);
  }

 private:
  int32_t& domains_holding(int32_t pods) {
    if (pods >= std::ssize(histogram_)) histogram_.resize(pods + 1);
    return histogram_[pods];
  }

  Spread spread_;
  int32_t own_;
  Mask eligible_;  // By domain.
  int32_t domains_ = 0;
  std::vector<int32_t> histogram_;
  int32_t fewest_ = 0;
  mutable std::optional<uint32_t> emptiest_;  // An explanation asks once for each node.
};

class SpreadFilter final : public FilterOf<SpreadFilter> {
 public:
  SpreadFilter(const Candidate& candidate, std::vector<Spread> spreads)
      : FilterOf(Reach::OtherNodes), candidate_(candidate) {
    for (Spread& spread : spreads) skews_.emplace_back(std::move(spread), candidate);
  }

  bool counts(const PodClass& pod_class) const override {
    return std::ranges::any_of(skews_, [&](const Skew& skew) {
      return skew.spread().counts_pods_of(pod_class, candidate_.pod_class->ns);
    });
  }

  bool count(const PodClass& pod_class, NodeId node, int delta) override {
    for (Skew& skew : skews_) skew.count(pod_class, candidate_.pod_class->ns, node, delta);
    return false;
  }

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const override {
    for (const Skew& skew : skews_) skew.spread().tally.fingerprint(nodes, prints);
  }

  bool passes(NodeId node) const override { return broken_on(node) == nullptr; }

  void explain(NodeId node, Refusal& refusal) const override {
    refusal.curable = broken_on(node)->has_label(node);
    refusal.reasons.emplace_back(
        refusal.curable ? "node(s) didn't match pod topology spread constraints"
                        : "node(s) didn't match pod topology spread constraints (missing required label)");
  }

  Remedy remedy(NodeId node) const override {
    const Skew& skew = *broken_on(node);
    const SpreadConstraint& constraint = skew.spread().constraint;
    if (!skew.has_label(node)) return {fmt::format("give the node a {} label", constraint.topology_key)};
    const std::string cause =
        skew.lacks_domains()
            ? fmt::format("there are fewer domains than minDomains, {}", constraint.min_domains)
            : skew.name_of(skew.emptiest()) + " has the fewest";
    return {fmt::format("raise maxSkew over {} from {} to {} ({})", constraint.topology_key,
                        constraint.max_skew, skew.with_pod_on(node), cause)};
  }

  // By default a domain counts even if the pod may use none of its nodes, as during a drain.
  std::string hint() const override {
    Mask open = nodes_tolerated_by(candidate_);
    open.resize(candidate_.nodes().rows(), 1);
    std::vector<NodeId> usable = candidate_.nodes().all();
    std::erase_if(usable,
                  [&](NodeId node) { return open[node] == 0 || candidate_.nodes().node(node).cordoned; });
    for (const Skew& skew : skews_) {
      const std::optional<uint32_t> closed = skew.emptiest_without(usable);
      const auto allows = [&](NodeId node) { return !skew.has_label(node) || skew.allows(node); };
      if (!closed || skew.spread().constraint.honors_taints || std::ranges::all_of(usable, allows)) continue;
      return fmt::format(
          "The spread is held back by {}, which has only cordoned or tainted nodes; "
          "nodeTaintsPolicy: Honor would leave it out.",
          skew.name_of(*closed));
    }
    return "";
  }

 private:
  const Skew* broken_on(NodeId node) const {
    const auto found = std::ranges::find_if(skews_, [node](const Skew& skew) { return !skew.allows(node); });
    return found == skews_.end() ? nullptr : &*found;
  }

  const Candidate& candidate_;
  std::vector<Skew> skews_;
};

constexpr int64_t kUnscored = -1;

class SpreadScore final : public Score {
 public:
  SpreadScore(const Candidate& candidate, std::vector<Spread> spreads)
      : Score(Reach::OtherNodes),
        ns_(candidate.pod_class->ns),
        needs_every_topology_(needs_every_topology(candidate)),
        spreads_(std::move(spreads)) {}

  bool count(const PodClass& pod_class, NodeId node, int delta) override {
    for (Spread& spread : spreads_) {
      if (spread.counts_node(node) && spread.counts_pods_of(pod_class, ns_)) spread.tally.add(node, delta);
    }
    return false;
  }

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const override {
    for (const Spread& spread : spreads_) spread.tally.fingerprint(nodes, prints);
  }

  void score(Nodes nodes, std::span<const int32_t> peers, std::span<int64_t> scores) const override {
    std::vector<double> crowding(nodes.size());
    for (size_t i = 0; i < nodes.size(); ++i) scores[i] = is_scored(nodes[i]) ? 0 : kUnscored;
    for (const Spread& spread : spreads_) {
      // A pod weighs more where there are more domains to choose from.
      const double weight = std::log(static_cast<double>(domains_among(spread, nodes, peers, scores) + 2));
      for (size_t i = 0; i < nodes.size(); ++i) {
        if (spread.tally.domain(nodes[i]) != 0)
          crowding[i] += (spread.tally.around(nodes[i]) * weight) + (spread.constraint.max_skew - 1);
      }
    }
    int64_t least = INT64_MAX;
    int64_t most = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      if (scores[i] == kUnscored) continue;
      scores[i] = std::llround(crowding[i]);
      least = std::min(least, scores[i]);
      most = std::max(most, scores[i]);
    }
    for (int64_t& score : scores) {
      if (score == kUnscored) {
        score = 0;
      } else {
        score = most == 0 ? kBestScore : kBestScore * (most + least - score) / most;
      }
    }
  }

 private:
  bool is_scored(NodeId node) const {
    return !needs_every_topology_ || std::ranges::all_of(spreads_, [node](const Spread& spread) {
      return spread.tally.domain(node) != 0;
    });
  }

  // The nodes that lack the label are one more domain, but each is a host of its own.
  static int64_t domains_among(const Spread& spread, Nodes nodes, std::span<const int32_t> peers,
                               std::span<const int64_t> scores) {
    const Topology& topology = spread.tally.topology();
    const bool by_host = spread.constraint.topology_key == kHostLabel;
    std::vector<bool> seen(topology.one_node_each ? 1 : topology.values.size());
    int64_t domains = 0;
    for (size_t i = 0; i < nodes.size(); ++i) {
      const uint32_t domain = topology.domain_of[nodes[i]];
      if (scores[i] == kUnscored) continue;
      if (by_host || (topology.one_node_each && domain != 0)) {
        domains += peers[i];
      } else if (!seen[domain]) {
        seen[domain] = true;
        ++domains;
      }
    }
    return domains;
  }

  const std::string& ns_;
  bool needs_every_topology_;
  std::vector<Spread> spreads_;
};

}  // namespace

MadeFilter spread_filter(const Candidate& candidate) {
  std::vector<Spread> spreads = spreads_of(candidate, true);
  if (spreads.empty()) return nullptr;
  return std::make_unique<SpreadFilter>(candidate, std::move(spreads));
}

MadeScore spread_score(const Candidate& candidate) {
  std::vector<Spread> spreads = spreads_of(candidate, false);
  if (spreads.empty()) return nullptr;
  return std::make_unique<SpreadScore>(candidate, std::move(spreads));
}

}  // namespace headroom::placement
