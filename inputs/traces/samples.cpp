#include "inputs/traces/samples.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <set>
#include <span>
#include <utility>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "base/time/time.h"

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

using Repeats = SeriesOptions::Repeats;

// A series whose samples are further apart than this, and than the others', is one that keeps stopping.
constexpr Duration kLongestOwnStep = 15min;

// The time of a sample, and whose it is.
using Event = std::pair<Time, size_t>;

std::vector<Event> events_of(const std::vector<NamedSamples>& all) {
  std::vector<Event> events;
  for (size_t i = 0; i < all.size(); ++i) {
    for (const TraceSample& sample : all[i].samples) events.emplace_back(sample.point.time, i);
  }
  std::ranges::sort(events);
  events.erase(std::ranges::unique(events).begin(), events.end());
  return events;
}

Duration quantile_of(std::vector<Duration> spacings, double share) {
  if (spacings.empty()) return 1s;
  const auto at =
      spacings.begin() + std::llround(std::floor(share * static_cast<double>(spacings.size() - 1)));
  std::ranges::nth_element(spacings, at);
  return *at;
}

// When each series is sampled.
struct Pace {
  explicit Pace(const std::vector<NamedSamples>& all) : events(events_of(all)) {
    std::vector<std::vector<Duration>> spacings(all.size());  // From one sample to the next, for each series.
    std::vector<Time> latest(all.size(), Time::min());
    for (const auto& [time, series] : events) {
      if (latest[series] != Time::min()) spacings[series].push_back(time - latest[series]);
      latest[series] = time;
    }
    std::vector<Duration> pooled;
    for (const auto& own : spacings) pooled.insert(pooled.end(), own.begin(), own.end());
    step = quantile_of(pooled, 0.5);
    short_step = quantile_of(pooled, 0.25);
    for (const auto& own : spacings) {
      const Duration its = own.size() < 4 ? step : quantile_of(own, 0.5);
      steps.push_back(its > std::max(step, kLongestOwnStep) ? step : its);
    }
  }

  // Of two series that run together, some samples are at most half a step apart. Rows that only differ in a
  // label, such as the day of the week, are a whole step apart.
  bool overlaps() const {
    return std::ranges::adjacent_find(events, [&](const Event& a, const Event& b) {
             return a.second != b.second && b.first - a.first < short_step * 3 / 5;
           }) != events.end();
  }

  std::vector<Event> events;
  Duration step{};
  Duration short_step{};
  std::vector<Duration> steps;
};

// A legend may give every pod the same name. Each pod's rows then start again in time.
std::vector<NamedSamples> split_at_restarts(const std::vector<NamedSamples>& all) {
  constexpr size_t kFewestRows = 5;
  std::vector<NamedSamples> runs;
  for (const NamedSamples& one : all) {
    std::vector<size_t> rises;
    std::vector<size_t> falls;
    for (size_t i = 1; i < one.samples.size(); ++i) {
      const auto order = one.samples[i].point.time <=> one.samples[i - 1].point.time;
      if (std::is_neq(order)) (std::is_gt(order) ? rises : falls).push_back(i);
    }
    std::vector<size_t> ends = rises.size() < falls.size() ? rises : falls;
    if ((ends.size() + 1) * kFewestRows > one.samples.size()) ends.clear();
    ends.push_back(one.samples.size());
    auto from = one.samples.begin();
    for (const size_t end : ends) {
      const auto to = one.samples.begin() + static_cast<ptrdiff_t>(end);
      runs.push_back({one.source, std::vector<TraceSample>(from, to)});
      from = to;
    }
  }
  return runs;
}

// One time for each round of samples. It leaves out the first and the last moments of a file, at which some
// of the series have not had their turn.
std::vector<Time> rounds_of(const std::vector<Series>& all, const Pace& pace) {
  const Time start = pace.events.front().first;
  const Time end = pace.events.back().first;
  Time from = start;
  Time to = end;
  for (size_t i = 0; i < all.size(); ++i) {
    if (all[i].front().time - start < pace.steps[i]) from = std::max(from, all[i].front().time);
    if (end - all[i].back().time < pace.steps[i]) to = std::min(to, all[i].back().time);
  }
  std::vector<Time> rounds;
  std::set<size_t> sampled;
  for (size_t i = 0; i < pace.events.size(); ++i) {
    const auto [time, series] = pace.events[i];
    if (time < from || time > std::max(from, to)) continue;
    // A round starts at the sample that is nearest to one step after the last round.
    const Time next = pace.events[std::min(i + 1, pace.events.size() - 1)].first;
    const auto is_due = [&, now = time](Time last) {
      return now - last > pace.step / 2 && (now - last) + (next - last) >= 2 * pace.step;
    };
    if (rounds.empty() || sampled.contains(series) || is_due(rounds.back())) {
      rounds.push_back(time);
      sampled.clear();
    }
    sampled.insert(series);
  }
  rounds.erase(std::ranges::unique(rounds).begin(), rounds.end());
  return rounds;
}

struct Total {
  double sum = 0;
  int count = 0;
};

