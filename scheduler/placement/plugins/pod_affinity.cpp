#include <algorithm>

#include "kube/objects/service.h"
#include "scheduler/placement/plugins/common.h"

namespace headroom::placement {
namespace {

using kube::PodAffinityTerm;

// Tallies for whichever topology keys turn up.
class Tallies {
 public:
  explicit Tallies(const NodeTable& nodes) : nodes_(nodes) {}

  // True if the topology is new. The keys that no node has share one, so there are few.
  bool add(const std::string& key, Nodes nodes, int32_t amount) {
    const Topology& topology = nodes_.topology(key);
    const auto found = std::ranges::find(all_, &topology, [](const Tally& one) { return &one.topology(); });
    const bool is_new = found == all_.end();
    Tally& tally = is_new ? all_.emplace_back(topology) : *found;
    for (const NodeId node : nodes) tally.add(node, amount);
    return is_new;
  }

  int64_t around(NodeId node) const {
    int64_t sum = 0;
    for (const Tally& tally : all_) sum += tally.around(node);
    return sum;
  }

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const {
    for (const Tally& tally : all_) tally.fingerprint(nodes, prints);
  }

 private:
  const NodeTable& nodes_;
  std::vector<Tally> all_;
};

// Whether a term of the pods of `owner` selects those of `other`.
bool selects(const Snapshot& snapshot, const PodClass& owner, const PodAffinityTerm& term,
             const PodClass& other) {
  if (!term.pods || !term.pods->matches(*other.labels)) return false;
  if (std::ranges::count(term.namespaces, other.ns) > 0) return true;
  if (!term.namespace_selector) return term.namespaces.empty() && owner.ns == other.ns;
  const auto ns = snapshot.cluster().namespaces.find({"", other.ns});
  return ns ? term.namespace_selector->matches(*ns->meta.labels)
            : term.namespace_selector->matches({{"kubernetes.io/metadata.name", other.ns}});
}

// The pod classes on nodes that a term of the candidate selects.
PodClasses::Found selected_by(const Candidate& candidate, const PodAffinityTerm& term) {
  if (!term.pods) return {};
  PodClasses::Found found = candidate.snapshot.pod_classes().selected_by(*term.pods);
  std::erase_if(found, [&](const PodClass* pod_class) {
    return !selects(candidate.snapshot, *candidate.pod_class, term, *pod_class);
  });
  return found;
}

std::string describe(const PodAffinityTerm& term) {
  return fmt::format("pods with {} in the same {}",
                     term.pods && !term.pods->empty() ? term.pods->text() : "any labels", term.topology_key);
}

// It is needed even for a pod that has no terms, since the anti-affinity of other pods applies to it.
class PodAffinityFilter final : public FilterOf<PodAffinityFilter> {
 public:
  explicit PodAffinityFilter(const Candidate& candidate)
      : FilterOf(Reach::OtherNodes),
        snapshot_(candidate.snapshot),
        own_(*candidate.pod_class),
        wanted_(own_.constraints().pod_affinity.required),
        shunned_(own_.constraints().pod_anti_affinity.required),
        wants_its_own_kind_(is_friend(own_)),
        objectors_(candidate.nodes()) {
    for (const PodAffinityTerm& term : wanted_)
      friends_.emplace_back(candidate.nodes().topology(term.topology_key));
    for (const PodClass* pod_class :
         wanted_.empty() ? PodClasses::Found() : selected_by(candidate, wanted_.front()))
      count_friends(*pod_class, pod_class->nodes, 1);
    for (const PodAffinityTerm& term : shunned_) {
      Tally& foes = foes_.emplace_back(candidate.nodes().topology(term.topology_key));
      for (const PodClass* pod_class : selected_by(candidate, term)) {
        for (const NodeId node : pod_class->nodes) foes.add(node, 1);
      }
    }
    for (const PodClass* pod_class : snapshot_.pod_classes().with_affinity_terms_for(*own_.labels))
      count_objectors(*pod_class, pod_class->nodes, 1);
  }

