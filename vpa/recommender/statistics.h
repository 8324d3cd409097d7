#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "vpa/recommender/hour.h"

namespace headroom::vpa {

// These give 0 for no values.
double quantile(std::vector<double> values, double share);
double median(std::vector<double> values);

// The peaks of the hours that have a sample.
std::vector<double> peaks(std::span<const Hour> hours, Resource resource);

// The hours from `first` to before `first + count`, as far as there are any.
std::span<const Hour> slice(std::span<const Hour> hours, size_t first, size_t count);

// The CPU demand of many hours taken together.
class CpuMixture {
 public:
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

}  // namespace headroom::vpa
