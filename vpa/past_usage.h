#pragma once

#include <map>
#include <string>

#include "kube/objects/meta.h"
#include "metrics-adapter/prometheus/client.h"
#include "vpa/recommender/past.h"

namespace headroom::vpa {

struct PastQuery {
  std::string ns;
  kube::Reference workload;  // Its pods, past and present, are known by their names.
  Time from;
  Time to;
};

// Reads use and throttling from cAdvisor's series, and OOM kills from those and from kube-state-metrics'.
// It always answers, and later, unless `prometheus` goes first.
void load_past_usage(metrics::Prometheus& prometheus, const PastQuery& query, Callback<PastUsage> done);

}  // namespace headroom::vpa
