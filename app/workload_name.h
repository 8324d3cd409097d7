#pragma once

#include <string>

#include "kube/objects/meta.h"

namespace headroom::app {

// KIND/NAME as kubectl takes it, or a Deployment's name alone. A custom kind is written with its capital
// letter: Rollout/web. The result has no API version.
Result<kube::Reference> parse_workload(const std::string& text);

// The same, or hpa/NAME, autoscaler/NAME or vpa/NAME.
Result<kube::Reference> parse_object(const std::string& text);

// As parse_workload takes it.
std::string workload_text(const std::string& kind, const std::string& name);

}  // namespace headroom::app
