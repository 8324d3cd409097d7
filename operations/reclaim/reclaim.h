#pragma once

// operations/reclaim/ is `headroom reclaim`, which cleans up after colocation.

#include <ostream>

#include "base/time/time.h"
#include "kube/client/config.h"
#include "kube/objects/meta.h"

namespace headroom::operations {

struct ReclaimOptions {
  kube::ConfigSearch cluster;
  Duration timeout = 4min;
  kube::ObjectKey unless_deployed;
};

// Takes back all that colocation lent, unless colocation still runs. It tells `out` of each step.
Result<> reclaim(const ReclaimOptions& options, std::ostream& out);

}  // namespace headroom::operations
