#include "forecast/packed_samples.h"

#include <bit>
#include <cmath>
#include <cstdlib>

#include "forecast/varint.h"

namespace headroom::forecast {
namespace {

constexpr int kRoundedBits = 12;  // Of a float's 23 bits of fraction.
constexpr int64_t kValueStep = int64_t{1} << kRoundedBits;

}  // namespace

Sample PackedSamples::Cursor::sample() const {
  if (std::abs(bits) < kValueStep) return {second, 0};
  const auto size = std::bit_cast<float>(static_cast<uint32_t>(std::abs(bits)));
  return {second, bits < 0 ? -size : size};
}

void PackedSamples::put(int64_t change, bool is_of_gap) {
  put_varint(bytes_, (zigzag(change) << 1) | (is_of_gap ? 1 : 0));
}

void PackedSamples::push_back(Sample sample) {
  const int64_t size = std::bit_cast<uint32_t>(std::abs(sample.value));
  const int64_t bits = sample.value < 0 ? -size : size;
  if (size_++ == 0) {
    front_ = back_ = {.second = sample.second, .bits = bits};
    return;
  }
  const int64_t gap = uint32_t{sample.second - back_.second};
  if (gap != back_.gap) put(gap - back_.gap, /*is_of_gap=*/true);
  // From the last value as it was rounded, so that errors do not add up.
  const int64_t steps = (bits - back_.bits + (kValueStep / 2)) >> kRoundedBits;
  put(steps, /*is_of_gap=*/false);
  back_ = {sample.second, gap, back_.bits + (steps * kValueStep)};
}

void PackedSamples::pop_front() {
  if (--size_ == 0) return;
  const auto take = [this] {
    uint64_t number = 0;
    for (int shift = 0;; shift += 7) {
      const uint8_t byte = bytes_.front();
      bytes_.pop_front();
      number |= uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80) return number;
    }
  };
  uint64_t number = take();
  for (; (number & 1) != 0; number = take()) front_.gap += unzigzag(number >> 1);
  front_.second += static_cast<uint32_t>(front_.gap);
  front_.bits += unzigzag(number >> 1) * kValueStep;
}

void PackedSamples::step_back(Cursor& cursor, Bytes::const_iterator& end) const {
  const auto take = [&] {
    uint64_t number = *--end;
    while (end != bytes_.begin() && end[-1] >= 0x80) number = (number << 7) | (*--end & 0x7fU);
    return number;
  };
  uint64_t number = take();
  for (; (number & 1) != 0; number = take()) cursor.gap -= unzigzag(number >> 1);
  cursor.second -= static_cast<uint32_t>(cursor.gap);
  cursor.bits -= unzigzag(number >> 1) * kValueStep;
}

}  // namespace headroom::forecast
