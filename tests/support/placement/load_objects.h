#pragma once

#include <string>

#include "kube/cluster.h"

namespace headroom::test {

// Puts each object of the YAML into the store of its kind. Its UID is its name.
void load_objects(kube::Cluster& cluster, const std::string& yaml);

}  // namespace headroom::test
