#pragma once

#include <optional>
#include <vector>

#include "hpa/decision/settings.h"
#include "kube/objects/autoscaling/autoscaler.h"

// The stock controller's stabilization windows and rate limits. A spec with no `behavior` has older rules
// of its own, which are not the same as the defaults of an empty one.
namespace headroom::hpa {

struct PastProposal {
  Time time;
  int32_t replicas = 0;
};

struct ScaleChange {
  Time time;
  int32_t from = 0;
  int32_t to = 0;
  bool undated = false;  // The time is a guess, so the change counts against its own direction only.

  bool operator==(const ScaleChange&) const = default;
};

// What a decision needs to know of the past. Lists are oldest first.
struct ScaleHistory {
  std::vector<PastProposal> proposals;  // Before any window or limit.
  std::vector<ScaleChange> changes;
  std::optional<Time> failing_since;
  std::optional<Time> recovered;  // From the last outage that was long enough to matter.
};

Duration up_window(const kube::AutoscalerSpec& spec);
Duration down_window(const kube::AutoscalerSpec& spec, const Settings& settings);
Duration longest_policy_period(const kube::AutoscalerSpec& spec);

// When the metrics last came back from an outage, given that they work now. A short gap leaves enough of the
// window to judge by, and restarting it for each would let a flaky source block every scale-down.
std::optional<Time> recovery_time(const ScaleHistory& history, Duration window, Time now);

void record_proposal(ScaleHistory& history, int32_t replicas, Time now);

// Drops what no window or policy can see any more.
void forget_old(ScaleHistory& history, const kube::AutoscalerSpec& spec, const Settings& settings, Time now);

int32_t stabilize(int32_t proposed, int32_t current, const kube::AutoscalerSpec& spec,
                  const Settings& settings, const ScaleHistory& history, Time now);

enum class Limit : uint8_t { None, ScaleUpRate, ScaleDownRate, MaxReplicas, MinReplicas };

struct Limited {
  int32_t replicas = 0;
  Limit by = Limit::None;
};

Limited limit(int32_t wanted, int32_t current, const kube::AutoscalerSpec& spec, const ScaleHistory& history,
              Time now);

}  // namespace headroom::hpa
