#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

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

struct ContainerUsage {
  std::string name;
  kube::ResourceList usage;
};

struct PodUsage {
  Time time;
  Duration window{};
  std::vector<ContainerUsage> containers;
};

// By pod name. It may be shared between callers, and so hold more pods than were asked for.
template <class Sample>
using ByPod = std::shared_ptr<const std::unordered_map<std::string, Sample>>;

// Where controllers get their numbers. Every call answers within a bounded time.
class Source {
 public:
  virtual ~Source() = default;

  virtual void pod_usage(const PodScope& pods, Callback<ByPod<PodUsage>> done) = 0;
  virtual void pod_values(const PodScope& pods, const Metric& metric,
                          Callback<ByPod<kube::Quantity>> done) = 0;
  virtual void object_value(const std::string& ns, const kube::Reference& object, const Metric& metric,
                            Callback<kube::Quantity> done) = 0;

  // One value for each series; never none.
  virtual void external_values(const std::string& ns, const Metric& metric,
                               Callback<std::vector<kube::Quantity>> done) = 0;
};

}  // namespace headroom::metrics
