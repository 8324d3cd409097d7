#pragma once

#include <string>
#include <vector>

#include "base/resources.h"
#include "kube/objects/autoscaling/autoscaler.h"
#include "metrics-adapter/source.h"

namespace headroom::vpa {

// A metric that stands in for what a container uses of a resource.
struct UsageMetric {
  std::string container;
  Resource resource = Resource::Cpu;
  kube::MetricId id;
  double factor = 1;   // To cores or bytes, with any overhead that the metric leaves out.
  bool total = false;  // An Object or External metric is of all replicas together, and not of one.
};

// From the text of the annotation.
Result<std::vector<UsageMetric>> parse_usage_metrics(const std::string& text);

// A metric that stands in for a container's usage, in cores or bytes.
struct UsageOverride {
  UsageMetric metric;
  metrics::ByPod<kube::Quantity> by_pod;  // Of a Pods metric.
  std::optional<double> for_all;          // Of any other.

  std::optional<double> of(const std::string& pod) const;
};

struct Readings {
  metrics::ByPod<metrics::Usage> usage;  // Null if it could not be read.
  std::vector<UsageOverride> usage_overrides;
  std::string error;  // Of one that failed.
};

// `replicas` divide a metric that is a total.
void gather(metrics::Source& source, const metrics::PodScope& pods, int32_t replicas,
            const std::vector<UsageMetric>& usage_overrides, std::function<void(const Readings&)> done);

}  // namespace headroom::vpa
