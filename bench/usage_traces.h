#pragma once

#include <algorithm>
#include <filesystem>
#include <vector>

#include "base/series_reader.h"
#include "vpa/recommender/resource.h"

namespace headroom::bench {

using UsageTrace = vpa::PerResource<Series>;

// Every CSV file of the folder, by name.
inline Result<std::vector<UsageTrace>> read_usage_traces(const std::filesystem::path& folder) {
  std::vector<std::filesystem::path> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".csv") files.push_back(entry.path());
  }
  if (files.empty()) return fail("{} holds no CSV files", folder.string());
  std::ranges::sort(files);
  std::vector<UsageTrace> traces;
  for (const std::filesystem::path& file : files) {
    Result<Series> cpu = read_series(file, {.column = "cpu"});
    Result<Series> memory = read_series(file, {.column = "memory"});
    if (!cpu || !memory) return fail(cpu ? memory.error() : cpu.error());
    if (cpu->size() != memory->size() || cpu->back().time - cpu->front().time < 5 * 24h)
      return fail("{}: a trace needs five days, with CPU and memory in each row", file.string());
    traces.push_back({std::move(*cpu), std::move(*memory)});
  }
  return traces;
}

}  // namespace headroom::bench
