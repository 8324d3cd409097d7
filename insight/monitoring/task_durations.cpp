#include "insight/monitoring/task_durations.h"

#include <algorithm>

#include "kube/objects/lending.h"

namespace headroom::insight {
namespace {

// Null for a pod that goes on, that was only deleted, as in a rollout, or that its kubelet turned away.
const char* outcome_of(const kube::Pod& before, const kube::Pod* after) {
  if (before.finished() || (after != nullptr && !after->finished())) return nullptr;
  const kube::Pod& last = after == nullptr ? before : *after;
  const kube::PodTrouble& trouble = last.trouble();
  const bool ran =
      before.phase != kube::PodPhase::Pending || (last.finished() && trouble.failure_reason.empty());
  if (!ran || !last.started) return nullptr;
  if (!trouble.disruption_reason.empty() || trouble.failure_reason == "Evicted") return "evicted";
  if (after == nullptr || last.meta.deleting) return nullptr;
  return last.phase == kube::PodPhase::Succeeded ? "succeeded" : "failed";
}

}  // namespace

void measure_task_durations(const Loop& loop, Telemetry& telemetry, kube::Store<kube::Pod>& pods,
                            std::function<bool()> counts) {
  const Telemetry::LabelledHistogram durations =
      telemetry.histogram("headroom_task_duration_seconds", "How long pods ran that came to an end.",
                          {1, 5, 15, 30, 60, 120, 300, 600, 1800, 3600, 7200, 21600, 86400, 604800});
  pods.observe([&loop, durations, is_counted = std::move(counts)](const kube::PodPtr& before,
                                                                  const kube::PodPtr& after) {
    const char* outcome = before ? outcome_of(*before, after.get()) : nullptr;
    if (outcome == nullptr || !is_counted()) return;
    const kube::Pod& pod = after ? *after : *before;
    durations({{"type", kube::is_offline(pod) ? "offline" : "online"}, {"outcome", outcome}},
              std::max(to_seconds(loop.now() - pod.started.value()), 0.0));
  });
}

}  // namespace headroom::insight
