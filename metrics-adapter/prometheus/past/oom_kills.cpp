#include "metrics-adapter/prometheus/past/oom_kills.h"

#include <algorithm>
#include <span>

#include "metrics-adapter/prometheus/promql.h"

namespace headroom::metrics {
namespace {

using Record = KillFinder::Record;
using Records = std::array<Series, KillFinder::kRecords>;

constexpr std::string_view kKilled = R"(,reason=~"OOMKilled|oomkilled")";

// For containers and native sidecars. Managed stores refuse a regular expression on a metric's name.
std::string state(std::string_view metric, const std::string& matchers, std::string_view more = "",
                  std::string_view wrapped = "{}") {
  const auto one = [&](std::string_view init) {
    return fmt::format(fmt::runtime(wrapped),
                       fmt::format("kube_pod_{}container_{}{{{}{}}}", init, metric, matchers, more));
  };
  return fmt::format("({} or {})", one(""), one("init_"));
}

// Those after `from`, up to `to`.
std::span<const Point> between(const Series& series, Time from, Time to) {
  return {std::ranges::upper_bound(series, from, {}, &Point::time),
          std::ranges::upper_bound(series, std::max(from, to), {}, &Point::time)};
}

const Point* at(const Series& series, Time time) {
  const std::span<const Point> found = between(series, time - 1us, time);
  return found.empty() ? nullptr : &found.front();
}

const Point* before(const Series& series, Time time) {
  const std::span<const Point> found = between(series, time - KillFinder::kLookBack, time - 1us);
  return found.empty() ? nullptr : &found.back();
}

// With no timestamp to go by, a kill that was the last state all along may be of any age.
bool follows_a_kill(const Records& records, Time time) {
  const Point* restarts = at(records[Record::Restarts], time);
  const Point* earlier = before(records[Record::Restarts], time);
  if (restarts == nullptr || earlier == nullptr) return false;
  return restarts->value > earlier->value || at(records[Record::LastWasKill], earlier->time) == nullptr;
}

std::set<Time> kill_times(const Records& records, Time from) {
  const auto fresh = [&](Record record) { return between(records[record], from, Time::max()); };
  std::set<Time> times;
  for (const Point& point : fresh(Record::LastWasKill)) {
    const Point* ended = at(records[Record::LastEnded], point.time);
    if (ended != nullptr && ended->value > 0 && ended->value < 1e11) {
      times.insert(std::min(Time(from_seconds(ended->value)), point.time));
    } else if (follows_a_kill(records, point.time)) {
      times.insert(point.time);
    }
  }
  for (const Point& point : fresh(Record::IsKilled)) {
    const bool was_seen = before(records[Record::Restarts], point.time) != nullptr ||
                          !between(records[Record::Memory], point.time - 15min, point.time).empty();
    if (was_seen && before(records[Record::IsKilled], point.time) == nullptr) times.insert(point.time);
  }
  for (const Point& point : fresh(Record::KernelKills)) {
    const Point* earlier = before(records[Record::KernelKills], point.time);
    if (earlier != nullptr && point.value > earlier->value) times.insert(point.time);
  }
  return times;
}

// The lowest of late, since the answer to a kill may have been to raise it in place.
double size_at(const Records& records, Time time) {
  const std::span<const Point> recent = between(records[Record::Size], time - 3min, time);
  if (!recent.empty()) return std::ranges::min(recent, {}, &Point::value).value;
  const std::span<const Point> later = between(records[Record::Size], time, Time::max());
  return later.empty() ? 0 : later.front().value;
}

// A kubelet may report a limit that was raised between two crashes and still enforce the old one. So the
// next kill of the same pod is at a larger limit only as far as its use shows.
double size_in_force(const Records& records, const PastKill& last, Time time) {
  const double size = size_at(records, time);
  const std::span<const Point> restarts = between(records[Record::Restarts], last.time, time);
  const bool is_same_pod = std::ranges::is_sorted(restarts, {}, &Point::value);
  if (size <= last.bytes || last.bytes == 0 || time - last.time > KillFinder::kLookBack || !is_same_pod)
    return size;
  double peak = 0;
  for (const Point& point : between(records[Record::Memory], last.time, time + KillFinder::kStep))
    peak = std::max(peak, point.value);
  if (peak <= last.bytes) return last.bytes;
  double least = size;
  for (const Point& point : between(records[Record::Size], time - KillFinder::kLookBack, time)) {
    if (point.value >= peak) least = std::min(least, point.value);
  }
  return least;
}

}  // namespace

std::string KillFinder::suspects_query(const std::string& matchers, const std::string& span) {
  const std::string ever = "max_over_time({}[" + span + "]) > 0";
  return fmt::format("count by (pod) ({} or {} or max_over_time(container_oom_events_total{{{}}}[{}]) > 0)",
                     state("status_last_terminated_reason", matchers, kKilled, ever),
                     state("status_terminated_reason", matchers, kKilled, ever), matchers, span);
}

std::string KillFinder::query_for(Record record, const std::string& matchers) {
  constexpr std::string_view kBy = "max by (pod, container) ";
  constexpr std::string_view kMemory = R"(,resource="memory")";
  const auto highest = [&](const std::string& series) { return fmt::format("{}({})", kBy, series); };
  switch (record) {
    case LastWasKill:
      // In a store that marks no series as stale, an earlier reason lingers beside the present one.
      return fmt::format("{} unless {}",
                         highest(state("status_last_terminated_reason", matchers, kKilled, "{} > 0")),
                         highest(state("status_last_terminated_reason", matchers,
                                       R"(,reason!~"OOMKilled|oomkilled")", "{} > 0")));
    case IsKilled:
      return highest(state("status_terminated_reason", matchers, kKilled, "max_over_time({}[1m]) > 0"));
    case LastEnded:
      return highest(state("status_last_terminated_timestamp", matchers));
    case Restarts:
      return highest(state("status_restarts_total", matchers));
    case KernelKills:
      return highest(fmt::format("container_oom_events_total{{{}}}", matchers));
    case Size:
      return fmt::format("{} or {} or {}", highest(state("resource_limits", matchers, kMemory)),
                         highest(fmt::format("container_spec_memory_limit_bytes{{{}}} > 0", matchers)),
                         highest(state("resource_requests", matchers, kMemory)));
    case Memory:
      break;
  }
  return highest(fmt::format("max_over_time({}{{{}}}[1m])", promql::kContainerMemory, matchers));
}

void KillFinder::add(const KillFinder::Records& records, Time part_begins) {
  for (const auto& [instance, its] : records) {
    PastKill& last = last_[instance];
    for (const Time time : kill_times(its, part_begins)) {
      if (time < oldest_ || time <= last.time) continue;
      last = {instance, time, size_in_force(its, last, time)};
      kills_.push_back(last);
    }
  }
}

}  // namespace headroom::metrics
