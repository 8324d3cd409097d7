#pragma once

#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace headroom {

// Each fuzzer defines this.
void fuzz(std::string_view input);

inline void require(bool property) {
  if (!property) std::abort();
}

}  // namespace headroom

// NOLINTNEXTLINE(misc-definitions-in-headers): each fuzzer is a program of one source.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  headroom::fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}
