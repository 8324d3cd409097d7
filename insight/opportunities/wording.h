#pragma once

#include <string>

#include "base/load.h"
#include "insight/workloads/key.h"

namespace headroom::insight {

// "5.4 cores and 9 GiB", without a part that is next to nothing.
std::string load_text(Load load);

// shop/deployment/web, or node/a.
std::string subject_text(const WorkloadId& id);

// "kubectl VERB KIND/NAME -n NAMESPACE ARGUMENTS". It is empty if a name would mean something to a shell, as
// that of a pod's owner may.
std::string kubectl(std::string_view verb, const WorkloadId& object, std::string_view arguments);

}  // namespace headroom::insight
