#pragma once

#include "insight/monitoring/metrics_page.h"

namespace headroom::kube {
struct Cluster;
}

namespace headroom::metrics {
class Summaries;
class Survey;
}  // namespace headroom::metrics

// The metrics that describe the cluster. No label is called node, namespace, pod or container, since
// Prometheus gives those to the target that it scrapes. `summaries` may be null.
namespace headroom::insight {

struct Accounts;
class AlertTracker;

// Of the cluster, its nodes and its namespaces.
void write_account_series(MetricsPage& page, const Accounts& accounts, const metrics::Summaries* summaries);

void write_pod_series(MetricsPage& page, const kube::Cluster& cluster, const metrics::Survey& survey,
                      const metrics::Summaries* summaries);

void write_alert_series(MetricsPage& page, const AlertTracker& alerts);

}  // namespace headroom::insight
