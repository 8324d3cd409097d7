#include "insight/anomalies/detector.h"

#include <algorithm>
#include <bit>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/text/wording.h"
#include "base/time/time.h"
#include "forecast/numbers.h"
#include "history/workload_history.h"
#include "kube/cluster.h"
#include "kube/cluster/owners.h"
#include "metrics-adapter/usage_poller.h"

namespace headroom::insight {
namespace {

using Curve = history::WorkloadSeries::Curve;
using Kind = Anomaly::Kind;

constexpr int kRoundsInStep = WorkloadDetector::kStep / metrics::UsagePoller::kPeriod;

// A workload that is scaled to zero over a weekend keeps what was learned.
constexpr Duration kForgottenAfter = 72h;

// So long may a new pod lack a sample without making its workload's total doubtful.
constexpr Duration kFirstSample = 5min;

// A pod that has just started is compiling or filling its caches.
constexpr Duration kWarmUp = 10min;

// With only two pods, neither can be called the odd one.
constexpr size_t kFewestSiblings = 3;

constexpr float kLeastTolerance = 0.5F;  // On the log scale: two thirds more, or two fifths less.
constexpr float kMedianDeviations = 4;
constexpr int kLastingSteps = 4;

// Less than either is no climb of a pod's memory.
constexpr float kLeastShare = 0.1F;
constexpr float kLeastBytes = 32 << 20;

// Of the whole climb: more in one span is a step, and less in the last two is a cache that has filled.
constexpr float kLargestRise = 0.5F;
constexpr float kLeastLateRise = 0.2F;
constexpr float kLargestDip = 0.05F;

// A packed amount is a float of 5 bits of exponent and 11 of fraction. It is off by at most 1 part in 4,096,
// from 4 KiB to 16 TiB, and anything less counts as 0.
constexpr uint32_t kDroppedBits = 12;
constexpr float kLeastPacked = 0x1p12F;
constexpr float kMostPacked = 0x1.ffep43F;

uint16_t pack_bytes(double bytes) {
  const auto kept = static_cast<float>(std::fmin(std::fmax(bytes, kLeastPacked), kMostPacked));
  const uint32_t above = std::bit_cast<uint32_t>(kept) - std::bit_cast<uint32_t>(kLeastPacked);
  return static_cast<uint16_t>((above + (1U << (kDroppedBits - 1))) >> kDroppedBits);
}

float unpack_bytes(uint16_t packed) {
  if (packed == 0) return 0;
  return std::bit_cast<float>((uint32_t{packed} << kDroppedBits) + std::bit_cast<uint32_t>(kLeastPacked));
}

struct Seen {
  std::vector<PodUsage> pods;
  bool whole = true;
};

bool is_service(const kube::PodPtr& pod) {
  const kube::Reference& owner = *pod->meta.controller;
  return pod->phase == kube::PodPhase::Running && !pod->meta.deleting && !owner.name.empty() &&
         owner.kind != "Job";
}

// The pods of a StatefulSet or DaemonSet have roles or nodes of their own, and rightly differ.
std::string_view revision_of(const kube::Pod& pod) {
  const kube::Reference& owner = *pod.meta.controller;
  return owner.kind == "ReplicaSet" || owner.kind == "ReplicationController" ? owner.name
                                                                             : std::string_view();
}

Seen seen_of(const std::vector<kube::PodPtr>& pods, const metrics::UsagePoller& poller, Time now) {
  Seen seen;
  for (const kube::PodPtr& pod : pods) {
    if (!is_service(pod)) continue;
    const Time started = pod->started.value_or(pod->meta.created);
    const metrics::PolledUsage* usage = poller.of(*pod);
    if (usage != nullptr)
      seen.pods.push_back({pod->meta.key.name, revision_of(*pod), started, usage->total()});
    seen.whole &= usage != nullptr || now - started <= kFirstSample;
  }
  return seen;
}

// What interchangeable pods use of one resource at one time.
class Siblings {
 public:
  Siblings(Resource resource, const std::vector<double>& amounts) : scale_(resource) {
    forecast::Values levels;
    for (const double amount : amounts) levels.push_back(scale_.level_of(amount));
    median_ = forecast::quantile_of(levels, 0.5);
    for (float& level : levels) level = std::abs(level - median_);
    tolerance_ = std::max(kLeastTolerance, kMedianDeviations * forecast::quantile_of(std::move(levels), 0.5));
  }

  double usual() const { return scale_.amount_at(median_); }

  // Past 1 is too far above the others, and past -1 too far below.
  float distance_of(double amount) const { return (scale_.level_of(amount) - median_) / tolerance_; }

 private:
  LogScale scale_;
  float median_ = 0;
  float tolerance_ = 0;
};

std::string usage_text(Resource resource, double amount) {
  return amount_text(resource, amount) + (resource == Resource::Cpu ? " CPU" : " of memory");
}

// The worst of several findings of one kind.
struct Worst {
  int count = 0;
  double badness = 0;
  Anomaly anomaly;

  // Counts a finding. If it is the worst so far, the caller sets `anomaly`.
  bool is_outdone_by(double other) {
    if (++count > 1 && other <= badness) return false;
    badness = other;
    return true;
  }

