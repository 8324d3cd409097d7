#pragma once

#include "base/json_view.h"
#include "metrics-adapter/prometheus/client.h"

namespace headroom::metrics {

// The body of a successful reply, or what went wrong, with its HTTP status.
Result<std::string> body_of(Result<http::Response> response);

// What the decoders below read.
JsonView data_of(JsonView reply, bool accepts_partial);

// A vector, a matrix or a scalar.
Prometheus::Answer decode_result(JsonView data);

std::vector<std::string> decode_names(JsonView data);
std::vector<std::string> decode_counter_names(JsonView metadata);

}  // namespace headroom::metrics
