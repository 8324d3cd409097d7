#include "vpa/recommender/packed_columns.h"

#include <algorithm>
#include <array>
#include <bit>

// A column is a header, and then its differences in an exponential Golomb code: a zero for each bit by which
// one is wider than the column's usual width, a one, and its bits. A wider one's highest bit is implied.
namespace headroom::vpa {
namespace {

constexpr size_t kColumnHeaderBits = 37;  // The count in 32, and the usual width in 5.

struct CodedColumn {
  std::vector<uint32_t> differences;  // With the sign in the lowest bit, and without the zeros at the end.
  int usual_width = 0;
  size_t bits = SIZE_MAX;
};

CodedColumn code_column(std::span<const uint32_t> column) {
  CodedColumn coded{std::vector<uint32_t>(column.size())};
  for (size_t row = 0; row < column.size(); ++row) {
    const uint32_t difference = column[row] - (row == 0 ? 0 : column[row - 1]);
    coded.differences[row] = (difference << 1U) ^ (0U - (difference >> 31U));
  }
  while (!coded.differences.empty() && coded.differences.back() == 0) coded.differences.pop_back();

  std::array<size_t, 33> of_width{};
  for (const uint32_t difference : coded.differences) ++of_width[std::bit_width(difference)];
  size_t widest = of_width.size() - 1;
  while (widest > 1 && of_width[widest] == 0) --widest;
  for (size_t usual = 0; usual < widest; ++usual) {
    size_t bits = 0;
    for (size_t width = 0; width <= widest; ++width)
      bits += of_width[width] * (width <= usual ? usual + 1 : (2 * width) - usual);
    if (bits >= coded.bits) continue;
    coded.bits = bits;
    coded.usual_width = static_cast<int>(usual);
  }
  return coded;
}

uint64_t lowest_bits(uint64_t bits, int count) {
  return bits & ((uint64_t{1} << count) - 1);
}

// Both touch the word after that of `position`. They shift twice, as a shift by 64 is undefined.
void put_bits(uint64_t* words, size_t position, uint64_t bits) {
  words[position / 64] |= bits << (position % 64);
  words[(position / 64) + 1] |= (bits >> 1U) >> (63 - (position % 64));
}

uint64_t bits_at(const uint64_t* words, size_t position) {
  return (words[position / 64] >> (position % 64)) |
         ((words[(position / 64) + 1] << 1U) << (63 - (position % 64)));
}

}  // namespace

PackedColumns::PackedColumns(std::span<const uint32_t> cells, size_t rows) {
  if (rows == 0) return;
  std::vector<uint64_t> words{rows | (uint64_t{cells.size()} << 32U)};
  size_t position = 64;
  for (size_t first = 0; first < cells.size(); first += rows) {
    const CodedColumn column = code_column(cells.subspan(first, rows));
    words.resize(((position + kColumnHeaderBits + column.bits) / 64) + 2);
    put_bits(words.data(), position,
             column.differences.size() | (static_cast<uint64_t>(column.usual_width) << 32U));
    position += kColumnHeaderBits;
    for (const uint32_t difference : column.differences) {
      const int excess = std::max(static_cast<int>(std::bit_width(difference)) - column.usual_width, 0);
      const int kept = column.usual_width + std::max(excess - 1, 0);
      put_bits(words.data(), position, ((lowest_bits(difference, kept) << 1U) | 1U) << excess);
      position += excess + 1 + kept;
    }
  }
  words_.assign(words.begin(), words.end());  // With no spare capacity.
}

std::vector<uint32_t> PackedColumns::unpack() const {
  if (words_.empty()) return {};
  std::vector<uint32_t> cells(words_[0] >> 32U);
  const size_t length = rows();
  size_t position = 64;
  for (size_t first = 0; first < cells.size(); first += length) {
    const uint64_t header = bits_at(words_.data(), position);
    position += kColumnHeaderBits;
    const size_t count = lowest_bits(header, 32);
    const auto usual_width = static_cast<int>(lowest_bits(header >> 32U, 5));
    uint32_t cell = 0;
    for (size_t row = 0; row < count; ++row) {
      const uint64_t bits = bits_at(words_.data(), position);
      const int excess = std::countr_zero(bits);
      const int kept = usual_width + std::max(excess - 1, 0);
      position += excess + 1 + kept;
      const auto difference = static_cast<uint32_t>(lowest_bits(bits >> (excess + 1), kept) |
                                                    (static_cast<uint64_t>(excess > 0) << kept));
      cell += (difference >> 1U) ^ (0U - (difference & 1U));
      cells[first + row] = cell;
    }
    std::fill_n(cells.data() + first + count, length - count, cell);
  }
  return cells;
}

}  // namespace headroom::vpa
