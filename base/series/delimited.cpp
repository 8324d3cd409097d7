#include "base/series/delimited.h"

#include <algorithm>
#include <array>
#include <deque>

#include "base/series/layout.h"
#include "base/series/numbers.h"
#include "base/series/times.h"
#include "base/text.h"

namespace headroom::series {
namespace {

// A comment, a spreadsheet's summary, or the header again where two exports were joined.
bool is_aside(const Row& row, const Layout& layout) {
  static constexpr auto kSummaries = std::to_array<std::string_view>(
      {"total", "totals", "grand total", "sum", "average", "mean", "min", "max"});
  const std::string_view time = row.at(layout.time_column);
  if (row.is_comment() || (layout.time_column == 0 && time.starts_with('#'))) return true;
  if (!time.empty() && is_digit(time.front())) return false;
  const auto is_summary = [](std::string_view cell) {
    return std::ranges::count(kSummaries, lowercase(cell)) > 0;
  };
  return row.cells == layout.header.cells || is_summary(time.empty() ? row.cells.front() : time);
}

std::string unescaped(std::string_view name) {
  std::string text(name);
  const auto doubled = std::ranges::unique(text, [](char a, char b) { return a == '"' && b == '"'; });
  text.erase(doubled.begin(), doubled.end());
  return text;
}

// Columns of text are no candidates. An empty one with a name is: the series that was meant may have no data.
std::vector<Candidate> find_candidates(const Layout& layout) {
  enum class Holds : uint8_t { Nothing, Text, Numbers, Times };
  std::vector<Holds> columns(
      std::max({layout.width, layout.time_column + 1, layout.clock_column.value_or(0) + 1}));
  columns[layout.time_column] = columns[layout.clock_column.value_or(layout.time_column)] = Holds::Times;
  auto undecided = std::ranges::count(columns, Holds::Nothing);
  RowReader rows = layout.body;
  for (Row row; undecided > 0 && rows.next(row);) {
    for (size_t i = 0; i < std::min(columns.size(), row.cells.size()); ++i) {
      if (columns[i] >= Holds::Numbers || is_missing(row.cells[i])) continue;
      columns[i] = is_number(row.cells[i]) ? Holds::Numbers : Holds::Text;
      if (columns[i] == Holds::Numbers) --undecided;
    }
  }
  std::vector<Candidate> candidates;
  for (size_t i = 0; i < layout.width; ++i) {
    const std::string_view name = layout.header.at(i);
    if (columns[i] == Holds::Numbers || (columns[i] == Holds::Nothing && !name.empty()) ||
        lowercase(name) == "value")
      candidates.push_back({i, unescaped(name)});
  }
  // pandas and R number the rows in a first column with no name.
  if (candidates.size() > 1 && !layout.header.cells.empty() && candidates[0].index == 0 &&
      candidates[0].name.empty())
    candidates.erase(candidates.begin());
  return candidates;
}

struct Columns {
  explicit Columns(size_t rows) {
    times.reserve(rows);
    values.reserve(rows);
    time_of_value.reserve(rows);
  }

  std::vector<Cell> times;
  std::vector<Cell> values;           // Without the gaps.
  std::vector<size_t> time_of_value;  // An index in `times`.
  std::deque<std::string> joined;     // Holds the times that were made of two cells.
};

Result<> collect(const Layout& layout, size_t value_column, Columns& columns) {
  RowReader rows = layout.body;
  for (Row row; rows.next(row);) {
    if (is_aside(row, layout)) continue;
    if (row.width() > layout.width) {
      return fail("line {}: {} is in column {}, but the table has {}; put quotes around a cell that holds {}",
                  row.line, quote(row.at(row.width() - 1)), row.width(), layout.width,
                  quote(std::string(1, rows.separator())));
    }
    std::string_view time = row.at(layout.time_column);
    if (layout.clock_column)
      time = columns.joined.emplace_back(fmt::format("{} {}", time, row.at(*layout.clock_column)));
    if (!is_missing(row.at(value_column))) {
      columns.values.push_back({row.at(value_column), row.line});
      columns.time_of_value.push_back(columns.times.size());
    }
    // The date of a gap may be the one that settles the order of day and month.
    columns.times.push_back({time, row.line});
  }
  return {};
}

}  // namespace

Result<std::vector<Candidate>> list_columns(std::string_view text) {
  const Result<Layout> layout = find_layout(text);
  if (!layout) return fail(layout.error());
  std::vector<Candidate> candidates = find_candidates(*layout);
  if (candidates.empty()) return fail("line {}: the header names no column of numbers", layout->header.line);
  return candidates;
}

Result<std::vector<Sample>> read_column(std::string_view text, size_t column, const SeriesOptions& options) {
  const Result<Layout> layout = find_layout(text);
  if (!layout) return fail(layout.error());
  Columns columns(std::ranges::count(text, '\n') + 1);
  if (const Result<> collected = collect(*layout, column, columns); !collected)
    return fail(collected.error());
  const auto times = read_times(columns.times, options.date_order, options.zone);
  if (!times) return fail(times.error());
  const auto values = read_numbers(columns.values, options.decimal_mark, layout->body.separator());
  if (!values) return fail(values.error());

  std::vector<Sample> samples;
  samples.reserve(values->size());
  for (size_t i = 0; i < values->size(); ++i) {
    const auto [cell, line] = columns.values[i];
    const bool bare = is_digit(cell.back()) || cell.back() == '.';
    samples.push_back({{(*times)[columns.time_of_value[i]], (*values)[i]}, line, bare ? '\0' : cell.back()});
  }
  return samples;
}

Result<std::vector<Sample>> read_delimited(std::string_view text, const SeriesOptions& options) {
  return list_columns(text)
      .and_then([&](const std::vector<Candidate>& candidates) { return choose(candidates, options.column); })
      .and_then([&](size_t column) { return read_column(text, column, options); });
}

}  // namespace headroom::series
