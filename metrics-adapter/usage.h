#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/objects/pod.h"

namespace headroom::metrics {

struct Consumer {
  std::string name;
  double cores = 0;
  double bytes = 0;  // The working set.

  // Anything else is a fault of the source, and would overflow an autoscaler's sums.
  bool plausible() const { return cores >= 0 && cores < 1e6 && bytes >= 0 && bytes < 1e15; }
};

// A pod's containers, or one node.
struct Usage {
  Time time;
  Duration window{};
  std::vector<Consumer> consumers;
};

// One for each object that was asked about, in their order.
using Usages = std::vector<std::optional<Usage>>;
using NodePtr = std::shared_ptr<const kube::Node>;

// An origin of resource metrics. It fails only when it has nothing to give, and knows why.
class UsageProvider {
 public:
  virtual ~UsageProvider() = default;

  virtual void usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) = 0;
  virtual void usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) = 0;

  // False until it has had the time to learn rates.
  virtual bool warm() const { return true; }
};

// CPU in nanocores, and memory in whole bytes.
kube::ResourceList resources_of(const Consumer& consumer);

}  // namespace headroom::metrics
