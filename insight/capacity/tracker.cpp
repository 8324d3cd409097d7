#include "insight/capacity/tracker.h"

#include <algorithm>
#include <cmath>

#include "insight/capacity/history.h"
#include "insight/usage_summary.h"

namespace headroom::insight {
namespace {

// The controllers get the loop between the fits of two places.
constexpr Duration kPauseBetweenNodeGroups = 200ms;

bool has_same_room(const std::pair<NodeGroup, Resources>& now,
                   const std::pair<NodeGroup, Resources>& before) {
  constexpr double kNotable = 0.02;
  return now.first == before.first && std::ranges::all_of(kResources, [&](Resource resource) {
           return std::abs(now.second[resource] - before.second[resource]) <=
                  kNotable * before.second[resource];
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
  std::vector<std::pair<NodeGroup, Resources>> node_groups;
  for (const auto& [node_group, capacity] : node_groups_of(usage_summary)) {
    if (recorder().has(node_group)) node_groups.emplace_back(node_group, capacity.allocatable);
  }
  if (world_.loop.uptime() >= next_outlook_ ||
      (!next_node_group_ && !std::ranges::equal(node_groups, node_groups_, has_same_room))) {
    node_groups_ = std::move(node_groups);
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

void CapacityTracker::refresh_outlook(std::vector<NodeGroupOutlook> fresh) {
  next_node_group_.reset();
  if (fresh.size() < node_groups_.size()) {
    const auto& [node_group, allocatable] = node_groups_[fresh.size()];
    fresh.push_back(
        forecast_capacity(node_group, recorder().history_of(node_group), allocatable, {world_.loop.now()}));
  }
  if (fresh.size() >= node_groups_.size()) {
    outlook_ = std::move(fresh);
  } else {
    next_node_group_ = world_.loop.after(kPauseBetweenNodeGroups,
                                         [this, done = std::move(fresh)] { refresh_outlook(done); });
  }
}

}  // namespace headroom::insight
