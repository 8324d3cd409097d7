#pragma once

#include <optional>
#include <vector>

#include "kube/objects/autoscaling/histories.h"

namespace headroom::vpa {

// What all of a workload's pods use of one resource, hour by hour for eight days. Under an HPA, one pod's use
// only echoes its request. The total is the one figure that neither autoscaler moves.
class HourlyDemand {
 public:
  HourlyDemand() = default;
  explicit HourlyDemand(std::vector<kube::DemandHour> hours) : hours_(std::move(hours)) {}

  void add(Time time, double per_pod, int32_t pods);

  // Takes the hours that this lacks.
  void fill_from(const HourlyDemand& other);

  // With those that are set aside, since by the clock they are too old or still to come.
  std::vector<kube::DemandHour> hours_to_save() const;

  // per_pod_now() gives nothing until the next sample.
  void forget_present() { per_pod_now_.reset(); }

  const std::vector<kube::DemandHour>& hours() const { return hours_; }
  std::optional<double> per_pod_now() const { return per_pod_now_; }

  // The level that the total has kept to through this hour and the one before.
  double sustained() const;

  // Over the hours, with `share` from 0 to 1. It is 0 if there are none.
  double quantile(float kube::DemandHour::* figure, double share) const;

 private:
  std::vector<kube::DemandHour> hours_;  // Oldest first.
  std::vector<kube::DemandHour> aside_;
  std::optional<double> per_pod_now_;
};

}  // namespace headroom::vpa
