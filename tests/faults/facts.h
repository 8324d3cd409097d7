#pragma once

#include <set>

#include "tests/faults/timeline.h"
#include "tests/faults/truth.h"

namespace headroom::test::faults {

// A controller may go by a sample or a cache that is this old.
constexpr Duration kOldestView = 4min;

// Colocation's defaults, as shares of a node.
constexpr Resources kEvictionThreshold{0.85, 0.9};
constexpr Resources kMostLent{0.5, 0.2};

// What has really happened so far. None of it comes from anything that Headroom has written about itself.
struct Facts {
  struct NodeUse {
    Resources online;
    Resources online_in_lab;  // Part of that. Each namespace is measured by a call of its own.
    Resources offline;
    Resources starting;  // What its online pods that are new, or not ready, would use as their siblings do.

    bool operator==(const NodeUse&) const = default;
  };

  struct AppUse {
    Resources busiest;      // Of its pods.
    double mean_cores = 0;  // Of those that serve.
    bool watched = false;   // It has a VPA, and the leader can measure it.

    bool operator==(const AppUse&) const = default;
  };

  struct Rescale {
    Time time;
    int32_t by = 0;
  };

  struct AppFacts {
    std::vector<Rescale> rescales;
    Resources smallest;  // Of all the requests that its pods have had.
    Timeline<AppUse> use;
    // By pod: its requests, or infinity while it is down.
    std::map<std::string, Timeline<Resources>> served_with;
    double killed_at =
        0;  // The highest memory limit at which a pod was killed, and stayed for its VPA to see.
    Timeline<double> max_cores;                // Its VPA's maxAllowed, or infinity.
    std::set<std::string> resized_while_down;  // Pods whose new limit a kubelet may not have put in force.
    std::set<std::string> killed_again;        // Those of them that were then killed at their present limit.
    bool came_unsized = false;  // A pod has come past no webhook that was up to date, or short of quota.
  };

  // One process's time as the leader.
  struct Term {
    Time began;
    Time process_started;
  };

  struct ClockErrors {
    Duration least{};
    Duration most{};

    bool operator==(const ClockErrors&) const = default;
  };

  explicit Facts(Truth& world);

  Time now() const { return truth.cluster.loop.now(); }
  const AppFacts& of(const App& app) const { return apps.at(app.key.name); }

  // Call it after a change that is not to a pod. With `interrupted`, usage is watched afresh from now.
  void update(bool interrupted = false);

  // The highest use of a pod that a sample may still show.
  Resources busiest_lately(const App& app) const;

  // The highest use of a pod that a VPA has had time to learn and to publish.
  Resources known_peak(const App& app) const;

  // The lowest maxAllowed that has been in force since then. Only CPU ever has one.
  Resources lowest_cap(const App& app, Time then) const;

  // How far the time since then may be misjudged by a leader that was not running then, and so has only
  // another clock's word for it.
  Duration clock_doubt(Time then) const;

  Truth& truth;
  bool metrics_are_up = true;
  std::map<std::string, Timeline<NodeUse>> nodes;
  std::map<std::string, AppFacts> apps;
  std::vector<Term> terms;
  Timeline<ClockErrors> clock_errors;  // Of all processes.

 private:
  void on_pod(const kube::PodPtr& before, const kube::PodPtr& after);

  bool update_is_due_ = false;
};

}  // namespace headroom::test::faults
