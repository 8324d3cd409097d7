#include "metrics-adapter/prometheus/past/resampler.h"

#include <algorithm>

#include "metrics-adapter/prometheus/past/queries.h"

namespace headroom::metrics {
namespace {

// Over less time than this, a rate is mostly the error of its timestamps.
constexpr Duration kShortestInterval = 5s;

// Limits on a start that is not recorded, and has to be told from the counter's first value.
constexpr Duration kDiscovery = 20s;  // Until cAdvisor reports a new container.
constexpr double kMostCoresAtStart = 16;
constexpr size_t kIntervalsCompared = 4;

// How far a level is carried from a sample to a recorded start or end. It is a little over a slow scrape.
constexpr Duration kLongestReach = 80s;

double rate_between(const Point& a, const Point& b) {
  return (b.value - a.value) / to_seconds(b.time - a.time);
}

bool continues(const Point& a, const Point& b) {
  return b.value >= a.value && b.time - a.time <= kLongestGap;
}

// A wrong sample looks like a restart beside a rate far above that of its neighbours.
bool is_glitch(const Point& before, const Point& middle, const Point& after) {
  if (after.value < before.value || (middle.value >= before.value && middle.value <= after.value))
    return false;
  const double implied = middle.value > after.value
                             ? std::max(rate_between(before, middle), rate_between({middle.time, 0}, after))
                             : std::max(rate_between({before.time, 0}, middle), rate_between(middle, after));
  return implied > kMostCoresAtStart + (2 * rate_between(before, after));
}

// One sample that is far above the other says nothing of the time between them.
double level_between(const Point& a, const Point& b) {
  const auto [low, high] = std::minmax(a.value, b.value);
  return high > 4 * low ? low : (low + high) / 2;
}

// The last sample at or before `time`, or null.
const Point* sample_by(const Series& series, Time time) {
  const auto after = std::ranges::upper_bound(series, time, {}, &Point::time);
  return after == series.begin() ? nullptr : &*std::prev(after);
}

}  // namespace

Instance Instance::of(const kube::Labels& labels) {
  const kube::Labels lower = folded(labels);
  return {label_of(lower, "pod"), label_of(lower, "container")};
}

void Resampler::add(const LabelledSeries& samples) {
  const auto is_amount = [](const Point& point) { return point.value >= 0; };
  const auto first = std::ranges::find_if(samples.points, is_amount);
  if (first == samples.points.end()) return;
  first_sample_ = std::min(first_sample_, first->time);
  auto& tracks = containers_[Instance::of(samples.labels)].tracks;
  Series& kept = tracks.try_emplace(samples.labels, Track{first->time, {*first}}).first->second.recent;
  for (const Point& point : samples.points) {
    if (!is_amount(point) || point.time <= kept.back().time) continue;
    if (kind_ == Kind::Counter) {
      if (point.time - kept.back().time < kShortestInterval) continue;
      if (kept.size() > 1 && is_glitch(kept[kept.size() - 2], kept.back(), point)) kept.pop_back();
    }
    kept.push_back(point);
  }
  if (kept.size() > 1 && kept.back().time - kept[kept.size() - 2].time <= kLongestGap)
    usual_interval_ = kept.back().time - kept[kept.size() - 2].time;
}

void Resampler::add_start(const Instance& instance, Time time) {
  containers_[instance].recorded_starts.insert(time);
  containers_[instance].starts.insert(time);
}

std::optional<Time> Resampler::start_before(const Instance& instance, Time time) const {
  const auto container = containers_.find(instance);
  if (container == containers_.end()) return std::nullopt;
  const auto after = container->second.starts.lower_bound(time);
  return after == container->second.starts.begin() ? std::nullopt : std::optional(*std::prev(after));
}

// Of any container.
Time Resampler::last_sample_by(Time time) const {
  Time last;
  for (const auto& [instance, container] : containers_) {
    for (const auto& [labels, track] : container.tracks) {
      if (const Point* sample = sample_by(track.recent, time)) last = std::max(last, sample->time);
    }
  }
  return last;
}

// A counter's first value is what the container used before it was first scraped, unless the data only begins
// there.
std::optional<Time> Resampler::start_by_value(const Series& samples, size_t first, bool may_be_older) const {
  const Point& sample = samples[first];
  const auto goes_on = [&](size_t i) {
    return i + 1 < samples.size() && continues(samples[i], samples[i + 1]);
  };
  // How long it may have run unscraped. Intervals vary, since cAdvisor sets the timestamps.
  Duration longest = std::max<Duration>(goes_on(first) ? 0s : usual_interval_, 30s);
  for (size_t i = first; i < first + kIntervalsCompared && goes_on(i); ++i)
    longest = std::max(longest, std::min<Duration>(samples[i + 1].time - samples[i].time,
                                                   2 * (samples[first + 1].time - sample.time)));
  const double rate = goes_on(first) ? rate_between(sample, samples[first + 1]) : 0;
  if (sample.value == 0) return sample.time;
  if (sample.value <= rate * to_seconds(longest + kDiscovery))
    return sample.time - from_seconds(sample.value / rate);

  // It used more at first than later. That is a start only if an older container would have been scraped.
  if (may_be_older || sample.value > kMostCoresAtStart * to_seconds(longest)) return std::nullopt;
  // When scraping begins, the first samples of all pods lie within about an interval.
  if (sample.time < first_sample_ + (2 * longest) + 1min) return std::nullopt;
  if (!goes_on(first) || !goes_on(first + 1)) return sample.time - longest;  // A short run.
  const Duration unwatched = sample.time - last_sample_by(sample.time - longest);
  if (unwatched > kLongestGap) return std::nullopt;
  return sample.time - (unwatched > 2 * longest ? unwatched : longest);
}

std::optional<Time> Resampler::start_of_life(const Container& container, const Track& track,
                                             size_t first) const {
  const Point& sample = track.recent[first];
  Time earliest = sample.time - kLongestGap;
  if (first > 0) earliest = std::max(earliest, track.recent[first - 1].time);
  if (const auto after = container.recorded_starts.upper_bound(sample.time);
      after != container.recorded_starts.begin() && *std::prev(after) >= earliest - 1s)
    return std::max(earliest, std::min(*std::prev(after), sample.time - kShortestInterval));

  bool may_be_older = false;
  for (const auto& [labels, other] : container.tracks) {
    const Point* before = &other == &track ? nullptr : sample_by(other.recent, sample.time - 1us);
    if (before == nullptr) continue;
    may_be_older |= before->value <= sample.value;  // It may be the same counter under other labels.
    if (before == &other.recent.back()) earliest = std::max(earliest, before->time);
  }
  const std::optional<Time> start = start_by_value(track.recent, first, may_be_older);
  return start ? std::optional(std::max(*start, earliest)) : std::nullopt;
}

std::optional<double> Resampler::add_start_of_life(Container& container, const Track& track, size_t first,
                                                   Bins& bins) {
  const Series& samples = track.recent;
  const Point& sample = samples[first];
  const std::optional<Time> start = start_of_life(container, track, first);
  if (!start) return std::nullopt;
  container.starts.insert(*start);
  const Duration lived = sample.time - *start;
  const bool goes_on = first + 1 < samples.size() && continues(sample, samples[first + 1]);
  const double rate = lived < kShortestInterval && goes_on
                          ? rate_between(sample, samples[first + 1])
                          : sample.value / to_seconds(std::max(lived, kShortestInterval));
  bins.cover({*start, sample.time, rate});
  return rate;
}

std::optional<double> Resampler::add_counter(Container& container, const Track& track, Bins& bins) {
  const Series& samples = track.recent;
  std::optional<double> rate;
  for (size_t i = 0; i < samples.size(); ++i) {
    const Point& sample = samples[i];
    if (i > 0 && continues(samples[i - 1], sample)) {
      rate = rate_between(samples[i - 1], sample);
      bins.cover({samples[i - 1].time, sample.time, *rate});
      continue;
    }
    const bool is_new = i == 0 ? sample.time == track.first : sample.value < samples[i - 1].value;
    const bool matters = sample.time + kLongestReach > taken_ && sample.time <= taking_ + kLongestGap;
    rate = is_new && matters ? add_start_of_life(container, track, i, bins) : std::nullopt;
  }
  return rate;
}

double Resampler::add_gauge(const Container& container, const Track& track, Bins& bins) {
  const Series& samples = track.recent;
  double level = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    bins.observe(samples[i]);
    level = samples[i].value;
    if (i > 0 && samples[i].time - samples[i - 1].time <= kLongestGap) {
      level = level_between(samples[i - 1], samples[i]);
      bins.cover({samples[i - 1].time, samples[i].time, level});
    } else if (const auto start = container.recorded_starts.lower_bound(samples[i].time - kLongestReach);
               start != container.recorded_starts.end()) {
      bins.cover({*start, samples[i].time, level});
    }
  }
  return level;
}

