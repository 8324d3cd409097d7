#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/histories.h"
#include "kube/objects/pod.h"
#include "vpa/decision/amounts.h"
#include "vpa/recommender/packed_columns.h"
#include "vpa/recommender/usage.h"

namespace headroom::vpa {

// What all of a workload's pods use of one resource, hour by hour for eight days. Under an HPA, one pod's use
// only echoes its request. The total is the one figure that neither autoscaler moves. All hours but the last
// two are kept to five significant digits, with peaks rounded up.
class HourlyDemand {
 public:
  HourlyDemand() = default;
  explicit HourlyDemand(std::vector<kube::DemandHour> hours) : recent_(std::move(hours)) {}

  void add(Time time, double per_pod, int32_t pods);

  // Takes the hours that this lacks.
  void fill_from(const HourlyDemand& other);

  // With those that are set aside, since by the clock they are too old or still to come.
  std::vector<kube::DemandHour> hours_to_save() const;

  // per_pod_now() gives nothing until the next sample.
  void forget_present() { per_pod_now_.reset(); }

  std::vector<kube::DemandHour> hours() const;  // Oldest first.
  size_t size() const { return older_.rows() + recent_.size(); }
  Time newest() const { return recent_.empty() ? Time() : recent_.back().start; }
  std::optional<double> per_pod_now() const { return per_pod_now_; }

  // The level that the total has kept to through this hour and the one before.
  double sustained() const;

  // Over the hours, with `share` from 0 to 1. It is 0 if there are none.
  double quantile(float kube::DemandHour::* figure, double share) const;

 private:
  void keep(const std::vector<kube::DemandHour>& all);

  PackedColumns older_;
  std::vector<kube::DemandHour> recent_;
  std::vector<kube::DemandHour> aside_;
  std::optional<double> per_pod_now_;
};

// An HPA's utilization target. It divides by the very requests that a VPA sets.
struct HpaTarget {
  std::string autoscaler;  // The HPA's name.
  Resource resource = Resource::Cpu;
  std::string container;  // Empty for the whole pod.
  double utilization = 1;
  int32_t min_replicas = 1;
  int32_t max_replicas = 1;
  bool only_metric = true;
  double tolerance = kube::kDefaultTolerance;  // For scaling up.
  double reported_utilization = 0;             // In the HPA's status, which may be fresher than `demand`.
  const HourlyDemand* demand = nullptr;        // Whoever measures it fills this in.

  bool covers(const std::string& name) const { return container.empty() || container == name; }
  std::string series() const;  // cpu, or cpu/CONTAINER
  double requested_by(const kube::PodShape& pod) const;

  // Whether more replicas mean less of it for each. Memory is taken to, only if the HPA has nothing else.
  bool is_shared_out() const { return resource == Resource::Cpu || only_metric; }

  // Why pods should not be cut to `sized` with the load as it is, or while that is unknown.
  std::optional<Diagnostic> conflict_with(const kube::PodShape& present, const kube::PodShape& sized) const;

  // For a cut that the other pods must still be able to follow when the load has moved a little.
  HpaTarget with_less_tolerance() const;
};

// Targets on a whole pod come first.
std::vector<HpaTarget> hpa_targets_of(const kube::Autoscaler& autoscaler,
                                      double default_tolerance = kube::kDefaultTolerance);

HourlyDemand past_demand(const HpaTarget& hpa_target, const PastUsage& past);

struct PairedRequest {
  double amount = 0;  // For all the containers that the HPA target covers.
  std::string why;    // It follows "the HPA NAME, ".
};

// For a resource that is shared out. Any size is as good as another while the HPA's range covers the load, so
// `present` stays if it can.
PairedRequest paired_request(const HpaTarget& hpa_target, double present);

// For a resource that is not: the least request at which it leaves the HPA to its other metrics.
PairedRequest unobtrusive_request(const HpaTarget& hpa_target);

}  // namespace headroom::vpa
