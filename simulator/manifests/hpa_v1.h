#pragma once

#include <string>

#include "base/json_view.h"

namespace headroom::simulator {

// An autoscaling/v1 HPA as autoscaling/v2 JSON, with the metrics and the behavior that v1 keeps in
// annotations. Throws DecodeError.
std::string convert_hpa_v1(JsonView object);

}  // namespace headroom::simulator
