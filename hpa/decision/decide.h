#pragma once

// hpa/decision/ computes the replica count, with no I/O: the stock controller's arithmetic, Headroom's
// guards, the stabilization windows and the scaling policies.

#include <optional>
#include <vector>

#include "hpa/decision/behavior.h"
#include "hpa/decision/guards.h"
#include "hpa/decision/prediction.h"

namespace headroom::hpa {

struct DecisionInput {
  Settings settings;
  Tuning tuning;
  ReplicaCounts replicas;
  // One for each metric if needs_metrics(), or none on the way to a pin.
  std::vector<Result<Reading>> readings;
  Prediction prediction;
  kube::PausePtr pause;  // Only if it is in force.
  // The ScaledToZero condition, if there is one: whether a count of zero is the autoscaler's own doing.
  std::optional<bool> scaled_to_zero;
};

// A replica count with all of its reasons. Conditions, events and logs only print this.
struct Decision {
  enum class Basis : uint8_t {
    Metrics,
    Fallback,       // Metrics are failing, and the fallback floor is above the present count.
    FailedMetrics,  // Holding still.
    ScaledToZero,   // By someone else, which turns the autoscaler off.
    AboveMax,
    BelowMin,
  };

  enum class Raise : uint8_t { None, Forecast, Schedule };

  Basis basis = Basis::Metrics;
  int32_t current = 0;
  std::vector<Result<Proposal>> metrics;
  std::optional<size_t> leading_metric;  // The one that proposes most.
  bool outage = false;                   // A metric that ought to work has failed.
  std::optional<int32_t> proposed;       // Unless it holds still or is out of range; the next two likewise.
  int32_t stabilized = 0;
  Limit limited_by = Limit::None;
  int32_t desired = 0;
  std::vector<GuardNote> guards;
  Prediction prediction;
  Raise raised_by = Raise::None;  // What lifted the proposal above that of the present readings.
  // With a pause, `desired` is the pinned or the present count, and all else is what would be without it.
  kube::PausePtr pause;
  int32_t desired_without_pause = 0;
};

// A paused autoscaler reads them outside its range too, so that its windows are true when it resumes.
bool needs_metrics(const kube::AutoscalerSpec& spec, int32_t current, bool paused = false);

Decision decide(const kube::AutoscalerSpec& spec, const DecisionInput& input, const ScaleHistory& history,
                Time now);

// Adds what the decision saw. A change of scale is added by whoever learns that it happened.
void remember(ScaleHistory& history, const kube::AutoscalerSpec& spec, const Settings& settings,
              const Decision& decision, Time now);

struct BetweenSyncs {
  const kube::AutoscalerSpec& spec;
  const Settings& settings;
  const Tuning& tuning;
  const Decision& last;
  int32_t replicas = 0;
  ScaleHistory history;
  Time next_sync;
};

// Plays the syncs to come, with every metric and forecast asking for what it last did, until one changes the
// count. It looks past every window and policy, and a day ahead if there is a schedule, but no further than
// 5,000 occurrences of its windows.
std::optional<ScaleChange> next_change(BetweenSyncs state);

}  // namespace headroom::hpa
