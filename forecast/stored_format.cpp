#include "forecast/stored_format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <optional>

#include "forecast/varint.h"

namespace headroom::forecast {
namespace {

constexpr int kDroppedBits = 13;                        // Of a float's 23 bits of fraction.
constexpr int64_t kInfiniteCode = int64_t{0xff} << 10;  // The code that an infinite float would have.
constexpr int64_t kFarthestSecond = 1'000'000'000'000;  // From the epoch: well inside what Time holds.

std::optional<uint64_t> take_varint(std::string_view& bytes) {
  uint64_t number = 0;
  for (int shift = 0; shift < 63 && !bytes.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(bytes.front());
    bytes.remove_prefix(1);
    number |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return number;
  }
  return std::nullopt;
}

// Close values have close codes, so their difference is short.
int64_t code_of(double value) {
  const auto bits = std::bit_cast<uint32_t>(static_cast<float>(std::abs(value)));
  const int64_t code = (bits + (1U << (kDroppedBits - 1))) >> kDroppedBits;
  return value < 0 ? -code : code;
}

double value_of(int64_t code) {
  const double size = std::bit_cast<float>(static_cast<uint32_t>(std::abs(code)) << kDroppedBits);
  return code < 0 ? -size : size;
}

std::optional<Series> decode_points(std::string_view bytes) {
  const auto newest = take_varint(bytes);
  if (!newest) return std::nullopt;
  Series series;
  int64_t second = unzigzag(*newest);
  int64_t code = 0;
  uint64_t gap = 0;
  while (!bytes.empty()) {
    const auto change = take_varint(bytes);
    if (!change) return std::nullopt;
    if ((*change & 1) != 0) gap = take_varint(bytes).value_or(0);
    if (gap > kFarthestSecond || (gap == 0) != series.empty()) return std::nullopt;
    second -= static_cast<int64_t>(gap);
    code += unzigzag(*change >> 1);
    if (std::abs(second) > kFarthestSecond || std::abs(code) >= kInfiniteCode) return std::nullopt;
    series.push_back({Time(std::chrono::seconds(second)), value_of(code)});
  }
  std::ranges::reverse(series);
  return series;
}

}  // namespace

std::string encode(const Series& series, size_t most_bytes) {
  std::string bytes;
  int64_t second = series.empty() ? 0 : unix_seconds(series.back().time);
  put_varint(bytes, zigzag(second));
  if (bytes.size() + kSeriesEnvelope.overhead() > most_bytes) return {};

  int64_t code = 0;
  int64_t gap = 0;
  for (size_t i = series.size(); i-- > 0;) {
    const size_t size_before = bytes.size();
    const int64_t true_gap = second - unix_seconds(series[i].time);
    // Jitter is not worth a byte. It cannot add up, since each gap is measured from the time as stored.
    const bool new_gap = std::abs(true_gap - gap) > std::min<int64_t>(gap / 8, 30);
    put_varint(bytes, (zigzag(code_of(series[i].value) - code) << 1) | (new_gap ? 1 : 0));
    if (new_gap) {
      gap = std::max<int64_t>(true_gap, 1);
      put_varint(bytes, gap);
    }
    second -= gap;
    code = code_of(series[i].value);
    if (bytes.size() + kSeriesEnvelope.overhead() > most_bytes) {
      bytes.resize(size_before);
      break;
    }
  }
  return kSeriesEnvelope.seal(bytes);
}

bool has_newer_version(std::string_view bytes) {
  return kSeriesEnvelope.is_older_than(bytes);
}

Result<Series> decode(std::string_view bytes) {
  const Result<std::string_view> content = kSeriesEnvelope.open(bytes);
  if (!content) return fail(content.error());
  auto series = decode_points(*content);
  if (!series) return fail("the saved history is damaged: a point is cut short or out of range");
  return std::move(*series);
}

}  // namespace headroom::forecast
