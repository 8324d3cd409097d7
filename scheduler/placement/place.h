#pragma once

#include <map>
#include <string>
#include <vector>

#include "scheduler/placement/plugin.h"

namespace headroom::placement {

// The best node for a pod, or why there is none.
struct Placement {
  std::string node;                      // Empty if there is none.
  std::vector<std::string> unsupported;  // If any, no node was looked at.
  size_t nodes_considered = 0;
  std::map<std::string, int, std::less<>> refusals;  // How many nodes gave each reason.

  // As the stock scheduler words it: "0/3 nodes are available: 3 Insufficient cpu."
  std::string why_not() const;
};

// Scores every node that fits. Among equals it takes the one with the fewest pods, and then the first.
Placement place(const Candidate& candidate, const Profile& profile);

}  // namespace headroom::placement
