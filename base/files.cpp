#include "base/files.h"

#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>

namespace headroom {

std::string system_reason() {
  return std::generic_category().message(errno);
}

Result<std::string> read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 16384> block{};
  while (file.read(block.data(), block.size()) || file.gcount() > 0) {
    content.append(block.data(), file.gcount());
    if (content.size() > kLargestTextFile) {
      return fail("{} is larger than the limit of {} MiB", path, kLargestTextFile >> 20U);
    }
  }
  if (!file.eof()) return fail("cannot read {}: {}", path, system_reason());
  return content;
}

Result<> write_file(const std::string& path, std::string_view content) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << content).flush()) return fail("cannot write {}: {}", path, system_reason());
  return {};
}

bool file_exists(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::exists(path, ignored);
}

std::string path_beside(const std::string& file, const std::string& path) {
  return (std::filesystem::absolute(file).parent_path() / path).lexically_normal();
}

}  // namespace headroom
