#pragma once

#include "base/series/samples.h"

namespace headroom::series {

// CSV and its relatives, in the order of the file.
Result<std::vector<Sample>> read_delimited(std::string_view text, const SeriesOptions& options);

}  // namespace headroom::series
