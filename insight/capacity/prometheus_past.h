#pragma once

#include "insight/capacity/history.h"
#include "metrics-adapter/prometheus/past/queries.h"

namespace headroom::insight {

// PromQL for what each node uses, under the label `node`. A rate is the mean over `window`.
std::string node_cpu_query(const metrics::PrometheusConfig& config, Duration window);
std::string node_memory_query(const metrics::PrometheusConfig& config);

struct ClusterPast {
  ClusterHistory history;
  metrics::Notes notes;
};

// Use is from cAdvisor's series, and all else from kube-state-metrics'. Pools and zones are known only where
// kube_node_labels has their labels. It always answers, unless `prometheus` goes first.
void load_cluster_past(metrics::Prometheus& prometheus, Time from, Time to, Callback<ClusterPast> done);

}  // namespace headroom::insight
