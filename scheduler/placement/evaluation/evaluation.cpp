#include "scheduler/placement/evaluation/evaluation.h"

#include <algorithm>

#include "base/text/text.h"
#include "kube/objects/lending.h"

namespace headroom::placement {
namespace {

// Nodes are ranked so many at a time, which keeps the arrays in between within the processor's first cache.
constexpr size_t kNodesPerPass = 512;

// Each takes a count for every domain, and a test of every pod that comes or goes.
constexpr size_t kMostTerms = 200;

size_t count_terms(const kube::PodConstraints& constraints) {
  size_t count = constraints.spread.size();
  for (const auto* affinity : {&constraints.pod_affinity, &constraints.pod_anti_affinity})
    count += affinity->required.size() + affinity->preferred.size();
  return count;
}

bool is_local(const Rule& rule) {
  return rule.reach() != Reach::OtherNodes;
}

}  // namespace

void count_reason(Reasons& reasons, std::string_view reason, int nodes) {
  if (nodes == 0) return;
  const auto found = reasons.find(reason);
  (found == reasons.end() ? reasons[std::string(reason)] : found->second) += nodes;
}

std::string unavailable_message(size_t nodes, const Reasons& reasons) {
  std::vector<std::string> parts;
  for (const auto& [reason, count] : reasons) parts.push_back(fmt::format("{} {}", count, reason));
  std::ranges::sort(parts);
  return fmt::format("0/{} nodes are available: {}.", nodes, join(parts, ", "));
}

Evaluation::Evaluation(Snapshot& snapshot, const Profile& profile, const kube::PodPtr& pod)
    : snapshot_(snapshot),
      candidate_{pod, snapshot.pod_info_for(pod).pod_class, snapshot, profile.arguments},
      generation_(snapshot.generation()),
      storage_generation_(snapshot.storage_generation()),
      next_move_(snapshot.moves()) {
  if (const size_t terms = count_terms(candidate_.constraints()); terms > kMostTerms) {
    rejection_ =
        fmt::format("the pod has {} pod affinity terms and spread constraints, and Headroom's limit is {}",
                    terms, kMostTerms);
    return;
  }
  for (const FilterPlugin& plugin : profile.filters) {
    MadeFilter made = plugin.make(candidate_);
    if (!made) {
      rejection_ = made.error().message;
      rejection_helped_by_ = plugin.helped_by;
      filters_.clear();
      return;
    }
    if (*made) filters_.push_back({&plugin, std::move(*made)});
  }
  for (const ScorePlugin& plugin : profile.scores) {
    if (MadeScore made = plugin.make(candidate_)) scores_.push_back({&plugin, std::move(made)});
  }
}

bool Evaluation::catch_up() {
  if (generation_ != snapshot_.generation() || !snapshot_.remembers(next_move_)) return false;
  if (storage_generation_ != snapshot_.storage_generation() && !candidate_.pod->volumes->fit_anywhere())
    return false;
  for (; next_move_ < snapshot_.moves(); ++next_move_) {
    const Snapshot::Move& move = snapshot_.move(next_move_);
    count(*move.pod_class, move.node, move.delta);
    for (const NamedScore& score : scores_)
      must_regroup_ |= score.rule->count(*move.pod_class, move.node, move.delta);
    if (stale_.size() > snapshot_.nodes().rows()) must_regroup_ = true;
    if (ranking_ && !must_regroup_) stale_.push_back(move.node);
  }
  return true;
}

void Evaluation::act_for(const std::string& owner) {
  const std::string_view relevant = snapshot_.first_reserved_by(owner) ? std::string_view(owner) : "";
  if (relevant == owner_) return;
  owner_ = relevant;
  diagnosis_.reset();
  reservations_applied_.reset();
}

void Evaluation::count(const PodClass& pod_class, NodeId node, int delta) {
  for (const NamedFilter& filter : filters_) must_regroup_ |= filter.rule->count(pod_class, node, delta);
}

PodInfo Evaluation::take_off(NodeId node, size_t index) {
  PodInfo pod_info = snapshot_.take_off(node, index);
  count(*pod_info.pod_class, node, -1);
  return pod_info;
}

void Evaluation::put_back(NodeId node, PodInfo pod_info) {
  count(*pod_info.pod_class, node, 1);
  snapshot_.put_back(node, std::move(pod_info));
}

bool Evaluation::is_obstacle(const Reservation& reservation) const {
  return reservation.pod_info.priority() >= candidate_.pod->shape->priority && reservation.owner != owner_;
}

// Runs `ask` as if the pods had come for which the node keeps room. False, without asking, if there are none.
template <class Ask>
bool Evaluation::with_reservations(NodeId node, Ask ask) {
  const auto found = snapshot_.reservations().find(node);
  if (found == snapshot_.reservations().end()) return false;
  const size_t present = snapshot_.pod_infos(node).size();
  for (const Reservation& reservation : found->second) {
    if (is_obstacle(reservation)) put_back(node, reservation.pod_info);
  }
  if (snapshot_.pod_infos(node).size() == present) return false;
  ask();
  for (size_t last = snapshot_.pod_infos(node).size(); last-- > present;) take_off(node, last);
  return true;
}

// Those pods may never come, so the node must pass both with them and without.
const Evaluation::NamedFilter* Evaluation::first_to_refuse(NodeId node, Refusal* refusal, When when) {
  // Load can keep a borrower off a node for good.
  const bool outwaits = when == When::Shortly && !kube::borrows(*candidate_.pod->shape);
  const auto refuses = [&](const NamedFilter& one) {
    return !(outwaits && one.plugin->delays) && !one.rule->passes(node);
  };
  const NamedFilter* refuser = nullptr;
  const auto ask = [&] {
    const auto found = std::ranges::find_if(filters_, refuses);
    if (found == filters_.end()) return;
    refuser = &*found;
    if (refusal == nullptr) return;
    refusal->reasons.clear();
    refuser->rule->explain(node, *refusal);
  };
  with_reservations(node, ask);
  if (refuser == nullptr) ask();
  return refuser;
}

std::vector<Remedy> Evaluation::remedies(NodeId node) {
  std::vector<Remedy> found;
  for (const NamedFilter& filter : filters_) {
    const size_t before = found.size();
    const auto ask = [&] {
      if (found.size() == before && !filter.rule->passes(node)) found.push_back(filter.rule->remedy(node));
    };
    with_reservations(node, ask);
    ask();
  }
  return found;
}

// With `peers`, the scores that reach other nodes; without, the rest.
void Evaluation::add_scores(Nodes nodes, std::span<const int32_t> peers, std::vector<Rank>& ranks) const {
  std::vector<int64_t> scores(nodes.size());
  for (const auto& [plugin, rule] : scores_) {
    if (is_local(*rule) != peers.empty()) continue;
    rule->score(nodes, peers, scores);
    const Rank step = plugin->weight * kRankPerPoint;
    for (size_t i = 0; i < nodes.size(); ++i) ranks[i] += scores[i] * step;
  }
}

void Evaluation::rank(std::vector<NodeId>& nodes) {
  for (const NamedFilter& filter : filters_) {
    if (is_local(*filter.rule)) filter.rule->keep_passing(nodes);
  }
  const std::vector<int64_t>& pods = snapshot_.nodes().pod_slots().requested;
  std::vector<Rank> ranks(nodes.size());
  for (size_t i = 0; i < nodes.size(); ++i) ranks[i] = rank_of(pods[nodes[i]], nodes[i]);
  add_scores(nodes, {}, ranks);
  std::vector<uint64_t> prints(nodes.size(), 1);
  for (const NamedFilter& filter : filters_) filter.rule->fingerprint(nodes, prints);
  for (const NamedScore& score : scores_) score.rule->fingerprint(nodes, prints);
  ranking_->put(nodes, prints, ranks);
}

void Evaluation::update_ranking() {
  const NodeTable& table = snapshot_.nodes();
  const bool regroups =
      std::exchange(must_regroup_, false) || !ranking_ || ranking_->groups() > 2 * table.rows();
  const uint64_t changes = snapshot_.reservation_changes();
  const bool applies_all = std::exchange(reservations_applied_, changes) != changes || regroups;
  std::vector<NodeId> nodes = std::exchange(stale_, {});
  if (applies_all) std::ranges::copy(std::exchange(barred_, {}), std::back_inserter(nodes));
  if (regroups) {
    ranking_.emplace(table.rows());
    for (Nodes left = table.all(); !left.empty(); left = left.subspan(std::min(left.size(), kNodesPerPass))) {
      nodes.assign(left.begin(), left.begin() + std::min<ptrdiff_t>(std::ssize(left), kNodesPerPass));
      rank(nodes);
    }
  } else {
    std::ranges::sort(nodes);
    nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
    std::erase_if(nodes, [&](NodeId node) { return !table.exists(node); });
    for (const NodeId node : nodes) ranking_->remove(node);
    rank(nodes);
  }
  const auto& reservations = snapshot_.reservations();
  if (applies_all) {
    for (const auto& [node, on_node] : reservations) {
      if (table.exists(node)) apply_reservations(node, on_node);
    }
    return;
  }
  for (const NodeId node : nodes) {
    if (const auto found = reservations.find(node); found != reservations.end())
      apply_reservations(node, found->second);
  }
}

// A burst of scales reserves room on thousands of nodes, so the verdict is kept until the node changes. That
// is not enough if a filter that reaches other nodes counts one of the pods that are to come.
void Evaluation::apply_reservations(NodeId node, const std::vector<Reservation>& reservations) {
  const auto counts_one = [&](const NamedFilter& filter) {
    return !is_local(*filter.rule) && std::ranges::any_of(reservations, [&](const Reservation& one) {
      return filter.rule->counts(*one.pod_info.pod_class) && is_obstacle(one);
    });
  };
  const bool reaches_others = std::ranges::any_of(filters_, counts_one);
  const auto refuses = [&](const NamedFilter& filter) {
    return (reaches_others || is_local(*filter.rule)) && !filter.rule->passes(node);
  };
  if (reaches_others) stale_.push_back(node);
  with_reservations(node, [&] {
    if (std::ranges::none_of(filters_, refuses)) return;
    ranking_->remove(node);
    barred_.insert(node);
  });
}

std::optional<NodeId> Evaluation::best() {
  if (!rejection_.empty()) return std::nullopt;
  update_ranking();
  std::vector<NodeId> leaders;
  ranking_->leaders(leaders);
  for (const NamedFilter& filter : filters_) {
    if (!is_local(*filter.rule)) filter.rule->keep_passing(leaders);
  }
  if (leaders.empty()) return std::nullopt;
  std::vector<int32_t> peers(leaders.size());
  std::vector<Rank> ranks(leaders.size());
  for (size_t i = 0; i < leaders.size(); ++i) {
    peers[i] = ranking_->peers(leaders[i]);
    ranks[i] = ranking_->rank(leaders[i]);
  }
  add_scores(leaders, peers, ranks);
  return node_of(std::ranges::max(ranks));
}

std::vector<Evaluation::NamedScores> Evaluation::scores(Nodes feasible) const {
  std::vector<NamedScores> all;
  if (feasible.empty()) return all;
  const std::vector<int32_t> peers(feasible.size(), 1);
  for (const auto& [plugin, rule] : scores_) {
    all.push_back({plugin, std::vector<int64_t>(feasible.size())});
    rule->score(feasible, peers, all.back().scores);
  }
  return all;
}

Diagnosis& Evaluation::diagnosis() {
  if (diagnosis_ && diagnosed_version_ == snapshot_.version()) return *diagnosis_;
  diagnosed_version_ = snapshot_.version();
  const std::vector<NodeId>& nodes = snapshot_.nodes().all();
  if (nodes.empty()) return diagnosis_.emplace(Diagnosis{"no nodes available to schedule pods"});
  if (!rejection_.empty()) {
    return diagnosis_.emplace(
        Diagnosis{.message = fmt::format("0/{} nodes are available: {}.", nodes.size(), rejection_),
                  .helped_by = static_cast<Changes>(kNodeChanged | rejection_helped_by_)});
  }
  Diagnosis& made = diagnosis_.emplace(Diagnosis{});
  Reasons reasons;
  Refusal refusal;
  std::vector<bool> refused(filters_.size());
  for (const NodeId node : nodes) {
    const NamedFilter* refuser = first_to_refuse(node, &refusal);
    if (refuser == nullptr) continue;
    refused[refuser - filters_.data()] = true;
    for (const std::string_view reason : refusal.reasons) count_reason(reasons, reason);
    if (refusal.curable) made.curable.push_back(node);
    made.delayed |= refuser->plugin->delays && first_to_refuse(node, nullptr, When::Shortly) == nullptr;
  }
  for (size_t i = 0; i < filters_.size(); ++i) {
    if (!refused[i]) continue;
    made.helped_by |= filters_[i].plugin->helped_by;
    made.hint += filters_[i].rule->hint();
  }
  made.message = unavailable_message(nodes.size(), reasons);
  return made;
}

}  // namespace headroom::placement
