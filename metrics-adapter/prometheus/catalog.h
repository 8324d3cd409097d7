#pragma once

#include <memory>

#include "metrics-adapter/prometheus/client.h"
#include "metrics-adapter/prometheus/rules.h"
#include "metrics-adapter/provider.h"

namespace headroom::metrics {

// Which metrics Prometheus's series stand for. It lists names, and never the series, of which there are
// millions.
class Catalog {
 public:
  virtual ~Catalog() = default;

  // What cannot be listed stays as it was.
  virtual void relist(Callback<> done) = 0;

  virtual void list_metrics(std::set<MetricInfo>& available_metrics) const = 0;

  // A null kind means an external metric.
  virtual Provider::Support support(const std::string& metric, const kube::Kind* kind) const = 0;

  // For a metric that the catalog does not support.
  virtual std::string why_absent(const std::string& metric) const = 0;

  // Only for a metric that the catalog supports.
  virtual Result<Query> query_for(const std::string& metric, const QuerySubject& subject) const = 0;
};

// `automatic` may be null. It answers for the names that no rule gives, and is left out of discovery.
std::shared_ptr<Catalog> rule_catalog(Prometheus& prometheus, const kube::Kinds& kinds,
                                      std::vector<Rule> rules, std::shared_ptr<Catalog> automatic);

// The automatic metrics: a series that has a namespace is a metric there, of each object that a label names
// and external too. A counter is a rate.
std::shared_ptr<Catalog> default_catalog(Prometheus& prometheus, const kube::Kinds& kinds);

}  // namespace headroom::metrics
