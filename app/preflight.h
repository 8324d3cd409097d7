#pragma once

#include <string>

#include "app/run.h"
#include "kube/client/client.h"

namespace headroom::app {

// Checks that the cluster answers, and allows all that these options will need.
void check_access(kube::Client& client, const std::string& origin, const RunOptions& options,
                  Callback<> done);

// A failed request, with what to do about it.
Error with_remedy(const Error& error, const std::string& origin);

}  // namespace headroom::app