std::vector<Step> Resampler::steps_of(const Instance& instance, Container& container) {
  std::vector<const Track*> tracks;
  Time from = taking_;
  Time to = taken_;
  for (const auto& [labels, track] : container.tracks) {
    const Time ends = track.recent.back().time + kLongestReach;
    if (ends <= taken_) continue;
    tracks.push_back(&track);
    from = std::min(from, track.recent.front().time - kLongestGap);
    to = std::max(to, ends + step_);
  }
  from = std::max(taken_, step_begins(from));
  to = std::min(taking_, step_begins(to));
  if (from >= to) return {};

  // A dead container's series may linger beside that of its successor.
  std::ranges::stable_sort(tracks, std::greater(), &Track::first);
  Bins bins(from, to, step_);
  std::optional<Segment> tail;
  for (const Track* track : tracks) {
    const std::optional<double> level =
        kind_ == Kind::Counter ? add_counter(container, *track, bins) : add_gauge(container, *track, bins);
    const Time last = track->recent.back().time;
    if (level && (!tail || last > tail->from)) tail = {last, last, *level};
  }
  if (const auto end = ends_.find(instance.pod);
      tail && end != ends_.end() && end->second - tail->from <= kLongestReach)
    bins.cover({tail->from, end->second, tail->level});
  return kind_ == Kind::Counter ? bins.rates() : bins.levels();
}

StepsByInstance Resampler::take(Time until) {
  StepsByInstance all;
  taking_ = step_begins(until);
  if (taking_ <= taken_) return all;
  for (auto& [instance, container] : containers_) {
    if (std::vector<Step> steps = steps_of(instance, container); !steps.empty())
      all[instance] = std::move(steps);
  }
  taken_ = taking_;
  // A series keeps its last sample for good, which tells the end of a gap from a start.
  for (auto& [instance, container] : containers_) {
    for (auto& [labels, track] : container.tracks) {
      const Point* oldest = sample_by(track.recent, taken_ - kLookAhead);
      if (oldest != nullptr && oldest != track.recent.data())
        track.recent = Series(track.recent.begin() + (oldest - track.recent.data()), track.recent.end());
    }
  }
  return all;
}

}  // namespace headroom::metrics
