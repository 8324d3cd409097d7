#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/async/lifetime.h"
#include "base/async/ticker.h"
#include "colocation/api/actions.h"
#include "kube/objects/meta.h"

namespace headroom::colocation {

constexpr const char* kHeartbeatLabel = "headroom.dev/heartbeat";

// The Lease that is renewed beside `leader_lease` for as long as its holder runs colocation.
kube::ObjectKey heartbeat_key(const kube::ObjectKey& leader_lease);

// The Leases that have kHeartbeatLabel. A leader's Lease may have such a name, but not that label.
struct Heartbeats {
  std::map<kube::ObjectKey, std::string> versions;
  Duration longest{};  // One that has not changed for this long has stopped.

  void add(JsonView lease);
};

// Renews such a Lease. One that is there and no longer changes shows that nobody watches the borrowers.
class Heartbeat {
 public:
  Heartbeat(Loop& loop, Telemetry& telemetry, ApiActions& actions, kube::ObjectKey key, Duration duration,
            std::function<bool()> leading);

  void beat();

 private:
  Loop& loop_;
  ApiActions& actions_;
  kube::ObjectKey key_;
  Duration duration_;
  std::function<bool()> leading_;
  FailureCounter failures_;
  bool in_flight_ = false;
  Ticker ticker_{loop_, duration_ / 3, [this] { beat(); }};
  Lifetime lifetime_;
};

}  // namespace headroom::colocation
