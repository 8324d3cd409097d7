#pragma once

#include <list>
#include <map>
#include <string>
#include <vector>

#include "base/async/lifetime.h"
#include "base/async/ticker.h"
#include "colocation/api/actions.h"
#include "colocation/upkeep/plans.h"
#include "kube/client/reflector.h"
#include "kube/cluster.h"

namespace headroom::colocation {

// The chart's ClusterRole and its binding for this work. They outlast colocation, and go once it is done.
constexpr const char* kReclaimRole = "headroom-reclaim";

// Cleans up after a colocation that no longer runs. It withdraws what nodes lend, evicts the borrowers and
// the placeholders, and deletes the PriorityClasses, the heartbeats and its own role. It tries until it is
// done.
class Reclaimer {
 public:
  struct World {
    Loop& loop;
    Telemetry& telemetry;
    kube::Client& client;    // For its watches. It writes through Actions.
    kube::Cluster& cluster;  // Only for its pause and its account of disruptions.
    std::function<bool()> leading;
    std::function<void(const std::string&)> tell;  // Of each step that it has taken.
  };

  Reclaimer(World world, std::vector<kube::ObjectKey> heartbeats);

  bool done() const { return done_; }

  // What keeps it from being done, as far as it knows.
  std::vector<std::string> obstacles() const;

 private:
  struct Attempt {
    Duration again_at{};  // In uptime.
    std::string error;
  };

  void step();
  bool withdraw();
  bool evict();
  bool delete_classes();
  bool delete_heartbeats();
  void delete_role();

  // Runs `call` unless it was tried of late, or this step has made enough calls.
  void attempt(const std::string& what, const std::function<void(Callback<>)>& call);

  World world_;
  ApiActions actions_{world_.client};
  kube::Store<kube::Node> lenders_;
  kube::Store<kube::Pod> leavers_;
  kube::Store<kube::PriorityClass> classes_;
  std::list<kube::Reflector> reflectors_;
  std::vector<kube::ObjectKey> heartbeats_;
  std::map<std::string, Attempt> attempts_;
  int calls_left_ = 0;
  bool deleting_role_ = false;
  bool done_ = false;
  Ticker ticker_{world_.loop, 500ms, [this] { step(); }};
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
