#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/prometheus/past/steps.h"

namespace headroom::metrics {

// One container of one pod, through all its restarts.
struct Instance {
  std::string pod;
  std::string container;

  static Instance of(const kube::Labels& labels);
  auto operator<=>(const Instance&) const = default;
};

using StepsByInstance = std::map<Instance, std::vector<Step>>;

// Turns the raw samples of one of cAdvisor's metrics into even steps. An instance counts from its start, or
// its first sample, to its recorded end, or its last sample. Where several series cover one moment, the
// newest alone counts.
class Resampler {
 public:
  enum class Kind : uint8_t { Counter, Gauge };

  // A step is settled once the samples of so much more time have been added.
  static constexpr Duration kLookAhead = 15min;

  // The steps begin at about `from`. Earlier samples tell a start from the beginning of the data.
  Resampler(Kind kind, Duration step, Time from) : kind_(kind), step_(step), taken_(step_begins(from)) {}

  // The samples of one series must come in order of time.
  void add(const LabelledSeries& samples);

  // A time at which the container is recorded to have started.
  void add_start(const Instance& instance, Time time);

  // A time at which a pod is recorded to have run to completion.
  void add_end(const std::string& pod, Time time) { ends_[pod] = time; }

  // The steps that end by `until`, and have not been taken yet.
  StepsByInstance take(Time until);

  // The last start before `time`, of those that were recorded or that take() has seen.
  std::optional<Time> start_before(const Instance& instance, Time time) const;

 private:
  struct Track {
    Time first;     // Of its first sample ever.
    Series recent;  // It is never empty.
  };

  struct Container {
    std::map<kube::Labels, Track> tracks;
    std::set<Time> recorded_starts;
    std::set<Time> starts;  // Those too that the samples suggest.
  };

  Time step_begins(Time time) const { return time - (time.time_since_epoch() % step_); }
  // These give the level that the track ends with.
  std::optional<double> add_counter(Container& container, const Track& track, Bins& bins);
  static double add_gauge(const Container& container, const Track& track, Bins& bins);
  std::optional<double> add_start_of_life(Container& container, const Track& track, size_t first, Bins& bins);
  std::optional<Time> start_of_life(const Container& container, const Track& track, size_t first) const;
  std::optional<Time> start_by_value(const Series& samples, size_t first, bool may_be_older) const;
  Time last_sample_by(Time time) const;
  std::vector<Step> steps_of(const Instance& instance, Container& container);

  Kind kind_;
  Duration step_;
  Duration usual_interval_ = 1min;
  Time first_sample_ = Time::max();
  Time taken_;   // Steps have been handed over up to here,
  Time taking_;  // and are being made up to here.
  std::map<Instance, Container> containers_;
  std::map<std::string, Time> ends_;
};

}  // namespace headroom::metrics
