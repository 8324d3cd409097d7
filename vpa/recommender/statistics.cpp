#include "vpa/recommender/statistics.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace headroom::vpa {
namespace {

using Cluster = Sketch::Cluster;

float share_of(const Cluster& part, const Cluster& other) {
  return static_cast<float>(part.count) / static_cast<float>(part.count + other.count);
}

// Ward's criterion: the variance that is lost if the two become one.
float cost_of_merging(const Cluster& low, const Cluster& high) {
  const float gap = high.log_value - low.log_value;
  return gap * gap * static_cast<float>(low.count) * share_of(high, low);
}

void merge_closest(std::vector<Cluster>& clusters) {
  auto best = clusters.begin();
  float least = cost_of_merging(best[0], best[1]);
  for (auto low = best + 1; low + 1 != clusters.end(); ++low) {
    if (const float cost = cost_of_merging(low[0], low[1]); cost < least) {
      least = cost;
      best = low;
    }
  }
  best->log_value += (best[1].log_value - best->log_value) * share_of(best[1], best[0]);
  best->count += best[1].count;
  clusters.erase(best + 1);
}

double value_at(const std::vector<Cluster>& clusters, double rank) {
  for (const Cluster& cluster : clusters) {
    rank -= cluster.count;
    if (rank < 0) return std::exp(cluster.log_value);
  }
  return std::exp(clusters.back().log_value);
}

constexpr double kGrowth = 1.05;
constexpr Resources kFirstBucket{0.01, 1e7};
constexpr double kFaintest = 1e-9;  // What is left of a sample after 30 days.

double decay(Duration age) {
  return std::exp2(-to_seconds(age) / to_seconds(24h));
}

}  // namespace

double quantile(std::vector<double> values, double share) {
  if (values.empty()) return 0;
  const double rank = share * static_cast<double>(values.size() - 1);
  const auto below = values.begin() + static_cast<int64_t>(rank);
  std::ranges::nth_element(values, below);
  if (below + 1 == values.end()) return *below;
  return std::lerp(*below, *std::min_element(below + 1, values.end()), rank - std::floor(rank));
}

double median(std::vector<double> values) {
  return quantile(std::move(values), 0.5);
}

std::vector<double> peaks(std::span<const Hour> hours, Resource resource) {
  std::vector<double> values;
  values.reserve(hours.size());
  for (const Hour& hour : hours) {
    if (hour.has(resource)) values.push_back(hour.peak(resource));
  }
  return values;
}

std::span<const Hour> slice(std::span<const Hour> hours, size_t first, size_t count) {
  const std::span<const Hour> rest = hours.subspan(std::min(first, hours.size()));
  return rest.first(std::min(count, rest.size()));
}

std::vector<double> daily_quantiles(std::span<const Hour> hours, Resource resource, double share) {
  std::vector<double> daily;
  for (size_t first = 0; first < hours.size(); first += 24) {
    std::vector<double> day = peaks(slice(hours, first, 24), resource);
    if (!day.empty()) daily.push_back(quantile(std::move(day), share));
  }
  return daily;
}

void CpuMixture::add(const Hour& hour, double weight, double scale) {
  if (!hour.has(Resource::Cpu)) return;
  const CpuQuantiles quantiles = hour.cpu();
  // Below the median, the slope above it goes on.
  const double slope = (quantiles[1] - quantiles[0]) / (kCpuShares[1] - kCpuShares[0]);
  double low = std::max(0.0, quantiles[0] - (slope * kCpuShares[0]));
  double below = 0;
  for (size_t i = 0; i < quantiles.size(); ++i) {
    stretches_.push_back({low * scale, quantiles[i] * scale, weight * (kCpuShares[i] - below)});
    low = quantiles[i];
    below = kCpuShares[i];
  }
  total_ += weight;
  highest_ = std::max(highest_, quantiles.back() * scale);
}

double CpuMixture::quantile(double share) const {
  constexpr int kHalvings = 24;
  std::vector<Stretch> undecided = stretches_;
  double wanted = share * total_;
  double low = 0;
  double high = highest_;
  for (int i = 0; i < kHalvings; ++i) {
    const double middle = (low + high) / 2;
    double reached = 0;
    for (const Stretch& each : undecided) {
      if (middle >= each.high)
        reached += each.weight;
      else if (middle > each.low)
        reached += each.weight * (middle - each.low) / (each.high - each.low);
    }
    (reached >= wanted ? high : low) = middle;
    std::erase_if(undecided, [&](const Stretch& each) {
      if (each.high <= low) wanted -= each.weight;
      return each.high <= low || each.low >= high;
    });
  }
  return high;
}

void Sketch::add(double value) {
  const auto log_value = static_cast<float>(std::log(value));
  clusters.reserve(kMostClusters + 1);
  clusters.insert(std::ranges::lower_bound(clusters, log_value, {}, &Cluster::log_value), {log_value, 1});
  if (clusters.size() > kMostClusters) merge_closest(clusters);
}

double Sketch::count() const {
  double sum = 0;
  for (const Cluster& cluster : clusters) sum += cluster.count;
  return sum;
}

double Sketch::quantile(double share) const {
  const double rank = (share * count()) - 0.5;
  const double below = std::floor(rank);
  return std::lerp(value_at(clusters, below), value_at(clusters, below + 1), rank - below);
}

void Histogram::add(double value, double weight, Time time) {
  move_reference(time);
  const double index = std::log((value * (kGrowth - 1) / kFirstBucket[resource_]) + 1) / std::log(kGrowth);
  double& held = bucket(static_cast<int>(std::min<double>(index, kBuckets - 1)));
  held = std::max(0.0, held + (weight * decay(weights_.reference - time)));
}

void Histogram::merge(const Histogram& other, double share) {
  if (other.weights_.buckets.empty() || share == 0) return;
  move_reference(other.weights_.reference);
  const double factor = share * decay(weights_.reference - other.weights_.reference);
  int index = other.weights_.first;
  for (const double weight : other.weights_.buckets) bucket(index++) += weight * factor;
}

void Histogram::set_back_to(Time now) {
  // A day's peak counts at the end of that day.
  if (weights_.reference > now + 24h) weights_.reference = std::chrono::floor<std::chrono::days>(now);
}

double Histogram::percentile(double share) const {
  const double total = std::accumulate(weights_.buckets.begin(), weights_.buckets.end(), 0.0);
  if (total == 0) return 0;
  int end = weights_.first;
  double reached = 0;
  for (const double weight : weights_.buckets) {
    ++end;
    reached += weight;
    if (reached > 0 && reached >= share * total) break;
  }
  return kFirstBucket[resource_] * (std::pow(kGrowth, end) - 1) / (kGrowth - 1);
}

double& Histogram::bucket(int index) {
  auto& [reference, first, buckets] = weights_;
  if (buckets.empty()) first = index;
  // A vector would double.
  buckets.reserve(std::max<int64_t>(index + 1, first + std::ssize(buckets)) - std::min(index, first));
  if (index < first) {
    buckets.insert(buckets.begin(), first - index, 0);
    first = index;
  }
  if (index - first >= std::ssize(buckets)) buckets.resize(index - first + 1);
  return buckets[index - first];
}

void Histogram::move_reference(Time time) {
  if (!weights_.buckets.empty() && time < weights_.reference + 24h) return;
  const Time day = std::chrono::floor<std::chrono::days>(time);
  for (double& weight : weights_.buckets) weight *= decay(day - weights_.reference);
  weights_.reference = day;
  while (!weights_.buckets.empty() && weights_.buckets.back() < kFaintest) weights_.buckets.pop_back();
}

}  // namespace headroom::vpa