  bool counts(const PodClass& other) const override {
    const auto shuns = [&](const PodClass& one, const PodClass& another) {
      return std::ranges::any_of(
          one.constraints().pod_anti_affinity.required,
          [&](const PodAffinityTerm& term) { return selects(snapshot_, one, term, another); });
    };
    return (!wanted_.empty() && is_friend(other)) || shuns(own_, other) || shuns(other, own_);
  }

  bool count(const PodClass& pod_class, NodeId node, int delta) override {
    count_friends(pod_class, {&node, 1}, delta);
    for (size_t i = 0; i < shunned_.size(); ++i) {
      if (selects(snapshot_, own_, shunned_[i], pod_class)) foes_[i].add(node, delta);
    }
    return count_objectors(pod_class, {&node, 1}, delta);
  }

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const override {
    for (const Tally& tally : friends_) tally.fingerprint(nodes, prints);
    for (const Tally& tally : foes_) tally.fingerprint(nodes, prints);
    objectors_.fingerprint(nodes, prints);
  }

  bool passes(NodeId node) const override {
    return unmet_affinity(node) == nullptr && unmet_anti_affinity(node) == nullptr &&
           objectors_.around(node) == 0;
  }

  void explain(NodeId node, Refusal& refusal) const override {
    refusal.curable = unmet_affinity(node) == nullptr;
    if (!refusal.curable) {
      refusal.reasons.emplace_back("node(s) didn't match pod affinity rules");
    } else if (unmet_anti_affinity(node) != nullptr) {
      refusal.reasons.emplace_back("node(s) didn't match pod anti-affinity rules");
    } else {
      refusal.reasons.emplace_back("node(s) didn't satisfy existing pods anti-affinity rules");
    }
  }

  Remedy remedy(NodeId node) const override {
    if (const PodAffinityTerm* term = unmet_affinity(node))
      return {"only prefer, and not require, " + describe(*term)};
    if (const PodAffinityTerm* term = unmet_anti_affinity(node))
      return {"only prefer, and not require, no " + describe(*term)};
    return {
        fmt::format("move the {} pod(s) nearby whose anti-affinity keeps it away", objectors_.around(node)),
        1.5};
  }

 private:
  // A pod helps only if it matches every term.
  bool is_friend(const PodClass& pod_class) const {
    return std::ranges::all_of(
        wanted_, [&](const PodAffinityTerm& term) { return selects(snapshot_, own_, term, pod_class); });
  }

  void count_friends(const PodClass& pod_class, Nodes nodes, int delta) {
    if (!is_friend(pod_class)) return;
    for (Tally& tally : friends_) {
      for (const NodeId node : nodes) tally.add(node, delta);
    }
  }

  bool count_objectors(const PodClass& pod_class, Nodes nodes, int delta) {
    bool has_new_key = false;
    for (const PodAffinityTerm& term : pod_class.constraints().pod_anti_affinity.required) {
      if (selects(snapshot_, pod_class, term, own_))
        has_new_key |= objectors_.add(term.topology_key, nodes, delta);
    }
    return has_new_key;
  }

  // The first of a group that wants its own kind may go wherever the labels are.
  const PodAffinityTerm* unmet_affinity(NodeId node) const {
    const bool is_first = wants_its_own_kind_ &&
                          std::ranges::all_of(friends_, [](const Tally& one) { return one.total() == 0; });
    for (size_t i = 0; i < wanted_.size(); ++i) {
      if (friends_[i].domain(node) == 0 || (friends_[i].around(node) == 0 && !is_first)) return &wanted_[i];
    }
    return nullptr;
  }

  const PodAffinityTerm* unmet_anti_affinity(NodeId node) const {
    for (size_t i = 0; i < shunned_.size(); ++i) {
      if (foes_[i].around(node) > 0) return &shunned_[i];
    }
    return nullptr;
  }

