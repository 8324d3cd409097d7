#pragma once

#include <span>
#include <vector>

#include "inputs/traces/layout.h"
#include "inputs/traces/reader.h"

// The steps from a file to a series: choose among its series, read their samples, drop the outliers, and
// merge the rest.
namespace headroom::traces {

// A column of numbers, one series of a JSON reply, or the rows that share a label such as a pod's name.
struct SeriesCandidate {
  size_t index = 0;
  std::string name;
  bool is_rows = false;   // Those have no number to be chosen by.
  std::string chosen_by;  // The part of the flag that named it.
};

struct TraceSample {
  Point point;
  size_t line = 0;
  char unit_end = 0;  // The last character of the unit in its cell, if it has one.
};

// One series of a file, in the order of the file.
struct NamedSamples {
  SeriesCandidate source;
  std::vector<TraceSample> samples;
};

inline bool merges_series(SeriesOptions::Repeats repeats) {
  return repeats == SeriesOptions::Repeats::Sum || repeats == SeriesOptions::Repeats::Mean;
}

// For a message. Long names lose the parts that all of them share.
std::string list_of(const std::vector<SeriesCandidate>& candidates);

// Returns the candidates that `wanted` names. That may be a list between commas, in which -NAME leaves some
// out. Columns and rows are chosen apart, and all of either stay if it names none of them.
std::vector<SeriesCandidate> select(const std::vector<SeriesCandidate>& candidates, const std::string& wanted,
                                    std::string_view flag = "--column");

// The same, but of several columns only the one called "value" stays, unless they may be merged.
std::vector<SeriesCandidate> choose(const std::vector<SeriesCandidate>& candidates, const std::string& wanted,
                                    bool may_merge, std::string_view flag = "--column");

// Refuses series whose names show that they measure different things, such as use and a limit, or pods and
// their total. The user may still name each of those.
void check_alike(const std::vector<SeriesCandidate>& chosen, std::string_view flag = "--column");

// The chosen series of CSV and its relatives, whether they are columns or rows.
std::vector<NamedSamples> read_delimited(const Layout& layout, const SeriesOptions& options);

// For a reader that wants several columns, and chooses them itself.
std::vector<SeriesCandidate> list_columns(const Layout& layout);
std::vector<TraceSample> read_column(const Layout& layout, size_t column, const SeriesOptions& options);

// Leaves out a lone time or value that is far from all the others, as a slip of the hand or of an exporter
// is, and names it in `notes`. A value up to `limit` always stays; 0 is no limit.
void drop_outliers(std::span<NamedSamples> all, std::vector<std::string>& notes, double limit = 0);

// One series of several, such as one for each pod. They may be sampled at different moments, and come and go.
// Those that run at the same time are refused unless `repeats` says how to merge them.
Series merge(std::vector<NamedSamples> all, SeriesOptions::Repeats repeats, std::vector<std::string>& notes);

}  // namespace headroom::traces
