#include "metrics-adapter/usage.h"

#include <algorithm>
#include <array>
#include <charconv>

namespace headroom::metrics {
namespace {

// A large cluster needs tens of thousands a second, for which fmt is too slow.
kube::Quantity rounded(double amount, std::string_view suffix) {
  std::array<char, 320> digits;  // Enough for any double.
  char* end = std::to_chars(digits.begin(), digits.end(), amount, std::chars_format::fixed, 0).ptr;
  return kube::Quantity::parse({digits.begin(), std::ranges::copy(suffix, end).out})
      .value_or(kube::Quantity());
}

}  // namespace

kube::ResourceList resources_of(const Consumer& consumer) {
  return {{"cpu", rounded(consumer.cores * 1e9, "n")}, {"memory", rounded(consumer.bytes, "")}};
}

}  // namespace headroom::metrics
