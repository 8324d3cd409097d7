#pragma once

#include "base/http/message.h"

namespace headroom::test {

// One plain HTTP request to a port on loopback. It throws if nothing answers.
http::Response call_port(int port, const http::Request& request);

}  // namespace headroom::test
