#pragma once

#include <optional>

#include "inputs/traces/layout.h"
#include "inputs/traces/reader.h"

namespace headroom::traces {

// Empty, NaN, a spreadsheet's error and the like.
bool is_missing(std::string_view text);

// With either decimal mark.
bool is_number(std::string_view text);

// With a decimal point.
std::optional<double> parse_plain_number(std::string_view text);

// In base units: cores, bytes, seconds.
Result<std::vector<double>> read_numbers(const std::vector<Cell>& cells, SeriesOptions::DecimalMark mark,
                                         char separator);

}  // namespace headroom::traces
