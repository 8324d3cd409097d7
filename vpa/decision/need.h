#pragma once

#include <cmath>
#include <optional>
#include <vector>

#include "kube/objects/pod.h"
#include "vpa/decision/sizing.h"

namespace headroom::vpa {

// Of one resource of one container.
struct Change {
  const kube::Container* container = nullptr;
  Resource resource = Resource::Cpu;
  Size from;
  Size to;

  bool moves_request() const { return from.request != to.request; }
  bool grows() const { return moves_request() ? to.request > from.request : to.limit > from.limit; }
  double size() const { return from.request > 0 ? std::abs(to.request - from.request) / from.request : 1; }
  double of(const Amounts& amounts) const { return amount_for(amounts, container->name, resource); }
};

// They point into `present`.
std::vector<Change> changes_between(const kube::PodShape& present, const kube::PodShape& sized);

// How much a pod would gain from another size.
struct Need {
  bool out_of_memory = false;
  bool grows = false;
  double change = 0;  // The relative changes of its requests, summed.

  auto operator<=>(const Need&) const = default;
};

// Nothing, if going from `present` to `sized` is not worth it. It is if a request is missing or outside its
// policy or its bounds; if a limit is close to a peak; after an OOM kill or an undone cut; or, for a pod that
// is 12 hours old and a day of history, if it is a tenth off.
std::optional<Need> need_of(const kube::Pod& pod, const kube::PodShape& present, const kube::PodShape& sized,
                            const Guidance& guidance, Time now);

// Old enough for a small change to be worth making.
bool is_settled(const kube::Pod& pod, Time now);

bool meets_eviction_requirements(const kube::PodShape& present, const kube::PodShape& sized,
                                 const kube::VerticalSpec& spec);

// Whether any of its requests is below that amount.
bool requests_below(const kube::PodShape& pod, const Amounts& amounts);

bool restarts_a_container(const kube::PodShape& present, const kube::PodShape& sized);

// The kubelet has yet to give it all that its spec asks for.
bool is_resizing(const kube::Pod& pod);

inline bool is_of_job(const kube::Pod& pod) {
  return pod.meta.controller->kind == "Job";
}

bool was_killed_lately(const kube::Pod& pod, Time now);

// The highest of each container among the pods. `side` is its requests or its limits.
Amounts largest_among(const std::vector<kube::PodPtr>& pods, const kube::PodShape& newest,
                      kube::ResourceList kube::Container::* side);

}  // namespace headroom::vpa
