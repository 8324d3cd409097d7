#include "history/code_table.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/check.h"

namespace headroom::history {

uint16_t CodeTable::at(size_t row, size_t column) const {
  if (row >= packed_rows_) return open_[((row - packed_rows_) * columns_) + column];
  row += erased_rows_;
  const size_t index = (row / kBlockRows * columns_) + column;
  const Block block = blocks_[index];
  const size_t start = index == 0 ? 0 : blocks_[index - 1].end;
  const size_t width = block.end - start;
  if (width == 0) return block.lowest;
  const size_t bit = row % kBlockRows * width;
  const size_t word = start + (bit / 16);
  const uint32_t next = word + 1 < block.end ? words_[word + 1] : 0;
  const uint32_t above = ((words_[word] | (next << 16)) >> (bit % 16)) & ((1U << width) - 1);
  return static_cast<uint16_t>(block.lowest + above);
}

size_t CodeTable::open(size_t row) {
  if (row < packed_rows_) {
    std::vector<uint16_t> all;
    all.reserve(size_t{rows_} * columns_);
    for (size_t each = 0; each < rows_; ++each) {
      for (size_t column = 0; column < columns_; ++column) all.push_back(at(each, column));
    }
    open_ = std::move(all);
    blocks_.clear();
    words_.clear();
    packed_rows_ = 0;
    erased_rows_ = 0;
  }
  return (row - packed_rows_) * columns_;
}

void CodeTable::set(size_t row, size_t column, uint16_t code) {
  const size_t start = open(row);
  open_[start + column] = code;
}

void CodeTable::insert_row(size_t row) {
  CHECK(rows_ < UINT16_MAX);
  const auto start = static_cast<ptrdiff_t>(open(row));
  open_.insert(open_.begin() + start, size_t{columns_}, uint16_t{0});
  ++rows_;
}

void CodeTable::erase_first_row() {
  --rows_;
  if (packed_rows_ == 0) {
    open_.erase(open_.begin(), open_.begin() + columns_);
    return;
  }
  --packed_rows_;
  if (++erased_rows_ < kBlockRows) return;
  erased_rows_ = 0;
  const uint16_t freed = blocks_[columns_ - 1].end;
  words_.erase(words_.begin(), words_.begin() + freed);
  blocks_.erase(blocks_.begin(), blocks_.begin() + columns_);
  for (Block& block : blocks_) block.end = static_cast<uint16_t>(block.end - freed);
}

void CodeTable::erase_last_row() {
  open_.resize(open(rows_ - 1));
  --rows_;
}

void CodeTable::pack_block(size_t first_index) {
  const auto code = [&](size_t row) { return open_[first_index + (row * columns_)]; };
  uint16_t lowest = UINT16_MAX;
  uint16_t highest = 0;
  for (size_t row = 0; row < kBlockRows; ++row) {
    lowest = std::min(lowest, code(row));
    highest = std::max(highest, code(row));
  }
  const auto width = static_cast<int>(std::bit_width(static_cast<uint32_t>(highest - lowest)));
  uint32_t pending = 0;
  int pending_bits = 0;
  for (size_t row = 0; row < kBlockRows; ++row) {
    pending |= static_cast<uint32_t>(code(row) - lowest) << pending_bits;
    pending_bits += width;
    if (pending_bits < 16) continue;
    words_.push_back(static_cast<uint16_t>(pending));
    pending >>= 16;
    pending_bits -= 16;
  }
  CHECK(words_.size() <= UINT16_MAX);
  blocks_.push_back({lowest, static_cast<uint16_t>(words_.size())});
}

void CodeTable::pack() {
  size_t taken = 0;
  for (; rows() - packed_rows_ > kBlockRows; taken += kBlockRows * columns_) {
    for (size_t column = 0; column < columns_; ++column) pack_block(taken + column);
    packed_rows_ = static_cast<uint16_t>(packed_rows_ + kBlockRows);
  }
  if (taken == 0) return;
  // Copies, which have no spare room.
  open_ = std::vector<uint16_t>(open_.begin() + static_cast<ptrdiff_t>(taken), open_.end());
  words_ = std::vector<uint16_t>(words_);
  blocks_ = std::vector<Block>(blocks_);
}

}  // namespace headroom::history
