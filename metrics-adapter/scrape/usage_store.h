#pragma once

#include <string>
#include <unordered_map>
#include <vector>

#include "base/async/loop.h"
#include "metrics-adapter/provider.h"

namespace headroom::metrics {

// The latest that each kubelet has said on /metrics/resource, with CPU turned into rates.
class UsageStore {
 public:
  UsageStore(const Loop& loop, Duration stale_after) : loop_(loop), stale_after_(stale_after) {}

  // After a failure, what was known of the node stays until it is stale.
  Result<> read(const std::string& node, std::string_view page);
  void forget(const std::string& node) { nodes_.erase(node); }

  std::optional<Usage> usage_of(const kube::Node& node) const;

  // Nothing if the kubelet lists one of its lasting containers without a rate, since the sum would be too
  // low.
  std::optional<Usage> usage_of(const kube::Pod& pod) const;

 private:
  static constexpr double kUnknown = -1;

  struct Sample {
    size_t pod = 0;  // A hash, since names would take most of the memory and the time. 0 is the node.
    std::string container;
    double cpu_seconds = kUnknown;
    double cores = kUnknown;
    double bytes = kUnknown;
    Time started;
    Time time;
    Duration window{};
    Duration renewed{};  // By our own clock, since the node's may be wrong.

    std::pair<size_t, std::string_view> key() const { return {pod, container}; }
  };
  using Samples = std::vector<Sample>;  // By key.

  Result<Samples> parse(std::string_view page) const;
  void work_out_rate(Sample& sample, const Sample* before) const;
  bool usable(const Sample& sample) const;

  const Loop& loop_;
  Duration stale_after_;
  std::unordered_map<std::string, Samples> nodes_;
};

}  // namespace headroom::metrics
