#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "kube/cluster/workload_id.h"
#include "kube/objects/enum_names.h"

// What there is to say of one workload, as plain values. Their texts hold names and messages from the
// cluster, so whoever shows them escapes them.
namespace headroom::insight {

struct Trouble {
  // The gravest first.
  enum class Kind : uint8_t {
    Misconfigured,  // The spec, target, selector or an annotation is wrong.
    CannotScale,    // The API server refuses.
    NoController,   // Whoever should scale it is not at work.
    StaleReading,
    NoMetrics,
    ReplicasContested,  // Something else keeps setting its replicas.
    ForeignPods,        // Its selector matches another workload's pods.
    OverQuota,
    PodsNotCreated,
    NodeDown,
    OutOfMemory,
    PodsFailing,  // Pods crash, or cannot start.
    NoRoom,       // New replicas would get no node.
    PodsPending,
    PodsNotReady,
    AtMaximum,  // And the load asks for more.
    NoEffect,   // A setting or a pause does nothing.
    NotSized,   // Something keeps its pods from the size that they need.
    PoorForecast,
  };

  Kind kind = Kind::Misconfigured;
  std::string object;   // Such as hpa/web. Empty if it is the workload's own.
  std::string message;  // A clause: "at its maximum of 10 replicas, and needs 14".
  Time since;
  std::string remedy;                 // A clause: "raise maxReplicas". Empty if the message says it all.
  std::vector<std::string> commands;  // For the remedy, in order. Each runs in a shell as it stands.
};

constexpr kube::EnumNames<Trouble::Kind, 19> kTroubles{
    {"Misconfigured", "CannotScale", "NoController", "StaleReading", "NoMetrics", "ReplicasContested",
     "ForeignPods", "OverQuota", "PodsNotCreated", "NodeDown", "OutOfMemory", "PodsFailing", "NoRoom",
     "PodsPending", "PodsNotReady", "AtMaximum", "NoEffect", "NotSized", "PoorForecast"}};

// Whether a controller in another process is running. A status at rest is never rewritten, so it cannot tell.
struct Liveness {
  enum class State : uint8_t {
    Unknown,
    Alive,
    Lapsed,  // The controller's Lease has expired.
    Silent,  // The controller does not answer, and has no visible Lease.
  };

  State state = State::Unknown;
  std::optional<Time> renewed;

  bool is_down() const { return state == State::Lapsed || state == State::Silent; }
};

struct ControllerLiveness {
  Liveness headroom;
  Liveness stock;  // kube-controller-manager's.
};

// A pause that is in force, and has an effect.
struct Paused {
  std::string object;               // Such as hpa/web or vpa/web. Empty for the cluster's switch.
  std::optional<int32_t> replicas;  // The count that is pinned.
  std::string by;                   // Empty if it does not say.
  std::optional<Time> since;
  std::optional<Time> until;
  std::string summary;  // A clause: "pinned at 7 replicas by ana since 03:10:00 UTC, until 05:10:00 UTC".
  std::string resume;   // The command that ends it.
};

// One metric against its target.
struct MetricReading {
  std::string metric;               // "cpu", "queue_depth (external)". The name of its forecast's series too.
  std::string value;                // "84%", "33.3", "1.5Gi". Empty if there is no reading.
  std::string target;               // Likewise.
  std::optional<double> ratio;      // The one over the other.
  std::optional<double> demand;     // In all: cores, bytes, or the metric's own unit.
  std::optional<int32_t> replicas;  // What it asks for. Like `demand`, only a decision knows it.
  std::string error;
};

struct Rescale {
  enum class By : uint8_t { Headroom, OtherController, SomeoneElse };

  Time time;
  int32_t from = 0;
  int32_t to = 0;
  By by = By::Headroom;
  std::string reason;
};

// An HPA or an Autoscaler.
struct Scaling {
  enum class Role : uint8_t {
    Manages,
    StandsBy,   // This replica decides as the leader does, and writes nothing.
    Observes,   // Another controller scales.
    Published,  // There is no decision here, so all of this is from the object's status.
  };

  std::string object;  // hpa/web or autoscaler/web.
  Role role = Role::Published;
  int32_t min_replicas = 0;
  int32_t max_replicas = 0;
  int32_t replicas = 0;
  int32_t desired = 0;
  std::optional<int32_t> needed;  // Before any window, policy or bound.
  std::vector<MetricReading> readings;
  std::string summary;  // A clause: "steady at 4 replicas".

  // Since when the count has stood at that bound.
  std::optional<Time> at_min_since;
  std::optional<Time> at_max_since;
  std::vector<Rescale> changes;  // The last kMostChanges, oldest first.

  static constexpr size_t kMostChanges = 20;
};

// One resource of one container, in cores or bytes.
struct ContainerAdvice {
  std::string container;
  std::string resource;
  std::optional<double> requested;  // By the newest pod.
  double target = 0;
  double lower_bound = 0;
  double upper_bound = 0;
  std::string reason;  // Empty unless Headroom made the recommendation.
};

// A VerticalPodAutoscaler.
struct Sizing {
  std::string object;  // vpa/web.
  std::string mode;
  std::vector<ContainerAdvice> advice;
  std::string summary;  // A clause: "resizing its pods".
};

struct WorkloadStatus {
  kube::WorkloadId id;
  std::vector<Scaling> scaling;   // Seldom more than one, and then HPAs come first.
  std::vector<Sizing> sizing;     // Seldom more than one.
  std::vector<Trouble> troubles;  // The gravest first.
  int32_t pending_pods = 0;       // Those that have no node.
  std::string summary;            // The gravest trouble, or else what it is doing.
  std::vector<Paused> pauses;     // Of its autoscalers, and then of its VPAs.
  std::optional<Paused> cluster_pause;
};

// Pods of one workload that have no node, for one reason.
struct PendingPods {
  kube::WorkloadId workload;
  std::vector<std::string> pods;  // The oldest first.
  Time since;
  std::string reason;  // Their scheduler's own, if it has given one.
  std::string remedy;  // The smallest change that would let one fit. Only an Explanation has it.
};

// A few sentences on one topic, such as "Left out" or "Forecast".
struct Passage {
  std::string topic;
  std::vector<std::string> lines;
};

// When the count next moves, if the readings stay as they are.
struct NextChange {
  Time time;
  int32_t replicas = 0;
};

// Why one HPA, Autoscaler or VPA does what it does.
struct Reasoning {
  std::string object;
  std::string headline;  // A sentence.
  std::vector<Passage> passages;
  std::optional<Time> decided;
  std::optional<NextChange> next_change;

  // A topic on which there is nothing to say is left out.
  void add(std::string topic, std::vector<std::string> lines) {
    if (!lines.empty()) passages.push_back({std::move(topic), std::move(lines)});
  }
};

struct Explanation {
  Time time;
  WorkloadStatus status;
  std::vector<Reasoning> reasoning;  // One for each of status.scaling, and then of status.sizing.
  std::vector<PendingPods> pending;
};

using UseTrouble = std::function<void(const kube::WorkloadId&, const Trouble&)>;

}  // namespace headroom::insight
