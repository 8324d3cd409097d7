#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "inputs/traces/layout.h"
#include "inputs/traces/reader.h"

namespace headroom::traces {

// A date and time as it is written, before the order of its fields and its zone are settled.
struct RawTimestamp {
  std::array<int, 3> date{};
  SeriesOptions::DateOrder order = SeriesOptions::DateOrder::Detect;  // Set if the spelling shows it.
  std::optional<Duration> clock;
  std::optional<Duration> offset;
};

// Checks the shape only: the date may not exist.
std::optional<RawTimestamp> parse_timestamp(std::string_view text);

// Seconds, milliseconds, microseconds or nanoseconds since 1970. Only times from 1990 to 2100 count, which
// tells the units apart.
std::optional<Time> parse_epoch(std::string_view text);

// The instants that a column's cells stand for.
Result<std::vector<Time>> read_times(const std::vector<Cell>& cells, SeriesOptions::DateOrder order,
                                     const TimeZone& zone);

// The complaint about a cell.
std::string not_a_time(std::string_view text);

}  // namespace headroom::traces
