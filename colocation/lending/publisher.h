#pragma once

#include <map>
#include <set>

#include "base/async/lifetime.h"
#include "colocation/world.h"
#include "kube/cluster/stale_versions.h"

namespace headroom::colocation {

// Writes what nodes lend, a few at a time, so that an eviction never queues behind thousands of them.
class Publisher {
 public:
  using NodePtr = std::shared_ptr<const kube::Node>;

  explicit Publisher(const World& world) : world_(world) {}

  // Replaces a pending write for that node, and writes nothing if the node lists that already.
  void publish_soon(const NodePtr& node, const std::optional<Resources>& lent);
  void forget(const std::string& node);

 private:
  struct PendingWrite {
    NodePtr node;
    std::optional<Resources> lent;
  };

  void send_more();
  void on_written(const PendingWrite& write, const Result<>& outcome);

  const World& world_;
  std::map<std::string, PendingWrite> reductions_;  // These go first.
  std::map<std::string, PendingWrite> others_;
  kube::StaleVersions stale_{world_.loop, 1min};
  std::set<std::string> in_flight_;
  bool sending_ = false;
  Telemetry::Counter decisions_ = world_.telemetry.counter(
      "headroom_colocation_decisions_total", "Times that a node's lent amount was published or withdrawn.");
  FailureCounter failures_{world_.loop, world_.telemetry};
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
