#include "history/workload_series.h"

#include <algorithm>
#include <cmath>

#include "base/check.h"
#include "forecast/numbers.h"
#include "forecast/same_time.h"

namespace headroom::history {
namespace {

using Curve = WorkloadSeries::Curve;
using forecast::kUnknown;

constexpr Tier::Layout kDayLayout{.step = 15min, .rows = 97, .means = 4, .maxima = 2};
constexpr Tier::Layout kTypicalLayout{.step = 30min, .rows = (7 * 48) + 1, .means = 2};

// From the step before this one, a week ago.
constexpr Tier::Layout kPeakLayout{.step = forecast::Rises::kStep, .rows = (7 * 96) + 2, .maxima = 2};

// Added before a logarithm is taken, so that an idle pod's jitter counts for little.
constexpr Resources kSlightUse{0.05, 64 << 20};

struct Cell {
  size_t tier;
  size_t column;
};

Cell cell_of(Curve curve) {
  const auto index = static_cast<size_t>(curve);
  if (curve < Curve::TypicalCpu) return {0, index};
  return {curve < Curve::PeakCpu ? 1U : 2U, index % 2};
}

// The tier of typical usage holds logarithms, and all others amounts.
float amount_of(Curve curve, float held) {
  if (cell_of(curve).tier != 1) return held;
  return std::expm1(held) *
         static_cast<float>(curve == Curve::TypicalCpu ? kSlightUse.cpu : kSlightUse.memory);
}

template <class... Numbers>
std::array<float, sizeof...(Numbers)> row_of(Numbers... numbers) {
  return {static_cast<float>(numbers)...};
}

}  // namespace

WorkloadSeries::WorkloadSeries(Duration finest_step)
    : recent_({finest_step, 61, kDayLayout.means, kDayLayout.maxima}),
      tiers_{Tier(kDayLayout), Tier(kTypicalLayout), Tier(kPeakLayout)} {}

// One bad sample would flatten the rest of a chart for a day, and mark the usual day for a week.
bool WorkloadSeries::holds_back(Time now, Resources used) {
  constexpr double kFarAbove = 10;
  constexpr Resources kNeverASpike{1, 1 << 30};
  constexpr double kKept = 0.9999;  // Of the highest, at each sample. It halves in about 2.5 days.
  const auto was_far_above = [&](Resource resource) {
    return used[resource] > 0 &&
           highest_[resource] > kFarAbove * kFarAbove * std::max(used[resource], kNeverASpike[resource]);
  };
  // It began with a bad sample, which had nothing to be compared with.
  if (fills_ == 0 && std::ranges::any_of(kResources, was_far_above) && points(Curve::Pods).size() <= 2)
    *this = WorkloadSeries(recent_.layout().step);
  const bool far_above =
      highest_ != Resources() && std::ranges::any_of(kResources, [&](Resource resource) {
        return used[resource] > std::max(kFarAbove * highest_[resource], kNeverASpike[resource]);
      });
  if (far_above && spike_filter_.holds_back(now, 3min)) return true;
  for (const Resource resource : kResources)
    highest_[resource] = std::max(highest_[resource] * kKept, used[resource]);
  return false;
}

void WorkloadSeries::record(Time now, Sample sample) {
  constexpr Resources kNotKnown{kUnknown, kUnknown};
  if (sample.used && holds_back(now, *sample.used)) sample.used.reset();
  const Resources used = sample.used.value_or(kNotKnown);
  const Resources total = sample.whole ? used : kNotKnown;
  const Resources requested = sample.requested.value_or(kNotKnown);
  const auto row =
      row_of(total.cpu, requested.cpu, total.memory, requested.memory, sample.pods, sample.running);
  recent_.add(now, row);
  tiers_[0].add(now, row);

  // More replicas share the same CPU demand, but each brings its own memory.
  if (sample.measured > 0) {
    tiers_[1].add(now, row_of(std::log1p(total.cpu / kSlightUse.cpu),
                              std::log1p(total.memory / sample.measured / kSlightUse.memory)));
  }
  if (has_peaks() || sample.starts_peaks()) tiers_[2].add(now, row_of(used.cpu, used.memory));
}

void WorkloadSeries::fill(Curve curve, const Series& points, Time now) {
  const auto [tier, column] = cell_of(curve);
  if (tiers_[tier].fill(column, points, now) && tier > 0) ++fills_;
  if (points.empty() || (curve != Curve::CpuUsed && curve != Curve::MemoryUsed)) return;
  double& highest = highest_[curve == Curve::CpuUsed ? Resource::Cpu : Resource::Memory];
  highest = std::max(highest, std::ranges::max(points, {}, &Point::value).value);
}

void WorkloadSeries::fill_from(const WorkloadSeries& other, Time now) {
  for (const Curve curve : kCurves) fill(curve, other.points(curve), now);
  for (Tier& tier : tiers_) tier.pack();
  if (other.recent_.layout().step != recent_.layout().step) return;
  for (size_t i = 0; i < recent_.columns(); ++i) recent_.fill(i, other.recent_.points(i), now);
}

float WorkloadSeries::at(Curve curve, Time time) const {
  const auto [tier, column] = cell_of(curve);
  return amount_of(curve, tiers_[tier].at(column, time));
}

float WorkloadSeries::at_time_of_week(Curve curve, Time time) const {
  const auto [tier, column] = cell_of(curve);
  return amount_of(curve, tiers_[tier].at_time_of_week(column, time));
}

Series WorkloadSeries::points(Curve curve) const {
  const auto [tier, column] = cell_of(curve);
  return tiers_[tier].points(column);
}

size_t WorkloadSeries::most_points(Curve curve) const {
  return tiers_[cell_of(curve).tier].layout().rows;
}

Series WorkloadSeries::chart(Curve curve, Time from, Time now) const {
  const auto [tier, column] = cell_of(curve);
  CHECK(tier == 0);
  return tiers_[0].chart(recent_, column, from, now);
}

std::optional<Time> WorkloadSeries::lacks_since(Time now) const {
  const Time start = now - kSpan;
  const auto is_short = [&](Curve curve) {
    const auto [tier, column] = cell_of(curve);
    return tiers_[tier].points(column, start, start + 24h).empty();
  };
  const Series day = points(Curve::Pods);
  const auto gap = std::ranges::adjacent_find(day, [](Point a, Point b) { return b.time - a.time > 1h; });
  if (is_short(Curve::TypicalCpu) || (has_peaks() && is_short(Curve::PeakCpu))) return start;
  return gap == day.end() || gap->time > now ? std::nullopt : std::optional(std::max(gap->time, start));
}

}  // namespace headroom::history
