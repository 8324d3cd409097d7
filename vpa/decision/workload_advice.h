#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kube/objects/autoscaling/autoscaler.h"
#include "kube/objects/autoscaling/vertical_autoscaler.h"
#include "kube/objects/pod.h"
#include "kube/objects/policy.h"
#include "vpa/decision/amounts.h"
#include "vpa/recommender/advice.h"
#include "vpa/recommender/usage.h"

// The VPA's sizing, for the commands: `propose` and `size_pod`, as a VPA with default settings would call
// them.
namespace headroom::vpa {

struct WorkloadFacts {
  kube::PodShape pod;                                  // As it is now. Only its containers are advised.
  std::shared_ptr<const kube::Autoscaler> autoscaler;  // It may be null.
  std::vector<std::shared_ptr<const kube::LimitRange>> limit_ranges;
  bool is_job = false;  // Then several runs count as a day of history.
  bool requests_only = false;
};

struct WorkloadAdvice {
  // Each request and limit is what the pod gets. Where a container has no limit, it is the advised one.
  std::map<std::string, Advice> containers;
  std::optional<Diagnostic> limit;  // What keeps pods from the size that they need.

  // Sizes any template of the workload, such as the one in a manifest.
  std::function<kube::PodShape(const kube::PodShape&)> size;
};

WorkloadAdvice advise_workload(const WorkloadFacts& facts, const PastUsage& past, const Settings& settings);

// From what a recommender has written. Another than Headroom gives no confidence, limits or reasons.
WorkloadAdvice published_advice(const WorkloadFacts& facts, const kube::VerticalAutoscaler& vpa, Time now);

// A template, with what it leaves out, such as an injected sidecar, as in the pod that runs.
kube::PodShape with_what_is_missing(kube::PodShape pod, const kube::PodShape& running);

}  // namespace headroom::vpa
