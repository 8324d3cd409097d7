#include "inputs/traces/layout.h"

#include <algorithm>
#include <array>

#include "base/text/text.h"
#include "inputs/traces/cells/cells.h"

namespace headroom::traces {
namespace {

constexpr size_t kMostTitleRows = 100;
constexpr size_t kMostColumns = 10000;

// Commas and spaces come last, since they also occur inside numbers and dates.
constexpr std::string_view kSeparators = "\t;|, ";

bool is_time(std::string_view text) {
  return parse_epoch(text) || parse_timestamp(text);
}

bool names_time(std::string_view text) {
  constexpr size_t kLongestName = 200;  // This is asked for every row, so its cost must be bounded.
  const std::string name = lowercase(text.substr(0, kLongestName));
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
      find_cell(row, [](std::string_view cell) { return !is_number(cell) && parse_timestamp(cell); });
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
  const std::string_view time = row.at(time_column);
  if (row.is_comment() || names_time(time)) return false;
  if (is_time(time)) return true;
  return (below_header || std::ranges::any_of(time, is_digit)) && has_number_beside(row, time_column);
}

// Moves the body on to the first row of data, and keeps the header.
void pass_titles(Layout& layout, size_t anchor_line) {
  RowReader rows = layout.body;
  for (Row row; rows.next(row) && row.line < anchor_line;) {
    const bool below_header = names_time(layout.header.at(layout.time_column));
    if (is_data(row, layout.time_column, below_header)) continue;
    layout.body = rows;
    const bool is_title = row.width() < 2 || row.is_comment() || find_cell(row, is_time);
    // A row of units may follow the header.
    if (!is_title && (!below_header || names_time(row.at(layout.time_column)))) layout.header = row;
  }
}

std::optional<size_t> find_clock(const Anchor& anchor) {
  const std::string_view date = anchor.row.at(anchor.time_column);
  const std::optional<RawTimestamp> timestamp = parse_timestamp(date);
  if (!timestamp || timestamp->clock) return std::nullopt;
  return find_cell(anchor.row, [&](std::string_view cell) {
    return cell.find(':') != std::string_view::npos && parse_timestamp(fmt::format("{} {}", date, cell));
  });
}

// Between spaces, a word may belong to the time or to the number, as PM and Ki do.
bool has_loose_words(const Layout& layout, const Row& row) {
  for (size_t i = 0; i < row.width(); ++i) {
    if (i != layout.time_column && i != layout.clock_column && !is_number(row.cells[i])) return true;
  }
  return false;
}

bool starts_with_digit(std::string_view cell) {
  return !cell.empty() && is_digit(cell.front());
}

std::string why_not_data(const Row& row) {
  if (const auto time = find_time(row, {})) {
    const std::string_view beside = row.at(*time == 0 ? 1 : 0);
    if (beside.empty()) return "no number stands beside this time, or beside any other";
    return fmt::format("{} is not a number, or has an unknown unit, and no other row has a number",
                       quote(beside));
  }
  const auto counts_days = [](std::string_view cell) {
    const double number = parse_plain_number(cell).value_or(0);
    return number > 36526 && number < 73051;  // From 2000 to 2100.
  };
  const std::optional<size_t> days = find_cell(row, counts_days);
  // The first cell may be the name of the row's series.
  if (!days || (*days > 0 && starts_with_digit(row.at(0))))
    return not_a_time(row.at(find_cell(row, starts_with_digit).value_or(0)));
  return not_a_time(row.at(*days)) + "; if it is a spreadsheet's date, format the column as dates";
}

// Explains by the first row that was meant to be data.
std::string no_table(std::string_view text) {
  const std::string_view start = text.substr(0, 4096);
  const auto* separator =
      std::ranges::find_if(kSeparators, [&](char c) { return start.find(c) != std::string_view::npos; });
  RowReader rows(text, separator == kSeparators.end() || *separator == ' ' ? ',' : *separator);
  for (Row row; rows.next(row) && row.line <= kMostTitleRows;) {
    if (find_cell(row, starts_with_digit)) return fmt::format("line {}: {}", row.line, why_not_data(row));
  }
  return fmt::format(
      "it has no row with a time and a number, like 2026-01-31T09:00:00Z,1.5, in its first {} lines",
      kMostTitleRows);
}

}  // namespace

std::string unescaped(std::string_view name) {
  std::string text(name);
  const auto doubled = std::ranges::unique(text, [](char a, char b) { return a == '"' && b == '"'; });
  text.erase(doubled.begin(), doubled.end());
  return text;
}

size_t Row::width() const {
  size_t count = cells.size();
  while (count > 0 && cells[count - 1].empty()) --count;
  return count;
}

void RowReader::skip_spaces() {
  while (rest_.starts_with(' ') || (rest_.starts_with('\t') && separator_ != '\t')) rest_.remove_prefix(1);
}

// A quote that is not closed at the end of a cell is plain text, so a stray one swallows no rows.
bool RowReader::take_quoted_cell(Row& row) {
  if (!rest_.starts_with('"')) return false;
  size_t close = rest_.find('"', 1);
  while (close != std::string_view::npos && rest_.substr(close).starts_with("\"\""))
    close = rest_.find('"', close + 2);
  if (close == std::string_view::npos) return false;
  size_t end = close + 1;
  while (end < rest_.size() && rest_[end] == ' ' && separator_ != ' ') ++end;
  if (end < rest_.size() && !ends_cell(rest_[end])) return false;

  const std::string_view inside = rest_.substr(1, close - 1);
  row.cells.push_back(trim(inside));
  line_ += std::ranges::count(inside, '\n');
  rest_.remove_prefix(end);
  return true;
}

void RowReader::take_plain_cell(Row& row) {
  std::string_view cell(rest_.begin(), std::ranges::find_if(rest_, [this](char c) { return ends_cell(c); }));
  rest_.remove_prefix(cell.size());
  while (cell.ends_with(' ') || cell.ends_with('\t')) cell.remove_suffix(1);
  row.cells.push_back(cell);
}

void RowReader::take_row(Row& row) {
  row.line = line_;
  row.cells.clear();
  while (true) {
    skip_spaces();
    if (!take_quoted_cell(row)) take_plain_cell(row);
    if (!rest_.starts_with(separator_)) break;
    rest_.remove_prefix(1);
  }
  if (rest_.starts_with('\r')) rest_.remove_prefix(1);
  if (rest_.starts_with('\n')) rest_.remove_prefix(1);
  ++line_;
}

bool RowReader::next(Row& row) {
  while (!rest_.empty()) {
    take_row(row);
    if (row.width() > 0 && !row.cells.front().starts_with("```")) return true;
  }
  return false;
}

bool is_aside(const Row& row, const Layout& layout) {
  static constexpr auto kSummaries = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "average", "mean", "min", "max"});
  const std::string_view time = row.at(layout.time_column);
  if (row.is_comment() || (layout.time_column == 0 && time.starts_with('#'))) return true;
  if (starts_with_digit(time)) return false;
  const auto is_summary = [](std::string_view cell) {
    return std::ranges::count(kSummaries, lowercase(cell)) > 0;
  };
  return row.cells == layout.header.cells || is_summary(time.empty() ? row.cells.front() : time);
}

Layout find_layout(std::string_view text) {
  const std::optional<Anchor> anchor = find_anchor(text);
  if (!anchor) reject("{}", no_table(text));
  Layout layout{.body = RowReader(text, anchor->separator),
                .time_column = anchor->time_column,
                .clock_column = find_clock(*anchor)};
  pass_titles(layout, anchor->row.line);
  if (anchor->separator == ' ' && layout.header.width() < anchor->row.width() &&
      has_loose_words(layout, anchor->row))
    reject("{}", no_table(text));
  // Spaces split a date from its time of day, but not the name above them.
  if (anchor->separator == ' ' && layout.clock_column && layout.header.width() + 1 == anchor->row.width())
    layout.header.cells.insert(layout.header.cells.begin() + static_cast<ptrdiff_t>(*layout.clock_column),
                               "");
  layout.width = layout.header.cells.empty() ? anchor->row.cells.size() : layout.header.width();
  if (layout.width > kMostColumns)
    reject("it has {} columns, and the limit is {}", layout.width, kMostColumns);
  return layout;
}

}  // namespace headroom::traces
