#pragma once

#include "app/flags/flags.h"
#include "inputs/cluster/copy.h"

namespace headroom::app {

// `headroom simulate --drain`.
Result<> report_drain(const inputs::ClusterSource& source, const std::string& ns,
                      const std::vector<std::string>& nodes, Output format, std::ostream& out,
                      std::ostream& errors);

}  // namespace headroom::app
