#pragma once

#include <cstdint>

namespace headroom::forecast {

// Small numbers of either sign become small unsigned ones.
inline uint64_t zigzag(int64_t number) {
  return (static_cast<uint64_t>(number) << 1) ^ static_cast<uint64_t>(number >> 63);
}

inline int64_t unzigzag(uint64_t number) {
  return static_cast<int64_t>(number >> 1) ^ -static_cast<int64_t>(number & 1);
}

// Seven bits to a byte, lowest first. All bytes but the last have the high bit set.
template <class Bytes>
void put_varint(Bytes& bytes, uint64_t number) {
  using Byte = typename Bytes::value_type;
  for (; number >= 0x80; number >>= 7) bytes.push_back(static_cast<Byte>(number | 0x80));
  bytes.push_back(static_cast<Byte>(number));
}

}  // namespace headroom::forecast
