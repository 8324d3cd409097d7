#include "history/workload_archive.h"

#include <algorithm>
#include <array>
#include <utility>

#include "history/legacy_colocation.h"
#include "history/workload_format.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::history {
namespace {

bool awaits_backfill(const std::pair<const kube::WorkloadId, WorkloadHistory::Entry>& workload) {
  const auto& [id, entry] = workload;
  return !entry.backfilled && entry.idle <= 0s && id.kind != "Job";
}

}  // namespace

WorkloadArchive::Part::Part(WorkloadArchive& archive, int number, bool is_legacy)
    : Persister(
          archive.group_, is_legacy ? archive.world_.legacy_colocation : archive.world_.storage,
          {archive.world_.ns, fmt::format("headroom-{}history-{}", is_legacy ? "colocation-" : "", number)}),
      history_(archive.world_.history),
      number_(number),
      is_legacy_(is_legacy) {}

bool WorkloadArchive::Part::is_newer(const Blob& stored) const {
  return has_newer_workloads(stored.bytes);
}

std::string WorkloadArchive::Part::merge(const Blob& stored) {
  auto workloads = (is_legacy_ ? decode_legacy_colocation : decode_workloads)(stored.bytes, history_.now());
  std::string damage = workloads ? "" : workloads.error().message;
  if (!workloads && is_legacy_) return damage;
  if (!workloads) workloads = salvage_workloads(stored.bytes, history_.now());
  for (const auto& [id, idle, series] : *workloads) {
    WorkloadHistory::Entry* entry = history_.fill(id, series, idle);
    if (entry != nullptr && !is_legacy_) entry->part = number_;
  }
  return damage;
}

// The last part may be there only to find out whether it is stored.
bool WorkloadArchive::Part::is_ready_for_final_save() const {
  const auto is_here = [this](const auto& workload) { return workload.second.part == number_; };
  return !is_legacy_ && (exists() || std::ranges::any_of(history_.entries(), is_here));
}

std::optional<Blob> WorkloadArchive::Part::snapshot(Time /*now*/) {
  std::string content;
  for (const auto& [id, entry] : history_.entries()) {
    if (entry.part == number_) content += encode_workload(id, entry.idle, entry.series);
  }
  if (content.empty() && !exists()) return std::nullopt;
  return Blob{.bytes = kWorkloadsEnvelope.seal(content)};
}

WorkloadArchive::WorkloadArchive(World world)
    : world_(std::move(world)),
      group_{.loop = world_.loop,
             .leading = world_.leading,
             .kind = "workload history",
             .period = kRoundsBetweenSaves * world_.poller.period(),
             .calls_at_once = 2,
             .missing_kind =
                 "the workloads' history is kept in memory only, since there is no namespace " + world_.ns} {
  constexpr int kLegacyParts = 32;
  for (int number = 0; number < kLegacyParts && world_.history.keeps_peaks(); ++number)
    legacy_parts_.emplace_back(*this, number, true);
  add_part();
  load_parts();
  world_.poller.observe([this] { sync(); });
}

void WorkloadArchive::add_part() {
  parts_.emplace_back(*this, static_cast<int>(parts_.size()), false);
}

// Nothing lists the parts, so it reads on until one is missing.
void WorkloadArchive::load_parts() {
  if (parts_.back().exists() && std::ssize(parts_) < kMostParts) add_part();
  parts_.back().load([this] { load_parts(); });
}

void WorkloadArchive::sync() {
  load_parts();
  for (Part& part : legacy_parts_) part.load();
  if (world_.leading() && std::ranges::all_of(parts_, &Part::loaded)) assign_parts();
  for (Part& part : parts_) part.sync();
  const auto was_tried = [](const Part& part) { return part.loaded() || !part.load_error().empty(); };
  if (world_.load_past && std::ranges::all_of(parts_, was_tried)) backfill_next();
}

// A workload stays in its part, and a new one goes to the first that has room. So a small cluster has one.
void WorkloadArchive::assign_parts() {
  std::array<int, kMostParts> sizes{};
  for (auto& [id, entry] : world_.history.entries()) {
    if (entry.part < 0) continue;
    if (sizes.at(entry.part) == kWorkloadsInPart) entry.part = -1;  // Two leaders have added to it.
    if (entry.part >= 0) ++sizes.at(entry.part);
  }
  int first_with_room = 0;
  for (auto& [id, entry] : world_.history.entries()) {
    if (entry.part >= 0) continue;
    while (sizes.at(first_with_room) == kWorkloadsInPart) ++first_with_room;
    ++sizes.at(entry.part = first_with_room);
    while (std::ssize(parts_) <= first_with_room) add_part();
  }
}

// One workload at a time, which leaves Prometheus free for the autoscalers.
void WorkloadArchive::backfill_next() {
  if (!backfill_.is_due(world_.loop)) return;
  constexpr int kCheckedInOneTurn = 500;
  auto& entries = world_.history.entries();
  int checked = 0;
  for (auto next = entries.upper_bound(last_asked_); next != entries.end(); ++next) {
    auto& [id, entry] = *next;
    if (!awaits_backfill(*next)) continue;
    const std::optional<Time> from = entry.series.lacks_since(world_.history.now());
    entry.backfilled = !from;
    if (!from && ++checked < kCheckedInOneTurn) continue;
    last_asked_ = id;
    if (!from) return world_.loop.post(lifetime_.guard([this] { backfill_next(); }));
    backfill_.start(world_.loop);
    return world_.load_past(id, *from, lifetime_.guard([this](const Result<WorkloadSeries>& past) {
      if (!past) return backfill_.fail(world_.loop, last_asked_.text(), past.error());
      if (WorkloadHistory::Entry* filled = world_.history.fill(last_asked_, *past)) filled->backfilled = true;
      backfill_.again_after(world_.loop, 0s);
      world_.loop.post(lifetime_.guard([this] { backfill_next(); }));
    }));
  }
  last_asked_ = {};
  // Only once, since each new workload is filled too. One whose query has failed still waits.
  if (has_logged_fill_ || entries.empty() || std::ranges::any_of(entries, awaits_backfill)) return;
  has_logged_fill_ = true;
  log::info("the workloads' history is filled from Prometheus");
}

}  // namespace headroom::history
