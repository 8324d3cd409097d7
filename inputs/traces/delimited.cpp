#include <algorithm>
#include <array>
#include <cctype>
#include <deque>
#include <functional>
#include <map>
#include <set>

#include "base/text/text.h"
#include "inputs/traces/cells/cells.h"
#include "inputs/traces/layout.h"
#include "inputs/traces/samples.h"

namespace headroom::traces {
namespace {

struct TextColumn {
  size_t index = 0;
  std::string name;
  std::set<std::string_view> texts;
};

bool names_series(const TextColumn& column) {
  static constexpr auto kEndings = std::to_array<std::string_view>(
      {"series", "name",   "pod",       "container", "instance",   "replica", "group",
       "label",  "labels", "tags",      "scope",     "legend",     "query",   "metric",
       "host",   "node",   "namespace", "workload",  "deployment", "service", "job"});
  std::string letters = column.name;
  std::erase_if(letters, [](unsigned char c) { return std::isalpha(c) == 0; });
  if (letters.ends_with("id")) letters.resize(letters.size() - 2);
  return std::ranges::any_of(kEndings, [&](std::string_view ending) { return letters.ends_with(ending); });
}

bool numbers_pods(const SeriesCandidate& column) {
  const std::string name = lowercase(column.name);
  return name == "pod" || name == "series" || name == "instance" || name == "replica";
}

// Those whose header says so are best, since a remark or a state may change within one series.
std::vector<TextColumn> choose_labels(const std::vector<TextColumn>& all, size_t rows) {
  const auto where = [&](const auto& fits) {
    std::vector<TextColumn> some;
    std::ranges::copy_if(all, std::back_inserter(some), fits);
    return some;
  };
  std::vector<TextColumn> labels =
      where([](const TextColumn& c) { return c.texts.size() > 1 && names_series(c); });
  if (labels.empty()) {
    labels = where([&](const TextColumn& c) {
      return c.texts.size() > 1 && 3 * c.texts.size() <= rows && !c.texts.contains("") &&
             !parse_timestamp(*c.texts.begin());
    });
  }
  return labels.empty() ? where(names_series) : labels;
}

std::string name_of(const Row& row, const std::vector<TextColumn>& labels) {
  if (labels.size() == 1) return unescaped(row.at(labels.front().index));
  std::vector<std::string> pairs;
  for (const TextColumn& label : labels) {
    if (const std::string_view text = row.at(label.index); !text.empty())
      pairs.push_back(label.name + "=" + unescaped(text));
  }
  return join(pairs, ",");
}

// Which series each row belongs to, in a table that has a row for each pod and time.
struct RowLabels {
  std::vector<std::string> names;  // One empty name if no column tells series apart.
  std::vector<size_t> of_row;      // An index in `names`, for each row of data.
};

// `values` are the columns of numbers. One that only numbers the pods is taken out of them.
RowLabels label_rows(const Layout& layout, std::vector<SeriesCandidate>& values) {
  if (!std::ranges::all_of(values, numbers_pods)) std::erase_if(values, numbers_pods);
  std::set<size_t> taken{layout.time_column, layout.clock_column.value_or(layout.time_column)};
  for (const SeriesCandidate& value : values) taken.insert(value.index);
  std::vector<TextColumn> columns;
  for (size_t i = 0; i < layout.width; ++i) {
    if (!taken.contains(i)) columns.push_back({i, lowercase(layout.header.at(i)), {}});
  }
  size_t count = 0;
  RowReader rows = layout.body;
  for (Row row; rows.next(row);) {
    if (is_aside(row, layout)) continue;
    ++count;
    for (TextColumn& column : columns) {
      if (column.index >= row.cells.size()) break;
      column.texts.insert(row.at(column.index));
    }
  }

  constexpr size_t kMostLabels = 32;
  std::vector<TextColumn> labels = choose_labels(columns, count);
  labels.resize(std::min(labels.size(), kMostLabels));
  if (labels.empty()) return {std::vector<std::string>(1), std::vector<size_t>(count)};
  RowLabels labelled;
  std::map<std::string, size_t> known;
  rows = layout.body;
  for (Row row; rows.next(row);) {
    if (is_aside(row, layout)) continue;
    const auto [entry, is_new] = known.try_emplace(name_of(row, labels), known.size());
    if (is_new) labelled.names.push_back(entry->first);
    labelled.of_row.push_back(entry->second);
  }
  return labelled;
}

// One of the chosen columns, by its place among those, and one series of rows.
using Source = std::pair<size_t, size_t>;

// `series_of` takes the number of a row of data, and gives nothing for one that is not wanted.
std::map<Source, std::vector<TraceSample>> read_samples(
    const Layout& layout, const std::vector<SeriesCandidate>& columns, const SeriesOptions& options,
    const std::function<std::optional<size_t>(size_t)>& series_of) {
  std::vector<Cell> time_cells;
  std::vector<Cell> value_cells;                  // Without the gaps.
  std::vector<std::pair<size_t, Source>> places;  // Of each value: its row and its source.
  std::deque<std::string> joined;                 // Holds the times that were made of two cells.
  RowReader rows = layout.body;
  for (Row row; rows.next(row);) {
    if (is_aside(row, layout)) continue;
    if (row.width() > layout.width) {
      reject("line {}: {} is in column {}, but the table has {}; put quotes around a cell that holds {}",
             row.line, quote(row.at(row.width() - 1)), row.width(), layout.width,
             quote(std::string(1, rows.separator())));
    }
    std::string_view time = row.at(layout.time_column);
    if (layout.clock_column)
      time = joined.emplace_back(fmt::format("{} {}", time, row.at(*layout.clock_column)));
    const std::optional<size_t> series = series_of(time_cells.size());
    for (size_t i = 0; series && i < columns.size() && columns[i].index < row.cells.size(); ++i) {
      if (is_missing(row.at(columns[i].index))) continue;
      value_cells.push_back({row.at(columns[i].index), row.line});
      places.emplace_back(time_cells.size(), Source(i, *series));
    }
    // The date of a gap may be the one that settles the order of day and month.
    time_cells.push_back({time, row.line});
  }
  const std::vector<Time> times = read_times(time_cells, options.date_order, options.zone);
  const std::vector<double> values = read_numbers(value_cells, options.decimal_mark, rows.separator());
  std::map<Source, std::vector<TraceSample>> by_source;
  for (size_t i = 0; i < values.size(); ++i) {
    const auto [cell, line] = value_cells[i];
    const auto [row, source] = places[i];
    const bool bare = is_digit(cell.back()) || cell.back() == '.';
    by_source[source].push_back({{times[row], values[i]}, line, bare ? '\0' : cell.back()});
  }
  return by_source;
}

// Named for whichever of the two tells the series apart.
SeriesCandidate source_of(SeriesCandidate column, bool is_only_column, const SeriesCandidate& rows) {
  if (rows.name.empty()) return column;
  if (is_only_column) return rows;
  return {rows.index, column.name + " " + rows.name, true, column.chosen_by + "," + rows.chosen_by};
}

}  // namespace

// Columns of text are no candidates. An empty one with a name is: the series that was meant may have no data.
std::vector<SeriesCandidate> list_columns(const Layout& layout) {
  enum class Content : uint8_t { Nothing, Text, Numbers, Times };
  std::vector<Content> columns(
      std::max({layout.width, layout.time_column + 1, layout.clock_column.value_or(0) + 1}));
  columns[layout.time_column] = columns[layout.clock_column.value_or(layout.time_column)] = Content::Times;
  auto undecided = std::ranges::count(columns, Content::Nothing);
  RowReader rows = layout.body;
  for (Row row; undecided > 0 && rows.next(row);) {
    for (size_t i = 0; i < std::min(columns.size(), row.cells.size()); ++i) {
      if (columns[i] >= Content::Numbers || is_missing(row.cells[i])) continue;
      columns[i] = is_number(row.cells[i]) ? Content::Numbers : Content::Text;
      if (columns[i] == Content::Numbers) --undecided;
    }
  }
  std::vector<SeriesCandidate> candidates;
  for (size_t i = 0; i < layout.width; ++i) {
    const std::string_view name = layout.header.at(i);
    if (columns[i] == Content::Numbers || (columns[i] == Content::Nothing && !name.empty()) ||
        lowercase(name) == "value")
      candidates.push_back({i, unescaped(name)});
  }
  // pandas and R number the rows in a first column with no name.
  if (candidates.size() > 1 && !layout.header.cells.empty() && candidates[0].index == 0 &&
      candidates[0].name.empty())
    candidates.erase(candidates.begin());
  if (candidates.empty()) reject("line {}: the header names no column of numbers", layout.header.line);
  return candidates;
}

std::vector<TraceSample> read_column(const Layout& layout, size_t column, const SeriesOptions& options) {
  const auto one_series = [](size_t /*row*/) { return size_t{0}; };
  return std::move(read_samples(layout, {SeriesCandidate{.index = column}}, options, one_series)[{0, 0}]);
}

std::vector<NamedSamples> read_delimited(const Layout& layout, const SeriesOptions& options) {
  std::vector<SeriesCandidate> candidates = list_columns(layout);
  const RowLabels labels = label_rows(layout, candidates);
  const bool has_labels = labels.names != std::vector<std::string>(1);
  for (size_t i = 0; has_labels && i < labels.names.size(); ++i)
    candidates.push_back({i, labels.names[i], true});
  const auto chosen = choose(candidates, options.column, merges_series(options.repeats));

  std::vector<SeriesCandidate> columns;
  std::map<size_t, SeriesCandidate> rows;
  if (!has_labels) rows[0].is_rows = true;
  for (const SeriesCandidate& one : chosen) (one.is_rows ? rows[one.index] : columns.emplace_back()) = one;
  const auto series_of = [&](size_t row) {
    return rows.contains(labels.of_row[row]) ? std::optional(labels.of_row[row]) : std::nullopt;
  };
  std::vector<NamedSamples> all;
  for (auto& [source, samples] : read_samples(layout, columns, options, series_of))
    all.push_back(
        {source_of(columns[source.first], columns.size() == 1, rows.at(source.second)), std::move(samples)});
  return all;
}

}  // namespace headroom::traces
