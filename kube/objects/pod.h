#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "base/boxed.h"
#include "kube/objects/meta.h"
#include "kube/objects/pod_constraints.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

// How a container's runtime, such as the JVM, bounds its heap. It does so once, as the process starts.
struct Heap {
  bool follows_limit = false;  // The bound is a share of the memory limit.
  int64_t fixed_bytes = 0;     // Or a flag such as -Xmx gives it.

  auto operator<=>(const Heap&) const = default;
};

Heap heap_of_image(std::string_view image);

struct Container {
  std::string name;
  ResourceList requests;
  bool sidecar = false;  // An init container that keeps running.
  ResourceList limits;
  std::set<std::string> restarts_to_resize;  // The resources whose resizePolicy is RestartContainer.
  Heap heap;

  auto operator<=>(const Container&) const = default;
};

// What the replicas of a workload have in common.
struct PodShape {
  std::vector<Container> containers;
  std::vector<Container> init_containers;
  ResourceList pod_requests;
  ResourceList overhead;
  std::string scheduler_name;
  int32_t priority = 0;
  PodConstraints constraints;
  bool may_preempt = true;
  std::vector<std::string> images;  // One for each container and init container.
  std::string priority_class;
  Duration grace = 30s;                            // From being told to stop until it is killed.
  std::vector<std::string> recommender_arguments;  // Kept only for what may be the stock VPA's recommender.
  bool has_deadline = false;

  auto operator<=>(const PodShape&) const = default;
};

// The stages of an in-place resize that has not ended.
enum class Resize : uint8_t { None, InProgress, Failed, Deferred, Infeasible };

struct Granted {
  ResourceList requests;
  ResourceList limits;
  ResourceList allocated;  // Set aside on the node, which comes before the container has it.

  auto operator<=>(const Granted&) const = default;
};

// What the kubelet has granted, which differs from the spec while a resize is under way.
struct Allocation {
  std::map<std::string, Granted> by_container;
  Resize resize = Resize::None;

  auto operator<=>(const Allocation&) const = default;
};

// Where the prometheus.io annotations say that a pod's metrics are.
struct MetricsEndpoint {
  std::string scheme;
  std::string port;  // Empty if there is none to scrape.
  std::string path;

  auto operator<=>(const MetricsEndpoint&) const = default;
};

struct OomKill {
  std::string container;
  Time time;

  bool operator==(const OomKill&) const = default;
};

// A container that cannot start, has failed, or has been restarted again and again.
struct ContainerFailure {
  enum class Cause : uint8_t { Exit, OutOfMemory, Image, Setup };

  std::string container;
  Cause cause = Cause::Exit;
  std::string reason;  // The kubelet's, such as ImagePullBackOff.
  int32_t exit_code = 0;
  int32_t restarts = 0;
  Time ended;  // Of its last run, if it has had one.
  bool down = false;

  bool operator==(const ContainerFailure&) const = default;
};

// What few pods have at any one time.
struct PodTrouble {
  std::vector<OomKill> oom_kills;  // The latest of each container.
  std::string nominated_node;
  std::string failure_reason;     // Such as OutOfcpu.
  std::string disruption_reason;  // Of its DisruptionTarget condition, while that is True.
  Time resize_since;
  bool container_down = false;  // A container has failed, and is waiting to be started again.
  std::vector<ContainerFailure> failures;

  bool operator==(const PodTrouble&) const = default;
};

enum class PodPhase : uint8_t { Pending, Running, Succeeded, Failed, Unknown };
enum class Readiness : uint8_t { True, False, Unknown, NotReported };

struct Pod {
  ObjectMeta meta;
  Shared<PodShape> shape;
  Shared<Allocation> allocation;
  SharedString node_name;
  PodPhase phase = PodPhase::Pending;
  Readiness ready = Readiness::NotReported;
  Time ready_changed;
  std::optional<Time> started;
  Boxed<Condition> unscheduled;  // The PodScheduled condition, while that is False.
  InlineString<16> ip;
  Shared<MetricsEndpoint> metrics_endpoint;
  Boxed<PodTrouble> trouble_if_any;
  Shared<PodVolumes> volumes;

  const PodTrouble& trouble() const;
  bool serving() const { return phase == PodPhase::Running && ready == Readiness::True && !meta.deleting; }
  bool finished() const { return phase == PodPhase::Succeeded || phase == PodPhase::Failed; }
  bool active() const { return !finished() && !meta.deleting; }
};

using PodPtr = std::shared_ptr<const Pod>;

Pod decode_pod(JsonView object);

// The best example of what a workload's next pod will be like: the newest that is active, or else the newest.
// Null if there are none.
PodPtr newest_of(const std::vector<PodPtr>& pods);

// The room that a pod takes on its node. A container that lacks a request in `defaults` counts as that.
ResourceList effective_requests(const PodShape& shape, const Allocation& allocation = {},
                                const ResourceList& defaults = {});

}  // namespace headroom::kube
