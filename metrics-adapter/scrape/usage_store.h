#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/async/loop.h"
#include "base/shared.h"
#include "metrics-adapter/provider.h"

namespace headroom::metrics {

// The latest that each kubelet has said on /metrics/resource, with CPU turned into rates.
class UsageStore {
 public:
  UsageStore(const Loop& loop, Duration stale_after) : loop_(loop), stale_after_(stale_after) {}

  // After a failure, what was known of the node stays until it is stale.
  Result<> read(const std::string& node, std::string_view page);
  void forget(const std::string& node);

  std::optional<Usage> usage_of(const kube::Node& node) const;

  // Nothing if the kubelet lists one of its lasting containers without a rate, since the sum would be too
  // low.
  std::optional<Usage> usage_of(const kube::Pod& pod) const;
  Usages usage_of(const std::vector<kube::PodPtr>& pods) const;
  Usages usage_of(const std::vector<NodePtr>& nodes) const;

 private:
  static constexpr float kUnknown = -1;

  // Packed, since there is one for each container of the cluster.
  struct Sample {
    uint64_t hash = 0;  // Of the pod's name. 0 is the node.
    Shared<std::string> container;
    double cpu_seconds = kUnknown;
    double cores = kUnknown;
    Time time;
    float bytes = kUnknown;  // Rounded up, though whole pages are exact up to 64 GiB.
    uint32_t started = 0;    // In Unix seconds.
    std::chrono::duration<uint32_t, std::milli> window{};
    std::chrono::duration<uint32_t, std::deci> renewed{};  // By our own clock, since the node's may be wrong.
  };
  using Samples = std::vector<Sample>;  // By hash, and then by container.

  // Where a pod's samples are.
  struct Place {
    const Samples* of_node = nullptr;
    uint64_t hash = 0;
  };

  struct Reading;
  class Page;

  Sample sample_from(const Reading& reading, const Sample* before, Duration uptime) const;
  const Samples* samples_of(const std::string& node) const;
  Place place_of(const kube::Pod& pod) const;
  std::optional<Usage> usage_at(Place place, const kube::Pod& pod, Duration uptime) const;

  const Loop& loop_;
  Duration stale_after_;
  std::unordered_map<uint64_t, Samples> nodes_;  // By the hash of the name.
};

}  // namespace headroom::metrics
