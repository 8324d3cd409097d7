#pragma once

#include <vector>

#include "vpa/decision/sizing.h"

namespace headroom::vpa {

// Puts back each size of `present` for which `keeps(resource, present, sized)` holds.
template <class Predicate>
void keep_where(kube::PodShape& sized, const kube::PodShape& present, const Predicate& keeps) {
  const auto from = kube::lasting_containers(present);
  const auto into = kube::lasting_containers(sized);
  for (size_t i = 0; i < from.size(); ++i) {
    for (const Resource resource : kResources) {
      const Size was = size_of(*from[i], resource);
      if (keeps(resource, was, size_of(*into[i], resource))) set_size(*into[i], resource, was);
    }
  }
}

// A new size without the growth of one resource, for a pod that finds no room for all of it.
struct PartialGrowth {
  kube::PodShape size;
  Amounts ceilings;  // The requests that stay as they are.
};

// One for each resource that grows. That which lets memory grow comes first.
std::vector<PartialGrowth> partial_growths(const kube::PodShape& running, const kube::PodShape& sized);

// Whether `sized` requests more of a resource than both `running` and `room` have. One that `room` does not
// name is not short.
bool outgrows(const kube::ResourceList& room, const kube::PodShape& running, const kube::PodShape& sized);

}  // namespace headroom::vpa
