#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "inputs/traces/samples.h"

namespace headroom::recommend {

// Which rows of a usage file are one container's. Those of several containers must never be pooled.
class UsageRows {
 public:
  // With no container asked for, it is the file's only one, or else the one that has the workload's name.
  // `pods` chooses among the pods or series that a column names.
  static UsageRows choose(const traces::Layout& table, const std::string& container,
                          const std::string& workload, const std::string& pods);

  const std::string& container() const { return container_; }
  bool takes(size_t line) const { return (!lines_ || lines_->contains(line)) && !other_pods_.contains(line); }

  // Values at one time count as replicas, which they are not if they are one pod's. Samples are in order of
  // time.
  void check_replicas(const std::vector<traces::TraceSample>& samples) const;

 private:
  std::string container_;
  std::optional<std::set<size_t>> lines_;  // None if no column names containers.
  std::map<size_t, std::string> pods_;     // By line.
  std::set<size_t> other_pods_;            // Lines.
};

// The workload of the pod that a series is named for. Empty if the name has no pod's in it.
std::string workload_in(std::string name);

}  // namespace headroom::recommend
