#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "base/time/time.h"
#include "vpa/recommender/hour.h"

namespace headroom::vpa {

// These give 0 for no values.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);

// The peaks of the hours that have a sample.
std::vector<double> peaks(std::span<const Hour> hours, Resource resource);

// The hours from `first` to before `first + count`, as far as there are any.
std::span<const Hour> slice(std::span<const Hour> hours, size_t first, size_t count);

// A quantile of each day's hourly peaks, for the days that have a sample.
std::vector<double> daily_quantiles(std::span<const Hour> hours, Resource resource, double share);

// The CPU demand of many hours taken together.
class CpuMixture {
 public:
  explicit CpuMixture(size_t hours) { stretches_.reserve(hours * kCpuShares.size()); }

  // An hour with no sample is left out.
  void add(const Hour& hour, double weight = 1, double scale = 1);

  double quantile(double share) const;

 private:
  // Between two of an hour's quantiles, demand is taken to be spread evenly.
  struct Stretch {
    double low = 0;
    double high = 0;
    double weight = 0;
  };

  std::vector<Stretch> stretches_;
  double total_ = 0;
  double highest_ = 0;
};

// The distribution of any number of positive values, as a few clusters. Up to kMostClusters it is exact.
struct Sketch {
  static constexpr size_t kMostClusters = 32;

  struct Cluster {
    float log_value = 0;
    uint32_t count = 0;
  };

  std::vector<Cluster> clusters;  // Lowest first.

  void add(double value);

  double count() const;

  // The sketch must not be empty.
  double quantile(double share) const;
};

// The stock VPA's histogram: each bucket is 5% wider than the last, and a weight halves each day.
class Histogram {
 public:
  static constexpr int kBuckets = 176;

  // A weight counts in full at `reference`. Only the span of buckets that were used is kept.
  struct Weights {
    Time reference;
    int first = 0;
    std::vector<double> buckets;
  };

  explicit Histogram(Resource resource) : resource_(resource) {}
  Histogram(Resource resource, Weights weights) : resource_(resource), weights_(std::move(weights)) {}

  // A negative weight takes a sample back.
  void add(double value, double weight, Time time);
  void merge(const Histogram& other, double share = 1);

  // For a clock that was ahead. Weights would otherwise count for nothing until it is that time again.
  void set_back_to(Time now);

  // The end of the bucket in which `share` of the weight is reached, or 0 if there is none.
  double percentile(double share) const;

  const Weights& weights() const { return weights_; }

 private:
  double& bucket(int index);
  void move_reference(Time time);

  Resource resource_;
  Weights weights_;
};

}  // namespace headroom::vpa
