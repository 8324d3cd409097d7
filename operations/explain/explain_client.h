#pragma once

// operations/explain/ gets the answers that `headroom explain` and `headroom status` print.

#include <ostream>

#include <nlohmann/json_fwd.hpp>

#include "inputs/cluster/remote_cluster.h"
#include "insight/workloads/status.h"

namespace headroom::operations {

// Asks the cluster's Headroom. Where that is out of reach it works out what it can from the objects, and says
// so.
class ExplainClient {
 public:
  ExplainClient(inputs::RemoteCluster& remote, std::ostream& notes) : remote_(remote), notes_(notes) {}

  Result<insight::Explanation> explain(const kube::WorkloadId& id);
  Result<std::vector<insight::WorkloadStatus>> statuses(const std::string& ns);

  // An answer as `-o json` prints it, with where it came from.
  std::string json_of(nlohmann::json answer) const;

 private:
  bool must_do_without(const Result<std::string>& answer);
  void note_lack_of(std::string_view what);

  inputs::RemoteCluster& remote_;
  std::ostream& notes_;
  bool from_headroom_ = true;
};

}  // namespace headroom::operations
