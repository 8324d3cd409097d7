#pragma once

#include "kube/objects/api_resource.h"

namespace headroom::kube {

inline const ApiResource kConfigMaps{"", "v1", "configmaps", "ConfigMap"};

}  // namespace headroom::kube
