#pragma once

#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/source.h"

namespace headroom::app::report {

// What whole namespaces and nodes use now, for a cluster with no metrics API. It has no other metrics.
class PrometheusUsage final : public metrics::Source {
 public:
  explicit PrometheusUsage(metrics::Prometheus& prometheus) : prometheus_(prometheus) {}

  void pod_usage(const metrics::PodScope& pods, Callback<metrics::ByPod<metrics::PodUsage>> done) override;
  void node_usage(Callback<metrics::NodeUsages> done) override;

  void pod_values(const metrics::PodScope& /*pods*/, const metrics::Metric& /*metric*/,
                  Callback<metrics::ByPod<kube::Quantity>> done) override {
    done(fail(kOnlyUsage));
  }
  void object_value(const std::string& /*ns*/, const kube::Reference& /*object*/,
                    const metrics::Metric& /*metric*/, Callback<kube::Quantity> done) override {
    done(fail(kOnlyUsage));
  }
  void external_values(const std::string& /*ns*/, const metrics::Metric& /*metric*/,
                       Callback<std::vector<kube::Quantity>> done) override {
    done(fail(kOnlyUsage));
  }

 private:
  static constexpr const char* kOnlyUsage = "this source has only CPU and memory";

  // Those that have both, by the value of `label`.
  void ask(const std::string& cpu, const std::string& memory, const std::string& label,
           Callback<metrics::NodeUsages> done);

  metrics::Prometheus& prometheus_;
};

}  // namespace headroom::app::report
