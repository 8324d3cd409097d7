#include "metrics-adapter/name_hash.h"

#include <functional>

#include "base/async/pacing.h"

namespace headroom::metrics {

// Salted, so that nobody can choose a name that passes for another's.
uint64_t hash_of_name(std::string_view ns, std::string_view name) {
  constexpr int kSaltDigits = 16;
  thread_local std::string text;
  static const std::string salt = random_hex(kSaltDigits);
  return std::hash<std::string>()(text.assign(salt).append(ns).append("/").append(name));
}

}  // namespace headroom::metrics
