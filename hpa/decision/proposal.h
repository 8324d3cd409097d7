#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "hpa/decision/settings.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/pod.h"

// The stock controller's arithmetic for one metric. The order of its operations on doubles matters:
// 56% against 50% on 25 pods must give 29, where exact arithmetic gives 28.
namespace headroom::hpa {

struct PodSample {
  int64_t milli = 0;
  Time time;
  Duration window{};
  bool throttled = false;  // Most of this CPU usage is by containers at their limit.
};

struct MeasuredPod {
  kube::PodPtr pod;
  std::optional<PodSample> sample;         // Only a per-pod metric has one.
  Shared<kube::Reference> other_workload;  // Set if that owns the pod, and the target does not.

  bool is_foreign() const { return !other_workload->name.empty(); }
};

// What one metric shows, beside the pods that the target's selector matches.
struct Reading {
  std::vector<MeasuredPod> pods;
  std::vector<int64_t> series;  // In milli-units: an Object metric's value, or each of an External metric's.
};

struct ReplicaCounts {
  int32_t spec = 0;    // Asked for. This is what "current" means everywhere.
  int32_t status = 0;  // In existence.
};

// The stock controller's sums and casts wrap, so that a huge metric can scale down. These saturate.
__extension__ using Sum = __int128;

template <class Narrow>
Narrow saturate(Sum value) {
  return static_cast<Narrow>(
      std::clamp<Sum>(value, std::numeric_limits<Narrow>::min(), std::numeric_limits<Narrow>::max()));
}

inline int32_t truncated_count(double value) {
  return static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
}

inline int32_t ceiling_count(double value) {
  return truncated_count(std::ceil(value));
}

// Adapters written in Go turn NaN and infinity into the ends of int64. Summing containers may shift those.
inline bool is_cast_artifact(int64_t milli) {
  constexpr int64_t kNearTheEnd = INT64_MAX - (INT64_MAX / 1000);
  return milli >= kNearTheEnd || milli <= -kNearTheEnd;
}

struct Tolerance {
  double down = 0;
  double up = 0;

  bool holds(double ratio) const { return 1.0 - down <= ratio && ratio <= 1.0 + up; }
};

Tolerance tolerance_of(const kube::AutoscalerSpec& spec, const Settings& settings);

struct ProposalContext {
  ReplicaCounts replicas;
  Tolerance tolerance;
  Settings settings;
  Time now;
};

struct Proposal {
  int32_t replicas = 0;
  double ratio = 0;            // The reading over the target, before any pod is filled in.
  kube::MetricAmount current;  // The reading, as status shows it.
};

Result<Proposal> propose(const kube::MetricSpec& metric, const Reading& reading,
                         const ProposalContext& context);

// In milli-units: what a utilization target is a percentage of.
Result<Sum> request_of(const kube::Pod& pod, const kube::MetricId& metric);

// How a pod is counted in a per-pod metric.
enum class PodCategory : uint8_t {
  Counted,
  Leaving,  // This and the next two count for nothing.
  Finished,
  Foreign,     // Another workload's, with the same labels.
  Pending,     // This and the next count as idle in a scale-up.
  Unsettled,   // For CPU only: it is starting, or has never been ready.
  Unmeasured,  // It counts as idle in a scale-up, and as busy in a scale-down.
};

// As the stock controller has it, which counts a pod that has succeeded.
PodCategory category_of(const MeasuredPod& measured, const kube::MetricId& metric, const Settings& settings,
                        Time now);

}  // namespace headroom::hpa
