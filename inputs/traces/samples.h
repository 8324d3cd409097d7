#pragma once

#include <span>
#include <vector>

#include "inputs/traces/choice.h"
#include "inputs/traces/layout.h"
#include "inputs/traces/reader.h"

// The steps from a file to a series: read the chosen samples, drop the outliers, and merge the rest.
namespace headroom::traces {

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
