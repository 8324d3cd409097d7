#include "vpa/recommender/sketch.h"

#include <algorithm>
#include <cmath>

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

}  // namespace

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

}  // namespace headroom::vpa
