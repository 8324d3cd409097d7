#include <algorithm>
#include <cmath>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "base/time/time.h"
#include "inputs/traces/samples.h"

namespace headroom::traces {
namespace {

// Fewer do not show what is ordinary.
constexpr size_t kFewestTimes = 20;

// In real traces, the highest value was at most 2.7 times the next.
constexpr double kMostRatio = 100;
constexpr double kMostRatioOverLimit = 3;

constexpr int kMostGapRatio = 10;
constexpr Duration kOrdinaryGap = 24h;

std::vector<Time> times_of(std::span<const NamedSamples> all) {
  std::vector<Time> times;
  for (const NamedSamples& one : all) {
    for (const TraceSample& sample : one.samples) times.push_back(sample.point.time);
  }
  std::ranges::sort(times);
  times.erase(std::ranges::unique(times).begin(), times.end());
  return times;
}

// Gives the start of a note. Every sample of a JSON reply has the line 1.
template <class Fits>
std::string drop(std::span<NamedSamples> all, Fits fits) {
  size_t line = 0;
  for (NamedSamples& one : all) {
    if (const auto found = std::ranges::find_if(one.samples, fits); found != one.samples.end())
      line = found->line;
    std::erase_if(one.samples, fits);
  }
  return line > 1 ? fmt::format("line {}: ", line) : "";
}

void drop_far_times(std::span<NamedSamples> all, const std::vector<Time>& times,
                    std::vector<std::string>& notes) {
  Duration longest{};
  for (size_t i = 2; i + 1 < times.size(); ++i)
    longest = std::max<Duration>(longest, times[i] - times[i - 1]);
  for (const size_t end : {size_t{0}, times.size() - 1}) {
    const Time time = times[end];
    const Duration gap = end == 0 ? times[1] - time : time - times[end - 1];
    if (gap <= kOrdinaryGap || gap / kMostGapRatio <= longest) continue;
    const std::string place = drop(all, [&](const TraceSample& sample) { return sample.point.time == time; });
    notes.push_back(fmt::format("{}the row at {} is left out, since it is {} from any other", place,
                                format_time(time), rough_duration(gap)));
  }
}

void drop_far_value(std::span<NamedSamples> all, double limit, std::vector<std::string>& notes) {
  Point top;
  double next = 0;
  for (const NamedSamples& one : all) {
    for (const TraceSample& sample : one.samples) {
      if (sample.point == top) continue;
      next = std::max(next, std::min(std::abs(sample.point.value), std::abs(top.value)));
      if (std::abs(sample.point.value) > std::abs(top.value)) top = sample.point;
    }
  }
  const bool is_alone_over_limit = next <= limit;
  const double most = std::max(limit, next * (is_alone_over_limit ? kMostRatioOverLimit : kMostRatio));
  // Beside nothing but zeros, any value would be far.
  if (next == 0 || std::abs(top.value) <= most) return;
  const std::string place = drop(all, [&](const TraceSample& sample) { return sample.point == top; });
  notes.push_back(fmt::format("{}the value {} at {} is left out, since {}no other is beyond {}", place,
                              human(top.value), format_time(top.time),
                              is_alone_over_limit ? "it is over the limit and " : "", human(next)));
}

}  // namespace

void drop_outliers(std::span<NamedSamples> all, std::vector<std::string>& notes, double limit) {
  const std::vector<Time> times = times_of(all);
  if (times.size() < kFewestTimes) return;
  drop_far_times(all, times, notes);
  drop_far_value(all, limit, notes);
}

}  // namespace headroom::traces
