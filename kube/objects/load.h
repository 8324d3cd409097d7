#pragma once

#include "base/load.h"
#include "kube/objects/quantity.h"

namespace headroom::kube {

// The entries for cpu and memory. One that is missing counts as 0.
Load load_of(const ResourceList& amounts);

// The same of the resources in which capacity is lent.
Load lent_load_of(const ResourceList& amounts);

}  // namespace headroom::kube
