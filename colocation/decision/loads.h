#pragma once

#include <algorithm>

#include "base/load.h"

// Each treats CPU and memory apart.
namespace headroom::colocation {

inline Load larger_of(Load a, Load b) {
  return {std::max(a.cores, b.cores), std::max(a.bytes, b.bytes)};
}

inline Load smaller_of(Load a, Load b) {
  return {std::min(a.cores, b.cores), std::min(a.bytes, b.bytes)};
}

inline Load product_of(Load a, Load b) {
  return {a.cores * b.cores, a.bytes * b.bytes};
}

}  // namespace headroom::colocation
