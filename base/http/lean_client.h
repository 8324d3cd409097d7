#pragma once

#include "base/async/real_loop.h"
#include "base/http/client.h"

namespace headroom::http {

// For the API server and for thousands of scraped servers, where cpprestsdk's CPU for each request and its
// memory for each connection would be too much. The clients of one server share their connections. An
// endpoint behind a proxy is left to cpprestsdk. It makes the process ignore SIGPIPE, which OpenSSL's writes
// can raise.
Connector lean_connector(RealLoop& loop);

}  // namespace headroom::http
