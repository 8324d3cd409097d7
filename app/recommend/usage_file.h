#pragma once

#include <string>

#include "app/recommend/report.h"
#include "base/series_reader.h"

namespace headroom::app::recommend {

struct UsageFileOptions {
  PerResource<std::string> columns;  // If empty, they are found by their names.
  SeriesOptions notation;
};

// Reads one container's usage, and advises on it. `known` has what flags say of that container. Different
// values at one time are replicas. "-" is standard input.
Result<Report> report_on_file(const std::string& path, const UsageFileOptions& options, Finding known,
                              const vpa::Settings& settings);

}  // namespace headroom::app::recommend
