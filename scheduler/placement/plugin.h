#pragma once

#include <functional>
#include <span>
#include <string_view>
#include <vector>

#include "scheduler/placement/snapshot.h"

namespace headroom::placement {

// One pod to be placed. It outlives the checks that are prepared for it.
struct Candidate {
  const kube::Pod& pod;
  const Demand& demand;
  const Snapshot& snapshot;

  const kube::PodConstraints& constraints() const { return pod.shape->constraints; }
};

// Why a node is refused, in the stock scheduler's words. The texts belong to the check that gave them.
using Reasons = std::vector<std::string_view>;
using NodeCheck = std::function<void(const NodeState&, Reasons&)>;
using NodeRating = std::function<int64_t(const NodeState&)>;

// A plugin does its work on the pod once, and returns what is left to do for each node: nothing, if the
// pod gives it nothing to do.
struct Filter {
  std::string_view name;
  NodeCheck (*prepare)(const Candidate&);
};

struct Score {
  // How ratings become scores from 0 to 100.
  enum class Scaling : uint8_t { AsRated, HighestIsBest, HighestIsWorst };

  std::string_view name;
  int64_t weight = 1;
  Scaling scaling = Scaling::AsRated;
  NodeRating (*prepare)(const Candidate&);
};

constexpr int64_t kBestScore = 100;

struct Profile {
  std::vector<Filter> filters;  // In order: the first to refuse a node gives its reasons.
  std::vector<Score> scores;
};

}  // namespace headroom::placement
