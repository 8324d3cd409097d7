#pragma once

#include "base/series/samples.h"

namespace headroom::series {

// The reply to a range query, or its list of series alone, as `promtool query range -o json` prints.
Result<std::vector<Sample>> read_prometheus(std::string_view json, const std::string& column);

}  // namespace headroom::series
