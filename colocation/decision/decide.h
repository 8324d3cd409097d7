#pragma once

// colocation/decision/ decides, with no I/O, how much one node lends and which of its offline pods must be
// evicted.

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/resources.h"
#include "colocation/config.h"
#include "kube/objects/node.h"
#include "kube/objects/pod.h"

namespace headroom::colocation {

// An offline pod that could be evicted.
struct OfflinePod {
  kube::PodPtr pod;
  Resources freed;      // What its node would gain.
  double work = 0;      // What would be lost, in core-seconds.
  bool borrows = true;  // Or else it runs on native requests.
};

// What a node's pods use, and are expected to.
struct NodeUsage {
  bool measured = false;  // If not, only `borrowed` is known.
  Resources borrowed;

  Resources online;       // Used by all but offline pods, the system included.
  Resources soon;         // What that will likely reach before pods that are evicted now could be gone.
  Resources later;        // The same, while pods that start now would still run.
  Resources uncertainty;  // How far usage may exceed `later` on a bad day.

  Resources offline;            // Used by offline pods.
  Resources leaving;            // The part of those that are terminating, or whose eviction is on its way.
  Resources settled;            // What the rest will use once they have all started.
  Resources usage_ratio{1, 1};  // What a borrower uses for each unit that it requests.

  std::vector<OfflinePod> offline_pods;
};

// How much more careful a node is after its recent evictions.
struct EvictionBackoff {
  Resources widening;  // Of the margin, as it was at `last_hot`.
  Time last_hot;
  Time last_eviction;
};

enum class State : uint8_t {
  Off,          // Colocation is not enabled, or not for this node.
  Unfit,        // The node is not ready, cordoned or under pressure.
  Unmeasured,   // The node's metrics are stale.
  Lending,      // The node has room for more offline work.
  Full,         // The node has no more room, but running offline pods may stay.
  CoolingDown,  // The node lends nothing for a while after evictions.
  Draining,     // Offline work is leaving ahead of a forecast peak.
  Hot,          // The node is past an eviction threshold.
  Paused,       // The whole cluster is paused.
};

// Such as "cooling_down".
std::string_view name_of(State state);

// One node as the controller last judged it.
struct NodeView {
  State state = State::Unmeasured;
  std::string why;  // In plain words, with no capital and no full stop.
  // What it should list, the borrowed part included. Nothing while it takes no more.
  std::optional<Resources> lent;
  Resources borrowed;  // What its pods request of that.
  Resources online;    // Used by all but offline pods, the system included.
  Resources offline;   // Used by offline pods.
  Resources expected;  // The most that online use is expected to reach soon.
  Resources margin;    // Kept free below the thresholds, as shares of allocatable.
};

struct Decision {
  NodeView view;
  std::vector<OfflinePod> victims;
  EvictionBackoff backoff;
};

// What the node lists now.
std::optional<Resources> lent_by(const kube::Node& node);

// Chooses the pods whose eviction frees `excess`, or as much of it as can be freed. Borrowers go before
// others, and no priority is touched if lower ones suffice. Within that, they are the fewest, and then those
// that lose the least work. None is chosen whose relief is below `negligible`.
std::vector<OfflinePod> choose_victims(std::vector<OfflinePod> offline_pods, Resources excess,
                                       Resources negligible);

// For a change too small to be worth a write, the decision repeats what the node lists.
Decision decide(const Config& config, Duration cool_down, const kube::Node& node, const NodeUsage& node_usage,
                const EvictionBackoff& backoff, Time now);

}  // namespace headroom::colocation
