#pragma once

// metrics-adapter/ is where every metric comes from. Controllers read a `Source`. `Adapter` joins the
// providers in scrape/ and prometheus/, and serving/ publishes them as the three metrics APIs.

#include "kube/cluster.h"
#include "metrics-adapter/provider.h"
#include "metrics-adapter/usage_pager.h"

namespace headroom::metrics {

// All of Headroom's own origins of metrics as one. The served APIs and this process's controllers both read
// it.
class Adapter final : public Source {
 public:
  static constexpr size_t kMostObjects = 10'000;  // Of one question for a custom metric.

  // Controllers get from `elsewhere` what no provider has, so the cluster's other adapters go on working.
  Adapter(Loop& loop, kube::Client& client, kube::Cluster& cluster, const kube::Kinds& kinds,
          Source& elsewhere)
      : loop_(loop), client_(client), cluster_(cluster), kinds_(kinds), elsewhere_(elsewhere) {}

  // Of providers that support a metric alike, the one that was added first is asked first.
  void add(Provider& provider) { providers_.push_back(&provider); }
  void add_first(Provider& provider) { providers_.insert(providers_.begin(), &provider); }
  void set_usage(UsageProvider& usage) { usage_ = &usage; }

  const kube::Cluster& cluster() const { return cluster_; }
  const kube::Kinds& kinds() const { return kinds_; }
  UsageProvider* usage() const { return usage_; }
  std::set<MetricInfo> available_metrics() const;

  // The pods that have not ended. No namespace means all.
  std::vector<kube::PodPtr> pods_of(const PodScope& scope) const;

  // The answer is empty only if the selector chooses no object.
  void ask(MetricQuery query, const Callback<MetricValues>& done);

  void pod_usage(const PodScope& pods, Callback<ByPod<Usage>> done) override;
  void node_usage(Callback<NodeUsages> done) override;
  void pod_values(const PodScope& pods, const Metric& metric, Callback<ByPod<kube::Quantity>> done) override;
  void object_value(const std::string& ns, const kube::Reference& object, const Metric& metric,
                    Callback<kube::Quantity> done) override;
  void external_values(const std::string& ns, const Metric& metric,
                       Callback<std::vector<kube::Quantity>> done) override;

 private:
  // `final` is false for a failure that leaves open whether the metric is ours at all.
  using Answered = std::function<void(Result<MetricValues>, bool final)>;
  struct Round;

  void look_up(MetricQuery query, const Answered& done);
  void list_names(MetricQuery query, const Answered& done);
  void start_round(MetricQuery query, const Answered& done);

  template <class Answer, class Convert, class Elsewhere>
  void ask_for_controller(MetricQuery query, Convert convert, const Elsewhere& ask_elsewhere,
                          Callback<Answer> done);

  Loop& loop_;
  kube::Client& client_;
  kube::Cluster& cluster_;
  const kube::Kinds& kinds_;
  Source& elsewhere_;
  std::vector<Provider*> providers_;
  UsageProvider* usage_ = nullptr;
  UsagePager pager_{loop_};
};

}  // namespace headroom::metrics
