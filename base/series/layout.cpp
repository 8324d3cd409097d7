#include "base/series/layout.h"

#include <algorithm>

#include "base/series/numbers.h"
#include "base/series/stamp.h"
#include "base/text.h"

namespace headroom::series {
namespace {

constexpr size_t kMostTitleRows = 100;
constexpr size_t kMostColumns = 10000;

// Commas and spaces come last, since they also occur inside numbers and dates.
constexpr std::string_view kSeparators = "\t;|, ";

bool is_time(std::string_view text) {
  return parse_epoch(text) || parse_stamp(text);
}

bool names_time(std::string_view text) {
  const std::string name = lowercase(text);
  return name.starts_with("time") || name.starts_with("date") || name.ends_with("time") || name == "ts" ||
         name.starts_with("epoch");
}

template <class Fits>
std::optional<size_t> find_cell(const Row& row, Fits fits) {
  const auto found = std::ranges::find_if(row.cells, fits);
  return found == row.cells.end() ? std::nullopt : std::optional<size_t>(found - row.cells.begin());
}

// A count of bytes can look like seconds since 1970, so the header and spelled-out dates go first.
std::optional<size_t> find_time(const Row& row, const Row& above) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (names_time(above.at(i)) && is_time(row.cells[i])) return i;
  }
  const auto spelled =
      find_cell(row, [](std::string_view cell) { return !is_number(cell) && parse_stamp(cell); });
  return spelled ? spelled : find_cell(row, is_time);
}

bool has_number_beside(const Row& row, size_t time_column) {
  for (size_t i = 0; i < row.cells.size(); ++i) {
    if (i != time_column && is_number(row.cells[i])) return true;
  }
  return false;
}

// The first row with a time and a number. It shows that the separator is right.
struct Anchor {
  char separator = ',';
  Row row;
  size_t time_column = 0;
};

std::optional<Anchor> find_anchor(std::string_view text, char separator) {
  RowReader rows(text, separator);
  Row above;
  size_t titles = 0;
  for (Row row; titles <= kMostTitleRows && rows.next(row);) {
    const bool may_be_data = row.cells.size() > 1 && !row.is_comment();
    const std::optional<size_t> time = may_be_data ? find_time(row, above) : std::nullopt;
    if (time && has_number_beside(row, *time)) return Anchor{separator, row, *time};
    if (time) continue;
    above = row;
    ++titles;
  }
  return std::nullopt;
}

std::optional<Anchor> find_anchor(std::string_view text) {
  if (text.starts_with("sep=") && text.size() > 4 && kSeparators.find(text[4]) != std::string_view::npos)
    return find_anchor(text, text[4]);
  std::optional<Anchor> best;
  for (const char separator : kSeparators) {
    if (separator == ' ' && best) break;  // Any title can hold a date and a number between spaces.
    std::optional<Anchor> anchor = find_anchor(text, separator);
    if (anchor && (!best || anchor->row.line < best->row.line)) best = std::move(anchor);
  }
  return best;
}

// A damaged row counts too, so that it is reported and not taken for a title.
bool is_data(const Row& row, size_t time_column, bool below_header) {
  if (row.is_comment()) return false;
  const std::string_view time = row.at(time_column);
  if (is_time(time)) return true;
  return (below_header || std::ranges::any_of(time, is_digit)) && has_number_beside(row, time_column);
}

std::optional<size_t> find_clock(const Anchor& anchor) {
  const std::string_view date = anchor.row.at(anchor.time_column);
  const std::optional<Stamp> stamp = parse_stamp(date);
  if (!stamp || stamp->clock) return std::nullopt;
  return find_cell(anchor.row, [&](std::string_view cell) {
    return cell.find(':') != std::string_view::npos && parse_stamp(fmt::format("{} {}", date, cell));
  });
}

Error no_table(std::string_view text) {
  const std::string_view last = trim(text).substr(trim(text).find_last_of("\r\n") + 1);
  return {fmt::format(
      "found no row with both a time and a number, like 2026-01-31T09:00:00Z,1.5; its last line is {}",
      quote(last))};
}

}  // namespace

Result<Layout> find_layout(std::string_view text) {
  const std::optional<Anchor> anchor = find_anchor(text);
  if (!anchor) return fail(no_table(text));
  if (anchor->row.cells.size() > kMostColumns)
    return fail("line {}: it has more than the limit of {} columns", anchor->row.line, kMostColumns);

  RowReader rows(text, anchor->separator);
  Layout layout{.body = rows, .time_column = anchor->time_column, .clock_column = find_clock(*anchor)};
  for (Row row; rows.next(row) && row.line < anchor->row.line;) {
    const bool below_header = names_time(layout.header.at(layout.time_column));
    if (is_data(row, layout.time_column, below_header)) continue;
    layout.body = rows;
    // A title stands alone, and a row of units may follow the header.
    const bool is_title = row.width() < 2 || row.is_comment();
    if (names_time(row.at(layout.time_column)) ? row.width() > 1 : !is_title && !below_header)
      layout.header = row;
  }
  // Spaces split a date from its time of day, but not the name above them.
  if (anchor->separator == ' ' && layout.clock_column && layout.header.width() + 1 == anchor->row.width())
    layout.header.cells.insert(layout.header.cells.begin() + static_cast<ptrdiff_t>(*layout.clock_column),
                               "");
  layout.width = layout.header.cells.empty() ? anchor->row.cells.size() : layout.header.width();
  return layout;
}

}  // namespace headroom::series
