#pragma once

#include <map>
#include <string>

#include "kube/objects/meta.h"
#include "metrics-adapter/prometheus/client.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

struct PastQuery {
  std::string ns;
  kube::Reference workload;  // Its pods, past and present, are known by their names.
  Time from;
  Time to;
};

// What the replicas of a container used together, at one time.
struct Total {
  Time time;
  double amount = 0;
  int32_t replicas = 0;
};

// One replica's share. Times must not fall.
void add_to(std::vector<Total>& totals, Time time, double amount);

struct ContainerPast {
  Usage usage;
  PerResource<std::vector<Total>> totals;
};

using PastUsage = std::map<std::string, ContainerPast>;  // By container, those that are gone too.

// Reads use and throttling from cAdvisor's series, and OOM kills from those and from kube-state-metrics'.
// It always answers, and later, unless `prometheus` goes first.
void load_past_usage(metrics::Prometheus& prometheus, const PastQuery& query, Callback<PastUsage> done);

}  // namespace headroom::vpa
