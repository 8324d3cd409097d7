#pragma once

#include <vector>

#include "insight/capacity/outlook.h"

namespace headroom::insight {

// What a running process remembers of the cluster's CPU and memory, and expects of them.
class Chronicle {
 public:
  virtual ~Chronicle() = default;

  // The whole cluster until now, for up to 28 days: a point for each recent survey round, and before those
  // one for each quarter of an hour.
  virtual PlaceHistory past(Duration span) const = 0;

  // The cluster first, then its pools and zones. Empty until the first round. It is ready made.
  virtual std::vector<PlaceOutlook> outlook() const = 0;
};

}  // namespace headroom::insight