  const Snapshot& snapshot_;
  const PodClass& own_;
  const std::vector<PodAffinityTerm>& wanted_;
  const std::vector<PodAffinityTerm>& shunned_;
  bool wants_its_own_kind_;
  std::vector<Tally> friends_;  // For each term of wanted_.
  std::vector<Tally> foes_;     // For each term of shunned_.
  Tallies objectors_;
};

// Calls visit(term, weight) for each preferred term, with a negative weight for anti-affinity.
template <class Visit>
void for_each_preference(const PodClass& pod_class, Visit visit) {
  for (const PodAffinityTerm& term : pod_class.constraints().pod_affinity.preferred) visit(term, term.weight);
  for (const PodAffinityTerm& term : pod_class.constraints().pod_anti_affinity.preferred)
    visit(term, -term.weight);
}

// Preferences count in both directions: the pod's for others, and theirs for it.
class PodAffinityScore final : public Score {
 public:
  explicit PodAffinityScore(const Candidate& candidate)
      : Score(Reach::OtherNodes),
        snapshot_(candidate.snapshot),
        own_(*candidate.pod_class),
        hard_weight_(candidate.arguments.hard_affinity_weight),
        pull_(candidate.nodes()) {
    for_each_preference(own_, [&](const PodAffinityTerm& term, int32_t weight) {
      pull_.add(term.topology_key, {}, 0);
      for (const PodClass* pod_class : selected_by(candidate, term))
        pull_.add(term.topology_key, pod_class->nodes, weight);
    });
    for (const PodClass* pod_class : snapshot_.pod_classes().with_affinity_terms_for(*own_.labels))
      count_their_terms(*pod_class, pod_class->nodes, 1);
  }

  bool count(const PodClass& pod_class, NodeId node, int delta) override {
    for_each_preference(own_, [&](const PodAffinityTerm& term, int32_t weight) {
      if (selects(snapshot_, own_, term, pod_class)) pull_.add(term.topology_key, {&node, 1}, weight * delta);
    });
    return count_their_terms(pod_class, {&node, 1}, delta);
  }

  void fingerprint(Nodes nodes, std::span<uint64_t> prints) const override {
    pull_.fingerprint(nodes, prints);
  }

  void score(Nodes nodes, std::span<const int32_t> /*peers*/, std::span<int64_t> scores) const override {
    for (size_t i = 0; i < nodes.size(); ++i) scores[i] = pull_.around(nodes[i]);
    const auto [least, most] = std::ranges::minmax(scores);
    const auto range = static_cast<double>(std::max<int64_t>(most - least, 1));
    for (int64_t& score : scores)
      score = static_cast<int64_t>(kBestScore * (static_cast<double>(score - least) / range));
  }

 private:
  bool count_their_terms(const PodClass& pod_class, Nodes nodes, int delta) {
    bool has_new_key = false;
    const auto add = [&](const PodAffinityTerm& term, int32_t weight) {
      if (selects(snapshot_, pod_class, term, own_))
        has_new_key |= pull_.add(term.topology_key, nodes, weight * delta);
    };
    for_each_preference(pod_class, add);
    for (const PodAffinityTerm& term : pod_class.constraints().pod_affinity.required) add(term, hard_weight_);
    return has_new_key;
  }

  const Snapshot& snapshot_;
  const PodClass& own_;
  int32_t hard_weight_;
  Tallies pull_;
};

}  // namespace

MadeFilter pod_affinity_filter(const Candidate& candidate) {
  return std::make_unique<PodAffinityFilter>(candidate);
}

MadeScore pod_affinity_score(const Candidate& candidate) {
  const kube::PodConstraints& own = candidate.constraints();
  const bool has_preferences =
      !own.pod_affinity.preferred.empty() || !own.pod_anti_affinity.preferred.empty();
  if (candidate.arguments.ignores_preferences_of_existing_pods && !has_preferences) return nullptr;
  return std::make_unique<PodAffinityScore>(candidate);
}

}  // namespace headroom::placement
