#pragma once

#include <string>

#include "kube/objects/meta.h"

namespace headroom::app {

// KIND/NAME as kubectl takes it, or a Deployment's name alone. A custom kind is written with its capital
// letter: Rollout/web. The result has no API version.
Result<kube::Reference> parse_workload(const std::string& text);

}  // namespace headroom::app