  void add_to(std::vector<Anomaly>& found) {
    if (count > 1) anomaly.message += fmt::format(" (the worst of {} such pods)", count);
    if (count > 0) found.push_back(std::move(anomaly));
  }
};

}  // namespace

void Growth::Floors::add(uint16_t packed, bool starts_span) {
  if (starts_span) {
    highest_past = std::max(highest_past, of_span.front());
    *std::shift_left(of_span.begin(), of_span.end(), 1) = 0;
  }
  uint16_t& floor = of_span.back();
  floor = floor == 0 ? packed : std::min(floor, packed);
}

std::optional<Growth::Climb> Growth::Floors::climb(Duration length) const {
  std::array<float, std::tuple_size_v<decltype(of_span)> - 1> ended{};
  std::ranges::transform(std::span(of_span).first(ended.size()), ended.begin(), unpack_bytes);
  const float whole = ended.back() - ended.front();
  if (ended.front() == 0 || whole < std::max(kLeastBytes, kLeastShare * ended.front())) return std::nullopt;
  // Memory that follows the day's load climbs for hours too, but only to where it has been before.
  if (ended.back() < unpack_bytes(highest_past) * (1 + kLeastShare)) return std::nullopt;
  const auto breaks_the_climb = [&](float before, float after) {
    return before - after > kLargestDip * whole || after - before > kLargestRise * whole;
  };
  const bool steady = std::ranges::adjacent_find(ended, breaks_the_climb) == ended.end();
  const bool goes_on = ended.back() - ended[ended.size() - 3] >= kLeastLateRise * whole &&
                       unpack_bytes(of_span.back()) >= ended.back();
  if (!steady || !goes_on) return std::nullopt;
  return Climb{ended.front(), ended.back(), length * (std::ssize(ended) - 1)};
}

void Growth::observe(Time now, double bytes) {
  const Duration before = 1h * std::exchange(hour_, static_cast<int32_t>(now.time_since_epoch() / 1h));
  // A longer gap, or a step back, may be a jump of the clock, and takes nothing away.
  for (size_t i = 0; i < kSpans.size(); ++i)
    floors_[i].add(pack_bytes(bytes), now.time_since_epoch() / kSpans[i] == (before / kSpans[i]) + 1);
}

std::optional<Growth::Climb> Growth::climb() const {
  for (size_t i = 0; i < kSpans.size(); ++i) {
    if (const std::optional<Climb> found = floors_[i].climb(kSpans[i])) return found;
  }
  return std::nullopt;
}

// Once it is odd it stays so until it is halfway back, so that it does not come and go at the edge.
void Deviation::observe(float distance) {
  const float edge = lasting() ? 0.5F : 1;
  int steps = 0;
  if (distance > edge) steps = std::clamp(steps_ + 1, 1, kLastingSteps);
  if (distance < -edge) steps = std::clamp(steps_ - 1, -kLastingSteps, -1);
  steps_ = static_cast<int8_t>(steps);
}

bool Deviation::lasting() const {
  return std::abs(steps_) == kLastingSteps;
}

void WorkloadDetector::observe(Time now, std::span<const PodUsage> pods, const Past& past) {
  members_ = members_for(pods);
  std::vector<Anomaly> found;
  if (past.series != nullptr && !pods.empty()) judge_totals(past, pods, found);
  judge_siblings(now, pods, found);
  judge_growth(now, pods, found);
  for (Anomaly& anomaly : found) {
    const auto earlier = std::ranges::find_if(present_, [&](const Anomaly& other) {
      return other.kind == anomaly.kind && other.resource == anomaly.resource;
    });
    anomaly.since = earlier == present_.end() ? now : std::min(now, earlier->since);
  }
  present_ = std::move(found);
}

// A StatefulSet's new pod has the old one's name, so its start is part of who it is.
std::vector<WorkloadDetector::Member> WorkloadDetector::members_for(std::span<const PodUsage> pods) const {
  std::unordered_map<size_t, const Member*> known;
  for (const Member& member : members_) known[member.identity] = &member;
  std::vector<Member> members;
  members.reserve(pods.size());
  for (const PodUsage& pod : pods) {
    const size_t identity = std::hash<std::string_view>()(pod.name) + pod.started.time_since_epoch().count();
    const auto found = known.find(identity);
    members.push_back(found == known.end() ? Member{identity} : *found->second);
  }
  return members;
}

// More replicas share the same CPU demand, but each brings its own memory.
void WorkloadDetector::judge_totals(const Past& past, std::span<const PodUsage> pods,
                                    std::vector<Anomaly>& found) {
  Resources used;
  for (const PodUsage& pod : pods) used += pod.used;
  used.memory /= static_cast<double>(pods.size());
  const bool has_new_past = std::exchange(fills_, past.series->fills()) != past.series->fills();
  for (const Resource resource : kResources) {
    const double amount = used[resource];
    const LogScale scale(resource);
    const Curve curve = resource == Resource::Cpu ? Curve::TypicalCpu : Curve::TypicalMemoryPerPod;
    const forecast::Lookup levels = [&](Time time) { return scale.level_of(past.series->at(curve, time)); };
    if (has_new_past) bands_[resource].note_new_past();
    const auto band = bands_[resource].observe(levels, past.now, scale.level_of(amount));
    if (!band) continue;
    found.push_back(
        {.kind = Kind::OutsideBand,
         .resource = resource,
         .message = fmt::format("its pods use {} {}, where {} to {} is expected at this hour",
                                usage_text(resource, amount), resource == Resource::Cpu ? "in all" : "each",
                                amount_text(resource, scale.amount_at(band->lower)),
                                amount_text(resource, scale.amount_at(band->upper)))});
  }
}

void WorkloadDetector::judge_siblings(Time now, std::span<const PodUsage> pods, std::vector<Anomaly>& found) {
  std::map<std::string_view, std::vector<size_t>> revisions;
  for (size_t i = 0; i < pods.size(); ++i) {
    if (!pods[i].revision.empty() && now - pods[i].started >= kWarmUp)
      revisions[pods[i].revision].push_back(i);
  }
  std::erase_if(revisions, [](const auto& entry) { return entry.second.size() < kFewestSiblings; });
  for (const Resource resource : kResources) {
    Worst worst;
    for (const auto& [revision, indices] : revisions) {
      std::vector<double> amounts;
      for (const size_t i : indices) amounts.push_back(pods[i].used[resource]);
      const Siblings siblings(resource, amounts);
      for (const size_t i : indices) {
        const double amount = pods[i].used[resource];
        const float distance = siblings.distance_of(amount);
        Deviation& deviation = members_[i].deviation[resource];
        deviation.observe(distance);
        if (!deviation.lasting() || !worst.is_outdone_by(std::abs(distance))) continue;
        worst.anomaly = {.kind = Kind::UnlikeSiblings,
                         .resource = resource,
                         .pod = std::string(pods[i].name),
                         .message = fmt::format("pod {} uses {}, where its {} siblings use about {}",
                                                pods[i].name, usage_text(resource, amount),
                                                amounts.size() - 1, amount_text(resource, siblings.usual()))};
      }
    }
    worst.add_to(found);
  }
}

void WorkloadDetector::judge_growth(Time now, std::span<const PodUsage> pods, std::vector<Anomaly>& found) {
  Worst worst;
  for (size_t i = 0; i < pods.size(); ++i) {
    if (now - pods[i].started < kWarmUp) continue;
    members_[i].growth.observe(now, pods[i].used.memory);
    const std::optional<Growth::Climb> climb = members_[i].growth.climb();
    if (!climb || !worst.is_outdone_by((climb->to - climb->from) / to_seconds(climb->over))) continue;
    worst.anomaly = {
        .kind = Kind::GrowingMemory,
        .resource = Resource::Memory,
        .pod = std::string(pods[i].name),
        .message = fmt::format("the memory of pod {} has only grown for {}, from {} to {}", pods[i].name,
                               rough_duration(climb->over), bytes_text(climb->from), bytes_text(climb->to))};
  }
  worst.add_to(found);
}

Walk AnomalyDetector::walk(const kube::Cluster& cluster, const metrics::UsagePoller& poller,
                           const history::WorkloadHistory& history, Time now) {
  if (rounds_++ % kRoundsInStep != 0) return in_sequence({});
  const auto anomalies = std::make_shared<std::vector<Anomaly>>();
  const auto examine = [this, &cluster, &poller, &history, now, anomalies](
                           const kube::WorkloadId& id, const std::vector<kube::PodPtr>& pods) {
    if (std::ranges::none_of(pods, is_service)) return;
    Watched& watched = workloads_[id];
    watched.last_round = rounds_;
    const Seen seen = seen_of(pods, poller, now);
    if (seen.pods.empty()) return;
    watched.detector.observe(now, seen.pods, {seen.whole ? history.find(id) : nullptr, history.now()});
    for (const Anomaly& found : watched.detector.present()) {
      Anomaly& anomaly = anomalies->emplace_back(found);
      anomaly.ns = id.ns;
      anomaly.workload = kube::top_owner_of(cluster, *pods.front());
    }
  };
  const auto publish = [this, &poller, anomalies] {
    present_ = std::move(*anomalies);
    forget_absent(poller.period());
  };
  return in_sequence({cluster.by_workload.walk(examine), single_step(publish)});
}

void AnomalyDetector::forget_absent(Duration period) {
  std::vector<decltype(workloads_)::iterator> absent;
  for (auto next = workloads_.begin(); next != workloads_.end();) {
    const auto entry = next++;
    const int64_t missed = rounds_ - entry->second.last_round;
    if (missed * period > kForgottenAfter) {
      workloads_.erase(entry);
    } else if (missed > 0) {
      absent.push_back(entry);
    }
  }
  if (absent.size() <= kMostAbsent) return;
  std::ranges::stable_sort(absent, std::greater(),
                           [](const auto& entry) { return entry->second.last_round; });
  for (const auto& entry : std::span(absent).subspan(kMostAbsent)) workloads_.erase(entry);
}

}  // namespace headroom::insight
