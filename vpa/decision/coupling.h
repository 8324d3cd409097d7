#pragma once

#include <string>
#include <vector>

#include "kube/objects/autoscaler.h"
#include "kube/objects/pod.h"
#include "vpa/decision/demand.h"
#include "vpa/recommender/resource.h"

namespace headroom::vpa {

// An HPA's utilization target. It divides by the very requests that a VPA sets.
struct Coupling {
  std::string autoscaler;  // Its name.
  Resource resource = Resource::Cpu;
  std::string container;  // Empty for the whole pod.
  double utilization = 1;
  int32_t min_replicas = 1;
  int32_t max_replicas = 1;
  bool only_metric = true;
  const Demand* demand = nullptr;  // Whoever measures it fills this in.

  bool covers(const std::string& name) const { return container.empty() || container == name; }
  std::string series() const;  // cpu, or cpu/CONTAINER
  double requested_by(const kube::PodShape& pod) const;

  // Whether more replicas mean less of it for each. Memory is taken to, only if the HPA has nothing else.
  bool is_shared_out() const { return resource == Resource::Cpu || only_metric; }

  // Whether pods of this size would make the HPA add replicas, with the load as it is. If unknown, yes.
  bool would_lurch(double request) const;
};

// Those on a whole pod come first.
std::vector<Coupling> couplings_of(const kube::Autoscaler& autoscaler);

struct PairedRequest {
  double amount = 0;  // For all the containers that the coupling covers.
  std::string why;    // It follows "the HPA NAME, ".
};

// For a resource that is shared out. Any size is as good as another while the HPA's range covers the load, so
// `present` stays if it can. Otherwise it moves by a step, if it may, that the HPA takes in its stride.
enum class Pace : uint8_t { Wait, Step, AllAtOnce };
PairedRequest paired_request(const Coupling& coupling, double present, Pace pace);

// For a resource that is not: the least request at which it leaves the HPA to its other metrics.
PairedRequest unobtrusive_request(const Coupling& coupling);

}  // namespace headroom::vpa
