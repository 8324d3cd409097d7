#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

// The stock controller's sums and casts wrap, so that a huge metric can scale down. These saturate.
namespace headroom::hpa {

__extension__ using Sum = __int128;

template <class Narrow>
Narrow saturate(Sum value) {
  return static_cast<Narrow>(
      std::clamp<Sum>(value, std::numeric_limits<Narrow>::min(), std::numeric_limits<Narrow>::max()));
}

inline int32_t truncated_count(double value) {
  return static_cast<int32_t>(std::clamp<double>(value, INT32_MIN, INT32_MAX));
}

inline int32_t ceiling_count(double value) {
  return truncated_count(std::ceil(value));
}

// Adapters written in Go turn NaN and infinity into the ends of int64. Summing containers may shift those.
inline bool is_cast_artifact(int64_t milli) {
  constexpr int64_t kNearTheEnd = INT64_MAX - (INT64_MAX / 1000);
  return milli >= kNearTheEnd || milli <= -kNearTheEnd;
}

}  // namespace headroom::hpa
