#pragma once

// inputs/traces/cells/ parses the cells of a trace: times, and numbers with their units.

#include <algorithm>
#include <array>
#include <optional>
#include <string_view>
#include <vector>

#include "base/result.h"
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
std::vector<double> read_numbers(const std::vector<Cell>& cells, SeriesOptions::DecimalMark mark,
                                 char separator);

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
std::vector<Time> read_times(const std::vector<Cell>& cells, SeriesOptions::DateOrder order,
                             const TimeZone& zone);

// The complaint about a cell.
std::string not_a_time(std::string_view text);

// Where a column could not be read.
struct ReadFailure {
  size_t index = 0;
  bool ambiguous = false;  // Otherwise no convention reads past this item.
};

// A file keeps to one convention, such as day before month, so one item that fits only one settles all
// others. `read` takes an item and a convention, and gives an optional T.
template <class T, class Item, class Convention, class Read>
tl::expected<std::vector<T>, ReadFailure> read_consistently(const std::vector<Item>& items,
                                                            const std::vector<Convention>& conventions,
                                                            Read read) {
  std::optional<std::vector<T>> accepted;
  size_t furthest = 0;
  for (const Convention convention : conventions) {
    std::vector<T> values;
    values.reserve(items.size());
    for (const Item& item : items) {
      const std::optional<T> value = read(item, convention);
      if (!value) break;
      values.push_back(*value);
    }
    furthest = std::max(furthest, values.size());
    if (values.size() < items.size()) continue;
    if (accepted && values != *accepted) {
      const size_t differing = std::ranges::mismatch(values, *accepted).in1 - values.begin();
      return tl::unexpected(ReadFailure{differing, true});
    }
    accepted = std::move(values);
  }
  if (!accepted) return tl::unexpected(ReadFailure{furthest, false});
  return std::move(*accepted);
}

}  // namespace headroom::traces
