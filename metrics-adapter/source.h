#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "base/resources.h"
#include "kube/objects/meta.h"
#include "kube/objects/quantity.h"

namespace headroom::metrics {

struct PodScope {
  std::string ns;
  kube::Selector selector;
};

struct Metric {
  std::string name;
  kube::Selector selector;
};

// To the nearest thousandth, which is all that an autoscaler reads. Nothing for NaN, or for what would
// overflow it.
std::optional<kube::Quantity> to_amount(double value);

// What one container, or one whole node, uses. Every source's figures are checked here, and only here: if one
// is impossible, the sample has none, since it would overflow an autoscaler's sums.
class ContainerUsage {
 public:
  ContainerUsage(std::string container, double cores, double bytes);
  ContainerUsage(std::string container, kube::ResourceList amounts);

  bool empty() const { return !cores() && !bytes(); }
  std::optional<double> cores() const { return std::isnan(cores_) ? std::nullopt : std::optional(cores_); }
  std::optional<double> bytes() const { return std::isnan(bytes_) ? std::nullopt : std::optional(bytes_); }

  // With 0 for a figure that is missing. Memory is the working set.
  Resources load() const { return {cores().value_or(0), bytes().value_or(0)}; }

  // The amount of any resource, rounded up as Kubernetes does.
  std::optional<int64_t> milli(std::string_view resource) const;

  std::string name;

 private:
  void check();

  double cores_;
  double bytes_;
  std::shared_ptr<const kube::ResourceList> others_;  // Nearly always null.
};

// A pod's containers, or one node.
struct Usage {
  Time time;
  Duration window{};
  std::vector<ContainerUsage> containers;

  Resources total() const {
    Resources sum;
    for (const ContainerUsage& container : containers) sum += container.load();
    return sum;
  }
};

using NodeUsages = std::unordered_map<std::string, Usage>;

// By pod name. It may be shared between callers, and so hold more pods than were asked for.
template <class Sample>
using ByPod = std::shared_ptr<const std::unordered_map<std::string, Sample>>;

// CPU and memory. Every call answers within a bounded time.
class UsageSource {
 public:
  virtual ~UsageSource() = default;

  virtual void pod_usage(const PodScope& pods, Callback<ByPod<Usage>> done) = 0;
  virtual void node_usage(Callback<NodeUsages> done) { done(fail("this source has no node metrics")); }
};

// Where controllers get their numbers.
class Source : public UsageSource {
 public:
  virtual void pod_values(const PodScope& pods, const Metric& metric,
                          Callback<ByPod<kube::Quantity>> done) = 0;
  virtual void object_value(const std::string& ns, const kube::Reference& object, const Metric& metric,
                            Callback<kube::Quantity> done) = 0;

  // One value for each series; never none.
  virtual void external_values(const std::string& ns, const Metric& metric,
                               Callback<std::vector<kube::Quantity>> done) = 0;
};

}  // namespace headroom::metrics
