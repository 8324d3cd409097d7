#include "insight/capacity/tracker.h"

#include <algorithm>
#include <cmath>

#include "insight/capacity/history.h"
#include "insight/usage_summary.h"

namespace headroom::insight {
namespace {

bool has_same_room(const Resources& now, const Resources& before) {
  constexpr double kNotable = 0.02;
  return std::ranges::all_of(kResources, [&](Resource resource) {
    return std::abs(now[resource] - before[resource]) <= kNotable * before[resource];
  });
}

}  // namespace

CapacityTracker::CapacityTracker(World world)
    : world_(std::move(world)),
      group_{.loop = world_.loop,
             .leading = world_.leading,
             .kind = kube::kLoadHistories.kind,
             .period = world_.period,
             .missing_kind =
                 "the cluster's history is kept in memory only, since there is no kind LoadHistory; "
                 "run `kubectl apply -k manifests/crds`"},
      stored_(group_, world_.storage, {world_.ns, kClusterHistoryName}) {
  stored_.recorder = CapacityRecorder(2 * world_.period / history::kRoundsBetweenSaves);
}

bool CapacityTracker::Stored::is_newer(const kube::LoadHistory& stored) const {
  return history::is_from_newer_version(stored);
}

std::string CapacityTracker::Stored::merge(const kube::LoadHistory& stored) {
  recorder.fill_from(restore_history(stored));
  return stored.damage;
}

std::optional<kube::LoadHistory> CapacityTracker::Stored::snapshot(Time now) {
  return store_history(recorder.history(/*whole=*/true), now);
}

void CapacityTracker::record(const UsageSummary& usage_summary) {
  stored_.recorder.record(usage_summary);
  const Resources& allocatable = usage_summary.cluster.allocatable;
  if (world_.loop.uptime() >= next_outlook_ || !has_same_room(allocatable, allocatable_)) {
    allocatable_ = allocatable;
    next_outlook_ = world_.loop.uptime() + world_.period;
    refresh_outlook();
  }
  stored_.load([this] { refresh_outlook(); });
  if (stored_.save_is_due()) stored_.save();
  if (!world_.load_past || !backfill_.start(world_.loop)) return;
  world_.load_past(lifetime_.guard([this](const Result<ClusterHistory>& past) {
    if (!past) return backfill_.fail(world_.loop, "the cluster", past.error());
    stored_.recorder.fill_from(*past);
    refresh_outlook();
  }));
}

void CapacityTracker::refresh_outlook() {
  auto fit = [past = recorder().history_of(NodeGroup()), room = allocatable_, now = world_.loop.now()] {
    return forecast_capacity(NodeGroup(), past, room, {now});
  };
  forecasting_ = worker_.run(std::move(fit), [this](NodeGroupOutlook fresh) { outlook_ = std::move(fresh); });
}

}  // namespace headroom::insight
