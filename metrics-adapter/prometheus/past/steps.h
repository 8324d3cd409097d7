#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <map>
#include <vector>

#include "base/series.h"

namespace headroom::metrics {

// Samples that are further apart than this say nothing of the time between them.
constexpr Duration kLongestGap = 10min + 30s;

// What a container used in one step of time, in cores or in bytes.
struct Step {
  Time end;
  double share = 0;   // Of the step, that it is known to have lived.
  double amount = 0;  // The mean over the whole step, so that the amounts of containers add up.
  double sample = 0;  // CPU: the rate between the scrapes that best fit the step. Memory: the highest scrape.
  double peak = 0;    // The highest rate between two scrapes, or the highest scrape.
};

// A level that held for a time.
struct Segment {
  Time from;
  Time to;
  double level = 0;
};

// Cuts segments into even steps. Each moment counts for the first segment that covers it.
class Bins {
 public:
  Bins(Time from, Time to, Duration step) : from_(from), to_(to), step_(step), bins_((to - from) / step) {}

  void cover(const Segment& segment);
  void observe(const Point& scrape);

  // The steps that have anything: of a counter's rates, and of a gauge.
  std::vector<Step> rates() const;
  std::vector<Step> levels() const;

 private:
  struct Integral {
    double sum = 0;
    double seconds = 0;

    void add(double level, Duration span);
    double mean() const { return sum / seconds; }
  };

  struct Bin {
    Integral lived;
    // Whole segments, by their middles. Cutting them at the step's edges would flatten a burst once more.
    Integral centred;
    double highest_level = 0;
    double highest_scrape = -1;
  };

  Bin* at(Time time);
  void spread(const Segment& segment);
  Step step_of(size_t index, double sample, double peak) const;

  Time from_;
  Time to_;
  Duration step_;
  std::vector<Bin> bins_;
  std::map<Time, Time> covered_;
};

// Adds up the steps of many instances.
class StepTotals {
 public:
  struct Sum {
    Time end;
    double amount = 0;
    double instances = 0;  // One that lived for half of the step counts as half.
    bool is_partial = false;

    int32_t replicas() const { return static_cast<int32_t>(std::max(1.0, std::round(instances))); }
  };

  explicit StepTotals(Duration step) : step_(step) {}

  void add(const std::vector<Step>& steps);

  // Oldest first. Where a long stretch of data begins or ends, pods were not all scraped at once. The steps
  // that this makes too low are left out.
  std::vector<Sum> sums(Time until) const;

 private:
  Duration step_;
  std::map<int64_t, std::vector<Sum>> blocks_;
};

}  // namespace headroom::metrics
