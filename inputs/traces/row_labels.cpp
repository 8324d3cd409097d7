#include "inputs/traces/row_labels.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>
#include <set>

#include "base/text/text.h"
#include "inputs/traces/cells/times.h"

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

}  // namespace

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

}  // namespace headroom::traces
