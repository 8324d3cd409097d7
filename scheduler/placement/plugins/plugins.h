#pragma once

#include "scheduler/placement/plugin.h"

namespace headroom::placement {

NodeCheck check_cordon(const Candidate& candidate);
NodeCheck check_taints(const Candidate& candidate);
NodeCheck check_node_affinity(const Candidate& candidate);
NodeCheck check_resources(const Candidate& candidate);
NodeCheck check_existing_anti_affinity(const Candidate& candidate);

NodeRating count_unwelcome_taints(const Candidate& candidate);
NodeRating rate_node_affinity(const Candidate& candidate);
NodeRating rate_least_allocated(const Candidate& candidate);

// With the stock scheduler's names, order and weights.
inline Profile default_profile() {
  return {.filters = {{"NodeUnschedulable", check_cordon},
                      {"TaintToleration", check_taints},
                      {"NodeAffinity", check_node_affinity},
                      {"NodeResourcesFit", check_resources},
                      {"InterPodAffinity", check_existing_anti_affinity}},
          .scores = {{"TaintToleration", 3, Score::Scaling::HighestIsWorst, count_unwelcome_taints},
                     {"NodeAffinity", 2, Score::Scaling::HighestIsBest, rate_node_affinity},
                     {"NodeResourcesFit", 1, Score::Scaling::AsRated, rate_least_allocated}}};
}

}  // namespace headroom::placement
