#include "history/workload_history.h"

#include <memory>
#include <utility>
#include <vector>

#include "base/async/slices.h"
#include "base/time/clock_jumps.h"
#include "history/legacy_colocation.h"
#include "kube/objects/requirements.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::history {
namespace {

constexpr Duration kIdleKeptFor = 72h;  // A weekend at zero replicas.
constexpr Duration kLongestWrongClock = 1h;

// So long may a new pod lack a sample without making its workload's total doubtful.
constexpr Duration kFirstSample = 5min;

WorkloadSeries::Sample sample_of(const std::vector<kube::PodPtr>& pods, const metrics::UsagePoller& poller,
                                 Time now) {
  WorkloadSeries::Sample sample;
  Resources used;
  Resources requested;
  Resources claim;  // Replicas share their shape, so it is seldom worked out again.
  std::pair<const kube::PodShape*, const kube::Allocation*> claimed_for;
  for (const kube::PodPtr& pod : pods) {
    if (pod->finished()) continue;
    ++sample.pods;
    if (pod->node_name.empty()) continue;
    if (const std::pair size(&*pod->shape, &*pod->allocation); std::exchange(claimed_for, size) != size) {
      const kube::ResourceList requests = kube::effective_requests(*pod->shape, *pod->allocation);
      claim = kube::resources_of(requests) + kube::lent_resources_of(requests);
    }
    requested += claim;
    sample.wants_peaks = sample.wants_peaks || pod->meta.controller->kind != "Job";
    if (const metrics::PolledUsage* usage = poller.of(*pod)) {
      used += usage->total();
      ++sample.measured;
      ++sample.running;
    } else if (pod->phase == kube::PodPhase::Running) {
      ++sample.running;
      if (!pod->meta.deleting && now - pod->started.value_or(pod->meta.created) > kFirstSample)
        sample.whole = false;
    }
  }
  if (sample.measured > 0 || sample.running == 0) sample.used = used;
  sample.requested = requested;
  return sample;
}

// Whether it is worth its room while it has no pods. Finished Jobs and bare pods would crowd out the rest.
bool is_likely_to_return(const kube::WorkloadId& id, const WorkloadSeries& series) {
  constexpr size_t kHalfHoursInDay = 48;
  return (series.has_peaks() && id.kind != "Pod") ||
         series.points(WorkloadSeries::Curve::TypicalCpu).size() >= kHalfHoursInDay;
}

}  // namespace

WorkloadHistory::WorkloadHistory(Loop& loop, const kube::Cluster& cluster, metrics::UsagePoller& poller,
                                 bool keeps_peaks)
    : loop_(loop), period_(poller.period()), keeps_peaks_(keeps_peaks) {
  poller.observe_slowly([this, &cluster, &poller](const Task& done) { record(cluster, poller, done); });
}

const WorkloadSeries* WorkloadHistory::find(const kube::WorkloadId& id) const {
  const auto found = entries_.find(id);
  return found == entries_.end() ? nullptr : &found->second.series;
}

Series WorkloadHistory::chart(const kube::WorkloadId& id, WorkloadSeries::Curve curve, Duration span) const {
  const WorkloadSeries* series = find(id);
  if (series == nullptr) return {};
  Series points = series->chart(curve, now() - span, now());
  const auto jump = std::chrono::round<std::chrono::seconds>(loop_.now() - now());
  for (Point& point : points) point.time += jump;
  return points;
}

WorkloadHistory::Entry* WorkloadHistory::find_or_add(const kube::WorkloadId& id, Duration idle) {
  if (const auto found = entries_.find(id); found != entries_.end()) return &found->second;
  if (entries_.size() == kMostWorkloads) return nullptr;
  return &entries_.emplace(id, Entry{new_series(), idle}).first->second;
}

WorkloadHistory::Entry* WorkloadHistory::fill(const kube::WorkloadId& id, const WorkloadSeries& past,
                                              Duration idle) {
  Entry* entry = find_or_add(id, idle);
  if (entry != nullptr) entry->series.fill_from(past, now());
  if (is_legacy_series(past)) legacy_.insert(id);
  return entry;
}

void WorkloadHistory::follow_clock() {
  const Duration uptime = loop_.uptime();
  const Time boot = loop_.now() - uptime;
  if (std::chrono::abs(boot - boot_) > kClockTolerance && uptime - clock_agreed_ < kLongestWrongClock) return;
  boot_ = boot;
  clock_agreed_ = uptime;
}

void WorkloadHistory::record(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                             const Task& done) {
  constexpr int kStepsAtOnce = 512;  // All that a small cluster takes.
  follow_clock();
  const Time time = now();
  const auto add = [this, &poller, time](const kube::WorkloadId& id, const std::vector<kube::PodPtr>& pods) {
    record_sample(id, sample_of(pods, poller, loop_.now()), time);
  };
  const auto finish = [this, &cluster, &poller, time, done] {
    record_idle(cluster, poller, time);
    done();
  };
  Walk walk = cluster.by_workload.walk(add);
  for (int i = 0; i < kStepsAtOnce; ++i) {
    if (!walk()) return finish();
  }
  recording_ = run_in_slices(loop_, std::move(walk), finish);
}

void WorkloadHistory::record_sample(const kube::WorkloadId& id, WorkloadSeries::Sample sample, Time time) {
  sample.wants_peaks = sample.wants_peaks && keeps_peaks_;
  // A pod that has no owner matters only to colocation.
  if (sample.pods == 0 || (id.kind == "Pod" && !sample.starts_peaks() && !entries_.contains(id))) return;
  if (Entry* entry = find_or_add(id, {})) {
    entry->has_pods = true;
    entry->series.record(time, sample);
  }
}

void WorkloadHistory::record_idle(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                                  Time time) {
  for (auto& [id, entry] : entries_)
    entry.idle = std::exchange(entry.has_pods, false) ? Duration() : entry.idle + period_;
  for (const kube::WorkloadId& id : std::exchange(legacy_, {})) move_legacy_peaks(id, *this, cluster, poller);
  const bool full = entries_.size() == kMostWorkloads;
  std::erase_if(entries_, [&](const auto& each) {
    const auto& [id, entry] = each;
    return entry.idle > kIdleKeptFor || (full && entry.idle > 0s && !is_likely_to_return(id, entry.series));
  });
  for (auto& [id, entry] : entries_) {
    if (entry.idle > 0s) entry.series.record(time, {.used = Resources(), .requested = Resources()});
  }
}

}  // namespace headroom::history
