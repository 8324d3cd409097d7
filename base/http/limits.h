#pragma once

#include <cstdint>

#include "base/http/message.h"
#include "base/result.h"

namespace headroom::http {

constexpr uint32_t kLargestHeader = 64 * 1024;

// With a line break, a value could end its header and begin another.
inline Result<> check_sendable(const Headers& headers) {
  for (const auto& [name, value] : headers) {
    if (value.find_first_of("\r\n") != std::string::npos)
      return fail("the {} header holds a line break", name);
  }
  return {};
}

inline Error reply_too_large(size_t largest) {
  return {fmt::format("the reply passes the limit of {} MiB", largest >> 20U)};
}

}  // namespace headroom::http
