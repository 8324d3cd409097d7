#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace headroom {

// Files that the build put into the program. headroom_embed in cmake/embed.cmake defines a function that
// returns them, and their user declares it.
class EmbeddedFiles {
 public:
  // `offsets` cuts `bytes` into pieces: all the names, and then the contents in the same order.
  EmbeddedFiles(std::span<const uint32_t> offsets, const char* bytes) : offsets_(offsets), bytes_(bytes) {}

  std::vector<std::string_view> names() const {
    std::vector<std::string_view> all(size());
    for (size_t i = 0; i < size(); ++i) all[i] = piece(i);
    return all;
  }

  // Empty if there is no such file.
  std::string_view content(std::string_view name) const {
    for (size_t i = 0; i < size(); ++i) {
      if (piece(i) == name) return piece(size() + i);
    }
    return {};
  }

 private:
  size_t size() const { return offsets_.size() / 2; }
  std::string_view piece(size_t i) const { return {bytes_ + offsets_[i], bytes_ + offsets_[i + 1]}; }

  std::span<const uint32_t> offsets_;
  const char* bytes_;
};

}  // namespace headroom
