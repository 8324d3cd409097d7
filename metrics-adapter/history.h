#pragma once

#include "base/series.h"
#include "kube/objects/autoscaler.h"

namespace headroom::metrics {

// A store that remembers more than Headroom does.
class History {
 public:
  virtual ~History() = default;

  // The total over a workload's pods, past ones too, or over the series of another metric. It ends now.
  virtual void total(const std::string& ns, const kube::Reference& workload, const kube::MetricId& metric,
                     Duration span, Duration step, Callback<Series> done) = 0;
};

}  // namespace headroom::metrics
