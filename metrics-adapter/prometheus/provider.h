#pragma once

// metrics-adapter/prometheus/ answers for metrics from Prometheus, by prometheus-adapter's rule files or by
// the series' own names. past/ reads history from it.

#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/serving/ttl_cache.h"
#include "metrics-adapter/prometheus/catalog.h"
#include "metrics-adapter/prometheus/past/workload_pods.h"

namespace headroom::metrics {

// Metrics from Prometheus, and the past of every metric.
class PrometheusProvider final : public Provider, public UsageProvider {
 public:
  PrometheusProvider(Loop& loop, Prometheus& prometheus, const kube::Kinds& kinds,
                     std::optional<Rules> rules);

  // The old rules answer until the new ones have been listed.
  void replace_rules(Rules rules);
  const ResourceRules* resource_rules() const { return resource_rules_ ? &*resource_rules_ : nullptr; }

  // Looks for new series. Calls that overlap share one listing.
  void relist(Task done = {});
  bool has_tried_listing() const { return tried_at_.has_value(); }

  void list_metrics(std::set<MetricInfo>& available_metrics) const override {
    catalog_->list_metrics(available_metrics);
  }
  Support support(const MetricQuery& metric_query) const override;
  void ask(const MetricQuery& metric_query, Callback<MetricValues> done) override;

  // These two need a rule file with resourceRules.
  void usage_of(const std::vector<kube::PodPtr>& pods, Callback<Usages> done) override;
  void usage_of(const std::vector<NodePtr>& nodes, Callback<Usages> done) override;

  // The total over a workload's pods, past ones too, or over the series of another metric.
  void trace(const PastQuery& query, const kube::MetricId& metric, Duration step, Callback<Trace> done);

 private:
  void on_listed(const std::shared_ptr<Catalog>& listed, const Result<>& outcome);
  Result<Query> query_for(const std::string& metric, const QuerySubject& subject) const;
  std::shared_ptr<Catalog> catalog_of(Rules rules) const;
  template <class Ptr>
  void read_resources(const kube::Kind& kind, const std::vector<Ptr>& objects, const Callback<Usages>& done);
  template <class T>
  void unless_counter(const std::string& metric, const Query& query, Result<T> answer,
                      const Callback<T>& done);
  Result<Query> pods_query(const std::string& ns, const std::string& pattern,
                           const kube::MetricId& metric) const;
  void read_trace(const PastQuery& query, const kube::MetricId& metric, Duration step,
                  const Callback<Trace>& done);
  void read_pods_trace(const PastQuery& query, const kube::MetricId& metric, Duration step,
                       const Callback<Trace>& done);
  void read_object_trace(const PastQuery& query, const kube::MetricId& metric, Duration step,
                         const Callback<Trace>& done);

  Loop& loop_;
  Prometheus& prometheus_;
  const kube::Kinds& kinds_;
  std::optional<ResourceRules> resource_rules_;
  std::optional<ResourceRules> newest_resource_rules_;
  std::shared_ptr<Catalog> automatic_;
  std::shared_ptr<Catalog> catalog_;
  std::shared_ptr<Catalog> newest_;
  kube::TtlCache<bool> counters_{loop_, 10min};  // By Query::counter_test.
  std::vector<Task> awaiting_list_;
  std::optional<Duration> tried_at_;
  std::string list_failure_ = "its series have not been listed yet";
};

}  // namespace headroom::metrics
