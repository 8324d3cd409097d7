#pragma once

#include <ostream>

#include "inputs/cluster/copy.h"

namespace headroom::app {

struct PlacementForm {
  bool json = false;
  bool all_nodes = false;
};

// Each node's verdict on a pod, or on a workload's next replica.
Result<> explain_placement(const inputs::ClusterSource& source, kube::WorkloadId& subject,
                           const PlacementForm& form, std::ostream& out, std::ostream& errors);

}  // namespace headroom::app
