#pragma once

#include <deque>
#include <optional>
#include <string>

#include "hpa/decision/proposal.h"
#include "kube/objects/autoscaling/autoscaler.h"

// Total demand is what gets forecast, since utilisation and replicas move with our own decisions.
namespace headroom::hpa {

// Whether the metric's whole value has a target, which says nothing of what one replica can take on.
bool has_value_target(const kube::MetricSpec& metric);

// The name under which a metric's demand is learned. It leaves out the target's amount, so that editing
// that loses no history.
std::string series_name(const kube::MetricSpec& metric);

// How many pods shared the load at a recent time. Samples lag, so after a scale-down the pods that are left
// still show the smaller share that they had before it.
class DepartedPods {
 public:
  void record(const std::vector<kube::PodPtr>& pods, Time now);
  int departed_since(Time time) const;

 private:
  struct Departure {
    Time last_seen;
    int pods = 0;
  };

  std::deque<Departure> departures_;
  Departure previous_;
};

struct Demand {
  double total = 0;
  double per_replica = 0;  // What one replica takes on at the metric's target.
  bool throttled = false;  // Most pods are at their CPU limit, so the real demand is higher.
};

// Nothing if the reading says too little.
std::optional<Demand> measure_demand(const kube::MetricSpec& metric, const Reading& reading,
                                     const DepartedPods& departed_pods);

}  // namespace headroom::hpa
