#pragma once

// scheduler/placement/evaluation/ runs the plugins' rules for one pod, to find it a node or victims.

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "scheduler/placement/evaluation/ranking.h"
#include "scheduler/placement/evaluation/rule.h"

namespace headroom::placement {

// How many nodes gave each reason.
using Reasons = std::map<std::string, int, std::less<>>;

void count_reason(Reasons& reasons, std::string_view reason, int nodes = 1);

// As the stock scheduler words it: "0/3 nodes are available: 3 Insufficient cpu."
std::string unavailable_message(size_t nodes, const Reasons& reasons);

// Why no node takes a pod.
struct Diagnosis {
  std::string message;
  std::string hint;
  Changes helped_by = kNodeChanged;
  std::vector<NodeId> curable;
  std::string futile_preemption;  // Why preemption cannot help either, once that is known.
  bool delayed = false;           // Some node has room, and is refused only by filters that delay.
};

// Where pods of one kind can go. It is worked out once, and then again only for the nodes that change.
//
// Filters and scores that read nothing but the node itself give each node a rank. The others cannot tell
// nodes of one fingerprint apart, so they are asked only about the best-ranked node of each.
class Evaluation {
 public:
  struct NamedFilter {
    const FilterPlugin* plugin = nullptr;
    std::unique_ptr<Filter> rule;
  };

  struct NamedScores {
    const ScorePlugin* plugin = nullptr;
    std::vector<int64_t> scores;  // Before weighting.
  };

  // Shortly, the filters that only delay a pod will have let it pass.
  enum class When : uint8_t { Now, Shortly };

  Evaluation(Snapshot& snapshot, const Profile& profile, const kube::PodPtr& pod);
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  // Call it before any question. False if the snapshot has changed too much for this to be of any more use.
  bool catch_up();

  // The reservations of this owner are no obstacle.
  void act_for(const std::string& owner);

  std::optional<NodeId> best();
  bool fits(NodeId node) { return rejection_.empty() && first_to_refuse(node, nullptr) == nullptr; }
  Diagnosis& diagnosis();

  // Null if the node passes every filter. `refusal` is filled in if it is given.
  const NamedFilter* first_to_refuse(NodeId node, Refusal* refusal, When when = When::Now);

  // Each filter's answer, where `first_to_refuse` stops at the first.
  std::vector<Remedy> remedies(NodeId node);

  // `feasible` must be all the nodes that fit.
  std::vector<NamedScores> scores(Nodes feasible) const;

  // Why the pod can go nowhere at all, or nothing.
  const std::string& rejection() const { return rejection_; }
  const Candidate& candidate() const { return candidate_; }
  const std::vector<NamedFilter>& filters() const { return filters_; }

  // A trial: takes a pod off a node, or puts one on. All must be as it was before anything else is asked.
  PodInfo take_off(NodeId node, size_t index);
  void put_back(NodeId node, PodInfo pod_info);

 private:
  struct NamedScore {
    const ScorePlugin* plugin = nullptr;
    std::unique_ptr<Score> rule;
  };

  void count(const PodClass& pod_class, NodeId node, int delta);
  template <class Ask>
  bool with_reservations(NodeId node, Ask ask);
  bool is_obstacle(const Reservation& reservation) const;
  void update_ranking();
  void apply_reservations(NodeId node, const std::vector<Reservation>& reservations);
  void rank(std::vector<NodeId>& nodes);
  void add_scores(Nodes nodes, std::span<const int32_t> peers, std::vector<Rank>& ranks) const;

  Snapshot& snapshot_;
  Candidate candidate_;
  std::vector<NamedFilter> filters_;
  std::vector<NamedScore> scores_;
  std::string rejection_;
  Changes rejection_helped_by_ = 0;
  std::string owner_;

  uint64_t generation_;
  uint64_t storage_generation_;
  uint64_t next_move_;
  std::optional<Ranking> ranking_;
  bool must_regroup_ = false;
  std::vector<NodeId> stale_;                     // Their rank must be worked out again.
  std::set<NodeId> barred_;                       // They are out of the ranking only for their reservations.
  std::optional<uint64_t> reservations_applied_;  // The snapshot's count of their changes.
  std::optional<Diagnosis> diagnosis_;
  uint64_t diagnosed_version_ = 0;
};

}  // namespace headroom::placement
