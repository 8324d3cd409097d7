#pragma once

#include <ostream>

#include "base/async/real_loop.h"
#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/source.h"
#include "vpa/usage/past_usage.h"

// What pods use, now and in the past.
namespace headroom::inputs {

// What whole namespaces and nodes use now, for a cluster with no metrics API.
class PrometheusUsage final : public metrics::UsageSource {
 public:
  explicit PrometheusUsage(metrics::Prometheus& prometheus) : prometheus_(prometheus) {}

  void pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::Usage>> done) override;
  void node_usage(Callback<metrics::NodeUsages> done) override;

 private:
  // Answers with the objects that have both CPU and memory, by the value of `label`.
  void ask(const std::string& ns, const std::string& cpu, const std::string& memory, const std::string& label,
           Callback<metrics::NodeUsages> done);

  metrics::Prometheus& prometheus_;
};

// Loads the pasts of many workloads, two at a time, and shows its progress on `errors`. `take` gets each with
// its index. After several failures in a row, the rest get the same error and are not asked for. It gives
// each note once, with the workloads that it is about.
std::vector<std::string> load_pasts(RealLoop& loop, metrics::Prometheus& prometheus,
                                    const std::vector<metrics::PastQuery>& queries, std::ostream& errors,
                                    const std::function<void(size_t, Result<vpa::PastUsage>)>& take);

}  // namespace headroom::inputs
