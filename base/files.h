#pragma once

#include <string>
#include <string_view>

#include "base/result.h"

namespace headroom {

constexpr size_t kLargestTextFile = size_t{16} << 20U;

// Why the last system call failed.
std::string system_reason();

// Refuses a file above kLargestTextFile. Errors name the path.
Result<std::string> read_file(const std::string& path);
Result<> write_file(const std::string& path, std::string_view content);

bool file_exists(const std::string& path);

// `path` as seen from the folder that holds `file`.
std::string path_beside(const std::string& file, const std::string& path);

}  // namespace headroom
