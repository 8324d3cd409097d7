#include "scheduler/placement/plugins/plugins.h"

namespace headroom::placement {

NodeCheck check_resources(const Candidate& candidate) {
  struct Need {
    ResourceId id;
    int64_t amount;
    std::string shortage;
  };
  std::vector<Need> needs;
  for (ResourceId id = 0; id < candidate.demand.requests.size(); ++id) {
    if (candidate.demand.requests[id] == 0) continue;
    needs.push_back(
        {id, candidate.demand.requests[id],
         id == kPodSlots ? "Too many pods" : "Insufficient " + candidate.snapshot.resource_name(id)});
  }
  return [all = std::move(needs)](const NodeState& state, Reasons& reasons) {
    for (const Need& need : all) {
      if (need.amount > state.allocatable[need.id] - state.used.requests[need.id])
        reasons.emplace_back(need.shortage);
    }
  };
}

NodeRating rate_least_allocated(const Candidate& candidate) {
  return [&wanted = candidate.demand.for_scoring](const NodeState& state) {
    int64_t total = 0;
    int64_t resources = 0;
    for (const ResourceId id : {kCpu, kMemory}) {
      const int64_t allocatable = state.allocatable[id];
      if (allocatable == 0) continue;
      total += std::max<int64_t>(allocatable - state.used.for_scoring[id] - wanted[id], 0) * kBestScore /
               allocatable;
      ++resources;
    }
    return resources == 0 ? 0 : total / resources;
  };
}

}  // namespace headroom::placement
