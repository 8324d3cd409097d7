#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/policy.h"
#include "vpa/decision/cuts/safeguards.h"

namespace headroom::vpa {

// The request and limit of one resource. An amount of 0 is not set.
struct Size {
  double request = 0;
  double limit = 0;

  bool operator==(const Size&) const = default;
};

Size size_of(const kube::Container& container, Resource resource);
void set_size(kube::Container& container, Resource resource, Size size);

// A heap may yet grow to the size that a flag gives, so the memory limit is not lowered below this.
double limit_kept_for_heap(const kube::Container& container);

// What the API server holds a pod to.
struct AdmissionRules {
  std::vector<std::shared_ptr<const kube::LimitRange>> limit_ranges;
  kube::Requirements quota;  // The most that the whole pod may grow to.
};

// Why the API server would refuse the pod, if it would.
std::optional<std::string> objection_to(const kube::PodShape& pod, const AdmissionRules& rules);

// The quota, raised to what the pod has wherever that is more, so that only growth can exceed it.
kube::Requirements quota_for_growth(kube::Requirements quota, const kube::PodShape& pod);

// What a VPA asks of its pods.
struct Guidance {
  const kube::VerticalSpec& spec;
  const kube::Recommendation& recommendation;
  const Safeguards& safeguards;
};

// The bounds of "*" do not reach a native sidecar, which upstream leaves alone.
kube::ContainerPolicy policy_of(const kube::VerticalSpec& spec, const kube::Container& container);

// Whether its limit equals its request, and is to stay so.
bool keeps_limit_equal(const kube::PodShape& pod, const kube::Container& container, Resource resource);

// How far a pod may be lowered just now.
struct Floors {
  Amounts requests;  // One that is not here is not lowered.
  Amounts limits;
  bool is_new = false;  // Then a request below its floor is raised to it, as its siblings have that much.
  Amounts ceilings;     // On requests. They come before the floors and the policy.
};

// All the way to the target, for the containers that have enough history.
Floors floors_at_target(const Safeguards& safeguards);

// The floors of the one pod that a cut is tried on.
Floors floors_of_canary(const Safeguards& safeguards);

// The pod with each request as near to its target as the floors, its policy and the rules allow. Each limit
// keeps its ratio to the request, but stays above the peaks. Sizing the result again changes nothing, so the
// updater never replaces a pod that the webhook sized. A pod with pod-level resources is left alone.
kube::PodShape size_pod(const kube::PodShape& pod, const Guidance& guidance, const Floors& floors,
                        const AdmissionRules& rules = {});

// "app: cpu 1 to 250m, memory 1Gi to 300Mi, memory limit 2Gi to 1Gi"
std::string describe_change(const kube::PodShape& from, const kube::PodShape& to);

}  // namespace headroom::vpa
