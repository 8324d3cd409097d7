#pragma once

#include <optional>

#include "base/http/url.h"
#include "base/process.h"

namespace headroom::http {

// The proxy that HTTPS_PROXY, HTTP_PROXY and NO_PROXY choose for a server, by Go's rules.
Result<std::optional<Url>> proxy_from_environment(const Url& server, const Environment& environment);

}  // namespace headroom::http
