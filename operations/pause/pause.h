#pragma once

// operations/pause/ is `headroom pause` and `headroom resume`: it sets or lifts a pause, and tells what holds
// still and what does not.

#include <ostream>

#include "inputs/cluster/remote_cluster.h"

namespace headroom::operations {

// What `headroom pause` or `headroom resume` was told.
struct PauseOptions {
  kube::ConfigSearch cluster;
  std::string ns;
  std::string object;  // KIND/NAME. Empty with `all`.
  bool all = false;
  bool resumes = false;
  std::optional<int32_t> replicas;
  Duration length{};  // Zero for no end.
};

// Tells `out` what holds and what does not, and fails if anything that was asked for does not.
Result<> pause_or_resume(PauseOptions options, std::ostream& out);

}  // namespace headroom::operations
