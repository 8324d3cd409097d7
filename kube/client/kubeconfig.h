#pragma once

#include <string>
#include <vector>

#include "kube/client/config.h"

namespace headroom::kube {

// Merges the files as kubectl does: the first to define a name wins. With no `context`, it takes the
// current one.
Result<ClientConfig> load_kubeconfig(const std::vector<std::string>& paths, const std::string& context);

}  // namespace headroom::kube
