#pragma once

#include <string>
#include <string_view>

#include "base/text/text.h"

namespace headroom {

// At most `bytes` long, which must be 100 or more. It keeps both ends, since a message names its subject
// first and its cause last, and says how much lay between.
inline std::string abridged(std::string_view text, size_t bytes = 1000) {
  constexpr size_t kRoomForNote = 50;
  if (text.size() <= bytes) return std::string(text);
  const size_t half = (bytes - kRoomForNote) / 2;
  const std::string_view head = truncate(text, half);
  const size_t tail = truncate(text, text.size() - half).size();
  // Only text that is not UTF-8 moves the cut by more than a character.
  const std::string_view end = text.size() - tail <= half + 3 ? text.substr(tail) : std::string_view();
  return fmt::format("{} [{} bytes left out] {}", head, text.size() - head.size() - end.size(), end);
}

}  // namespace headroom