// A series is joined by a straight line over one missed sample. Otherwise it lasts half a step past a sample.
void add_to(std::vector<Total>& totals, const std::vector<Time>& rounds, const Series& series,
            Duration step) {
  const auto joins_next = [&](size_t i) {
    return i + 1 < series.size() && series[i + 1].time - series[i].time <= step * 5 / 2;
  };
  const Duration half = std::max(step / 2, Duration(1));
  for (size_t i = 0; i < series.size(); ++i) {
    const auto [time, value] = series[i];
    const Time from = i > 0 && joins_next(i - 1) ? time : time - half;
    const Point to = joins_next(i) ? series[i + 1] : Point{time + half, value};
    for (auto at = std::ranges::lower_bound(rounds, from); at != rounds.end() && *at < to.time; ++at) {
      Total& total = totals[at - rounds.begin()];
      total.sum +=
          std::lerp(value, to.value, std::max(0.0, to_seconds(*at - time) / to_seconds(to.time - time)));
      ++total.count;
    }
  }
}

double one_value(std::span<const TraceSample> at_one_time, Repeats repeats) {
  const TraceSample& first = at_one_time.front();
  double sum = 0;
  for (const TraceSample& sample : at_one_time) {
    if (repeats == Repeats::Refuse && sample.point.value != first.point.value) {
      reject(
          "line {}: {} has the value {} here and {} on line {}; merge them with --repeats=last, mean or sum, "
          "or give --time-zone if the clocks went back",
          sample.line, format_time(first.point.time), sample.point.value, first.point.value, first.line);
    }
    sum += sample.point.value;
  }
  if (repeats == Repeats::Sum) return sum;
  if (repeats == Repeats::Mean) return sum / static_cast<double>(at_one_time.size());
  return at_one_time.back().point.value;
}

// Sorts them, and leaves one for each time.
Series to_series(std::vector<TraceSample> samples, Repeats repeats) {
  if (samples.empty()) reject("it has times, but every value is missing");
  const auto time_of = [](const TraceSample& sample) { return sample.point.time; };
  if (!std::ranges::is_sorted(samples, {}, time_of)) std::ranges::stable_sort(samples, {}, time_of);

  Series series;
  series.reserve(samples.size());
  for (auto first = samples.begin(); first != samples.end();) {
    const Time time = first->point.time;
    const auto end =
        std::find_if(first, samples.end(), [&](const TraceSample& s) { return s.point.time != time; });
    series.push_back({time, one_value({first, end}, repeats)});
    first = end;
  }
  return series;
}

Series add_up(std::vector<NamedSamples> all, const Pace& pace, Repeats repeats) {
  std::vector<Series> parts;
  for (NamedSamples& one : all) parts.push_back(to_series(std::move(one.samples), repeats));
  const std::vector<Time> rounds = rounds_of(parts, pace);
  std::vector<Total> totals(rounds.size());
  for (size_t i = 0; i < parts.size(); ++i) add_to(totals, rounds, parts[i], pace.steps[i]);
  Series series;
  for (size_t i = 0; i < rounds.size(); ++i)
    series.push_back({rounds[i], totals[i].sum / (repeats == Repeats::Mean ? totals[i].count : 1)});
  return series;
}

Series concatenate(const std::vector<NamedSamples>& all, Repeats repeats, std::vector<std::string>& notes) {
  std::vector<TraceSample> samples;
  for (const NamedSamples& one : all) samples.insert(samples.end(), one.samples.begin(), one.samples.end());
  if (all.size() > 1) std::ranges::stable_sort(samples, {}, &TraceSample::line);
  const size_t count = samples.size();
  Series series = to_series(std::move(samples), repeats);
  if (merges_series(repeats) && series.size() == count)
    notes.emplace_back(
        "--repeats merged nothing, since no rows share a time; if they are of several pods, name those in a "
        "column called pod");
  return series;
}

}  // namespace

void drop_outliers(std::span<NamedSamples> all, std::vector<std::string>& notes, double limit) {
  const std::vector<Time> times = times_of(all);
  if (times.size() < kFewestTimes) return;
  drop_far_times(all, times, notes);
  drop_far_value(all, limit, notes);
}

Series merge(std::vector<NamedSamples> all, Repeats repeats, std::vector<std::string>& notes) {
  std::erase_if(all, [](const NamedSamples& one) { return one.samples.empty(); });
  std::vector<SeriesCandidate> sources;
  std::ranges::transform(all, std::back_inserter(sources), &NamedSamples::source);
  if (repeats == Repeats::Sum) all = split_at_restarts(all);
  if (all.size() < 2) return concatenate(all, repeats, notes);
  const Pace pace(all);
  if (!pace.overlaps()) return concatenate(all, repeats, notes);
  if (!merges_series(repeats))
    reject("its rows hold several series; add them up with --repeats=sum, or choose one with --column: {}",
           list_of(sources));
  check_alike(sources);
  notes.push_back(fmt::format("{} {} series: {}", repeats == Repeats::Sum ? "added up" : "took the mean of",
                              all.size(), list_of(sources)));
  return add_up(std::move(all), pace, repeats);
}

}  // namespace headroom::traces
