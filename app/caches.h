#pragma once

#include <list>

#include "app/run.h"
#include "kube/client/reflector.h"
#include "kube/cluster.h"

namespace headroom::app {

// Fills those stores of a Cluster that the chosen components read. `on_synced` runs whenever a list leaves
// all of them synced.
class Caches {
 public:
  Caches(Loop& loop, kube::Client& client, Telemetry& telemetry, const RunOptions& options, Task on_synced);

  kube::Cluster& cluster() { return cluster_; }
  bool synced() const;

 private:
  kube::Cluster cluster_;
  std::list<kube::Reflector> reflectors_;
};

}  // namespace headroom::app
