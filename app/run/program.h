#pragma once

#include "app/run/component.h"

namespace headroom::app {

// Runs the components until a termination signal.
Result<> run(const RunOptions& options, std::vector<std::unique_ptr<Component>> components);

}  // namespace headroom::app
