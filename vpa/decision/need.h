#pragma once

#include "kube/objects/pod.h"
#include "kube/objects/vertical_autoscaler.h"

namespace headroom::vpa {

// How much a pod would gain from another size.
struct Need {
  bool out_of_memory = false;
  bool grows = false;
  double change = 0;  // The relative changes of its requests, summed.

  auto operator<=>(const Need&) const = default;
};

// Nothing, if going from `present` to `sized` is not worth it. It is if a request is missing or outside its
// policy or its bounds; after an OOM kill; or, for a pod that is 12 hours old and a day of history, if it is
// a tenth off.
std::optional<Need> need_of(const kube::Pod& pod, const kube::PodShape& present, const kube::PodShape& sized,
                            const kube::VerticalAutoscaler& vpa, Time now);

bool has_short_history(const kube::VerticalAutoscaler& vpa, const std::string& container);

bool meets_eviction_requirements(const kube::PodShape& present, const kube::PodShape& sized,
                                 const kube::VerticalSpec& spec);

bool restarts_a_container(const kube::PodShape& present, const kube::PodShape& sized);

// The kubelet has yet to give it all that its spec asks for.
bool is_resizing(const kube::Pod& pod);

bool was_killed_lately(const kube::Pod& pod, Time now);

}  // namespace headroom::vpa
