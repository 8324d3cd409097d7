#pragma once

#include "metrics-adapter/prometheus/provider.h"
#include "metrics-adapter/provider.h"

namespace headroom::metrics {

// Resource metrics from Prometheus, by a rule file's resourceRules.
class RuleUsageProvider final : public UsageProvider {
 public:
  RuleUsageProvider(Prometheus& prometheus, const PrometheusProvider& rules, const kube::Kinds& kinds)
      : prometheus_(prometheus), rules_(rules), kinds_(kinds) {}

  void usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) override;
  void usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) override;

 private:
  template <class Ptr>
  void read(const kube::Kind& kind, const std::vector<Ptr>& objects, const Callback<Usages>& done);

  Prometheus& prometheus_;
  const PrometheusProvider& rules_;
  const kube::Kinds& kinds_;
};

}  // namespace headroom::metrics
