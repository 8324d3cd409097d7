#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_view.h"
#include "base/time.h"
#include "vpa/recommender/histogram.h"
#include "vpa/recommender/hour.h"
#include "vpa/recommender/sketch.h"

namespace headroom::vpa {

constexpr Duration kLongestHistory = 30 * 24h;

// What one replica of a container used. Amounts that are negative or not finite are left out.
struct Sample {
  Time time;
  std::optional<double> cpu;
  std::optional<double> memory;
  double cpu_limit = 0;  // Use close to it counts as throttled. 0 is none, or not known.
  double throttled = 0;  // The share of CPU periods that were cut short, where that is known.
};

// Keep one for each running container, and pass it with that container's samples. It drops repeats.
struct Replica {
  PerResource<Time> newest;
  Time day_ends;  // The stock VPA counts one memory peak for each replica and day.
  double day_peak = 0;
};

struct Kill {
  Time time;
  double bytes = 0;

  bool operator==(const Kill&) const = default;
};

// When a resource was sampled.
struct Span {
  Time first;
  Time last;
  int64_t samples = 0;

  void include(const Span& other);
};

// What the replicas of one container used in the last 30 days, in a few KiB however many they are.
class Usage {
 public:
  // Samples should come in order of time, give or take an hour. Gather an older past in a Usage of its own,
  // and fill from that.
  void add(const Sample& sample, Replica& replica);

  // `bytes` is the limit that it had, or its request if it had none; 0 if it had neither. Telling of one
  // kill again, even after a restart, changes nothing.
  void add_oom_kill(Time time, double bytes);

  // Takes what `other` knows of the hours that this does not: a loaded past, or an imported checkpoint.
  void fill_from(const Usage& other);

  bool empty() const;

  // How much time has samples. Gaps do not count.
  Duration observed(Resource resource) const;

  // Of the newest sample or kill.
  Time newest() const;

  // Of all replicas' use, with each day counting half as much as the next. For memory it is of daily peaks.
  double percentile(Resource resource, double share) const { return histograms_[resource].percentile(share); }

  // The highest sample.
  double peak(Resource resource) const;

  const Span& span(Resource resource) const { return spans_[resource]; }

  // Newest first, from the hour of the resource's last sample.
  std::vector<Hour> hours(Resource resource) const;

  // Oldest first, without those that a later and larger one makes moot.
  const std::vector<Kill>& oom_kills() const { return kills_; }

  // The CPU limit of the last throttled sample, or 0.
  double throttling_limit() const { return throttling_limit_; }

  // Bytes in the format that docs/recommendations.md describes.
  std::string save() const;
  static Result<Usage> restore(std::string_view bytes);

  // Then leave them as they are: a later release wrote them.
  static bool has_newer_version(std::string_view bytes);

  // From the status of a VerticalPodAutoscalerCheckpoint. Throws DecodeError.
  static Usage from_checkpoint(JsonView status);

 private:
  void add_cpu(const Sample& sample);
  void add_memory(Time time, double bytes, Replica& replica);

  // Null if it is too old to keep.
  Hour* hour_at(Time time);
  void close_cpu_hour();
  void summarise_cpu(Hour& hour) const;

  // Hands each stored field to `archive`, which reads or writes it.
  template <class Self, class Archive>
  static void transfer(Self& usage, Archive& archive);
  bool is_sound() const;

  PerResource<Span> spans_;
  Time first_hour_;
  std::vector<Hour> hours_;

  // The hour of the last CPU sample is still open: `hours_` has only its peak.
  Sketch open_cpu_;
  uint32_t open_throttled_ = 0;

  double throttling_limit_ = 0;
  std::vector<Kill> kills_;
  PerResource<Histogram> histograms_{Histogram(Resource::Cpu), Histogram(Resource::Memory)};
};

}  // namespace headroom::vpa
