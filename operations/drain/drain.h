#pragma once

// operations/drain/ is `headroom simulate --drain`: it works out, on a copy of the cluster, what would become
// of the pods of drained nodes.

#include <string>
#include <vector>

#include "inputs/cluster/copy.h"

namespace headroom::operations {

// What becomes of one pod.
struct PodOutcome {
  enum class Kind : uint8_t {
    Moves,    // The replacement goes to `to`.
    Pending,  // The replacement finds no node.
    Blocked,  // A budget refuses its eviction.
    Lost,     // No controller would replace it.
    Stays,    // A DaemonSet's pod, or a static pod.
  };

  kube::ObjectKey pod;
  std::string from;
  Kind kind = Kind::Moves;
  std::string to;
  std::string preempted_by;  // Empty for a pod of a drained node.
  std::vector<std::string> remarks;
};

// Cordons the nodes of the copy and evicts their pods, the most important first. As with `kubectl drain`, a
// budget that allows one disruption lets every pod go in turn, so long as each replacement finds a node.
Result<std::vector<PodOutcome>> drain(inputs::ClusterCopy& copy, const std::vector<std::string>& nodes);

}  // namespace headroom::operations
