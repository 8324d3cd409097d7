#pragma once

#include "base/http/client.h"
#include "kube/client/config.h"

namespace headroom::kube {

struct Credentials {
  http::Endpoint endpoint;
  http::Headers headers;
  Time refresh_at = Time::max();
  Time expires = Time::max();
};

// Reads the config's files and runs its exec plugin, so it may block.
Result<Credentials> load_credentials(const ClientConfig& config, Time now);

}  // namespace headroom::kube
