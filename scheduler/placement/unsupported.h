#pragma once

#include <string>
#include <vector>

#include "kube/objects/pod_constraints.h"

// What a pod may ask for that no plugin handles, named by the fields of its spec.
namespace headroom::placement {

// These keep the pod Pending, since any node might be a wrong one.
std::vector<std::string> unsupported_constraints(const kube::PodConstraints& constraints);

// These cannot make a node wrong, so the pod is placed without them.
std::vector<std::string> ignored_preferences(const kube::PodConstraints& constraints);

}  // namespace headroom::placement
