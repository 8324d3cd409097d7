#pragma once

#include <vector>

#include "base/series_reader.h"

namespace headroom::series {

struct Sample {
  Point point;
  size_t line = 0;
  char unit_end = 0;  // The last character of the unit in its cell, if it has one.
};

// Sorts them, and leaves one for each time.
Result<Series> to_series(std::vector<Sample> samples, SeriesOptions::Repeats repeats);

}  // namespace headroom::series
