#include <algorithm>
#include <cmath>
#include <set>

#include "tests/support/placement/plain.h"

namespace headroom::test::plain {
namespace {

using kube::Node;
using Nodes = std::vector<const Node*>;
using Scores = std::vector<int64_t>;

template <class Score>
Scores for_each(const Nodes& nodes, Score score) {
  Scores scores;
  for (const Node* node : nodes) scores.push_back(score(*node));
  return scores;
}

Scores scaled_to_the_highest(Scores scores) {
  const int64_t highest = std::ranges::max(scores);
  for (int64_t& score : scores) score = highest == 0 ? 0 : 100 * score / highest;
  return scores;
}

Scores taints(const Scene& scene, const Nodes& nodes) {
  Scores scores = scaled_to_the_highest(for_each(nodes, [&](const Node& node) {
    return std::ranges::count_if(node.taints, [&](const auto& taint) {
      return taint.effect == "PreferNoSchedule" && !tolerates(scene.pod, taint);
    });
  }));
  for (int64_t& score : scores) score = 100 - score;
  return scores;
}

Scores node_affinity(const Scene& scene, const Nodes& nodes) {
  return scaled_to_the_highest(for_each(nodes, [&](const Node& node) {
    int64_t sum = 0;
    for (const kube::NodeSelectorTerm& term : scene.pod.shape->constraints.node_affinity.preferred)
      sum += term.matches(node) ? term.weight : 0;
    return sum;
  }));
}

struct Share {
  int64_t used = 0;  // With the pod, and no more than there is.
  int64_t whole = 0;
};

// Empty for a resource that is left out of the score.
std::optional<Share> share_of(const Scene& scene, const Node& node, const std::string& resource,
                              const kube::ResourceList& defaults) {
  int64_t used = amount_in(kube::effective_requests(*scene.pod.shape, {}, defaults), resource);
  const int64_t whole = amount_in(*node.allocatable, resource);
  if (whole == 0 || (used == 0 && resource != "cpu" && resource != "memory")) return std::nullopt;
  for (const auto& [other, home] : scene.placed) {
    if (home == &node)
      used += amount_in(kube::effective_requests(*other->shape, *other->allocation, defaults), resource);
  }
  return Share{std::min(used, whole), whole};
}

int64_t on_the_line(const std::vector<placement::Arguments::Point>& line, int64_t x) {
  for (size_t i = 0; i < line.size(); ++i) {
    if (x > line[i].utilization) continue;
    if (i == 0) return line[0].score;
    return line[i - 1].score + ((line[i].score - line[i - 1].score) * (x - line[i - 1].utilization) /
                                (line[i].utilization - line[i - 1].utilization));
  }
  return line.back().score;
}

Scores allocation(const Scene& scene, const Nodes& nodes) {
  const kube::ResourceList defaults{{"cpu", *kube::Quantity::parse("100m")},
                                    {"memory", *kube::Quantity::parse("200Mi")}};
  const placement::Arguments& arguments = scene.profile.arguments;
  const bool by_ratio = arguments.strategy == placement::Strategy::RequestedToCapacityRatio;
  return for_each(nodes, [&](const Node& node) -> int64_t {
    int64_t sum = 0;
    int64_t weights = 0;
    for (const auto& [resource, weight] : arguments.resource_weights) {
      const std::optional<Share> share = share_of(scene, node, resource, defaults);
      if (!share) continue;
      int64_t score = share->used * 100 / share->whole;
      if (arguments.strategy == placement::Strategy::LeastAllocated)
        score = (share->whole - share->used) * 100 / share->whole;
      if (by_ratio) score = on_the_line(arguments.ratio_shape, score);
      if (by_ratio && score == 0) continue;
      sum += score * weight;
      weights += weight;
    }
    if (weights == 0) return 0;
    return by_ratio ? std::llround(static_cast<double>(sum) / static_cast<double>(weights)) : sum / weights;
  });
}

// Of CPU and memory, which every node has.
Scores balance(const Scene& scene, const Nodes& nodes) {
  const kube::ResourceList asked = kube::effective_requests(*scene.pod.shape);
  return for_each(nodes, [&](const Node& node) -> int64_t {
    if (amount_in(asked, "cpu") == 0 && amount_in(asked, "memory") == 0) return 0;
    const auto fraction = [&](const std::string& resource) {
      const Share share = share_of(scene, node, resource, {}).value();
      return static_cast<double>(share.used) / static_cast<double>(share.whole);
    };
    return static_cast<int64_t>((1 - std::abs((fraction("cpu") - fraction("memory")) / 2)) * 100);
  });
}

Scores images(const Scene& scene, const Nodes& nodes) {
  const std::vector<std::string>& names = scene.pod.shape->images;
  const int64_t least = int64_t{23} << 20U;
  const int64_t most = (int64_t{1000} << 20U) * std::ssize(names);
  return for_each(nodes, [&](const Node& node) {
    int64_t bytes = 0;
    for (const std::string& name : names) {
      const auto size_on = [hash = std::hash<std::string>()(name + ":latest")](const Node* one) {
        const auto found = std::ranges::find(one->traits->images, hash, &kube::NodeImage::name_hash);
        return found == one->traits->images.end() ? 0 : found->bytes;
      };
      const double share = static_cast<double>(std::ranges::count_if(scene.nodes, size_on)) /
                           static_cast<double>(scene.nodes.size());
      bytes += static_cast<int64_t>(static_cast<double>(size_on(&node)) * share);
    }
    return 100 * (std::clamp(bytes, least, most) - least) / (most - least);
  });
}

double crowding(const Scene& scene, const kube::SpreadConstraint& constraint, const Node& node,
                const Nodes& scored, const Nodes& counted) {
  const std::string& key = constraint.topology_key;
  if (!label_of(&node, key)) return 0;
  std::set<std::optional<std::string>> domains;
  for (const Node* other : scored) domains.insert(label_of(other, key));
  int64_t pods = 0;
  for (const Node* other : counted) {
    if (are_together(other, &node, key) && policies_admit(scene, constraint, *other))
      pods += matching_pods_on(scene, constraint, *other);
  }
  const bool by_host = key == "kubernetes.io/hostname";
  if (by_host) pods = matching_pods_on(scene, constraint, node);
  return (static_cast<double>(pods) *
          std::log(static_cast<double>((by_host ? scored.size() : domains.size()) + 2))) +
         (constraint.max_skew - 1);
}

Scores spread(const Scene& scene, const Nodes& nodes) {
  const std::vector<kube::SpreadConstraint> constraints = spread_constraints(scene, false);
  const bool built_in =
      scene.pod.shape->constraints.spread.empty() && !scene.profile.arguments.default_spread;
  const auto with_keys = [&](Nodes some) {
    std::erase_if(some, [&](const Node* node) { return !built_in && !has_keys(*node, constraints); });
    return some;
  };
  const Nodes scored = with_keys(nodes);
  const Scores raw = for_each(scored, [&](const Node& node) {
    double sum = 0;
    for (const kube::SpreadConstraint& constraint : constraints)
      sum += crowding(scene, constraint, node, scored, with_keys(scene.nodes));
    return std::llround(sum);
  });
  return for_each(nodes, [&](const Node& node) -> int64_t {
    const auto found = std::ranges::find(scored, &node);
    if (found == scored.end()) return 0;
    const auto [least, most] = std::ranges::minmax(raw);
    return most == 0 ? 100 : 100 * (most + least - raw[found - scored.begin()]) / most;
  });
}

int64_t pull_between(const Scene& scene, const Placed& other, const Node& node) {
  int64_t sum = 0;
  const auto add = [&](const kube::Pod& owner, const kube::Pod& subject,
                       const std::vector<kube::PodAffinityTerm>& terms, int sign, int32_t fixed) {
    for (const kube::PodAffinityTerm& term : terms) {
      if (selects(scene, owner, term, subject) && are_together(other.node, &node, term.topology_key))
        sum += (sign * term.weight) + fixed;
    }
  };
  const kube::PodConstraints& own = scene.pod.shape->constraints;
  const kube::PodConstraints& theirs = other.pod->shape->constraints;
  add(scene.pod, *other.pod, own.pod_affinity.preferred, 1, 0);
  add(scene.pod, *other.pod, own.pod_anti_affinity.preferred, -1, 0);
  add(*other.pod, scene.pod, theirs.pod_affinity.preferred, 1, 0);
  add(*other.pod, scene.pod, theirs.pod_anti_affinity.preferred, -1, 0);
  add(*other.pod, scene.pod, theirs.pod_affinity.required, 0, scene.profile.arguments.hard_affinity_weight);
  return sum;
}

Scores pod_affinity(const Scene& scene, const Nodes& nodes) {
  Scores scores = for_each(nodes, [&](const Node& node) {
    int64_t sum = 0;
    for (const Placed& other : scene.placed) sum += pull_between(scene, other, node);
    return sum;
  });
  const auto [least, most] = std::ranges::minmax(scores);
  for (int64_t& score : scores)
    score = most == least ? 0
                          : static_cast<int64_t>(100 * (static_cast<double>(score - least) /
                                                        static_cast<double>(most - least)));
  return scores;
}

}  // namespace

std::map<std::string, int64_t> scores(const Scene& scene, const Nodes& feasible) {
  const std::map<std::string_view, Scores (*)(const Scene&, const Nodes&)> plugins{
      {"TaintToleration", taints},        {"NodeAffinity", node_affinity},
      {"NodeResourcesFit", allocation},   {"PodTopologySpread", spread},
      {"InterPodAffinity", pod_affinity}, {"NodeResourcesBalancedAllocation", balance},
      {"ImageLocality", images}};
  std::map<std::string, int64_t> totals;
  for (const placement::ScorePlugin& plugin : scene.profile.scores) {
    if (!plugins.contains(plugin.name)) continue;
    const Scores each = plugins.at(plugin.name)(scene, feasible);
    for (size_t i = 0; i < feasible.size(); ++i)
      totals[feasible[i]->meta.key.name] += each[i] * plugin.weight;
  }
  return totals;
}

}  // namespace headroom::test::plain
