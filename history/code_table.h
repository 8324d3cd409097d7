#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace headroom::history {

// Rows of 16-bit codes. Older rows are packed without loss: a column's codes in 16 rows take only the bits by
// which they differ. Any code is read at once, but changing a packed row unpacks all until the next pack().
class CodeTable {
 public:
  explicit CodeTable(size_t columns) : columns_(static_cast<uint8_t>(columns)) {}

  size_t rows() const { return rows_; }
  size_t bytes() const { return (2 * (words_.size() + open_.size())) + (sizeof(Block) * blocks_.size()); }

  uint16_t at(size_t row, size_t column) const;
  void set(size_t row, size_t column, uint16_t code);

  void insert_row(size_t row);  // Of zeros.
  void erase_first_row();
  void erase_last_row();

  // The last row stays open.
  void pack();

 private:
  // So many, that a block has one word for each bit that its codes take.
  static constexpr size_t kBlockRows = 16;

  struct Block {
    uint16_t lowest = 0;
    uint16_t end = 0;  // Of its words.
  };

  void pack_block(size_t first_index);

  // Where the row starts in open_.
  size_t open(size_t row);

  std::vector<Block> blocks_;  // One for each column, and then those of the next rows.
  std::vector<uint16_t> words_;
  std::vector<uint16_t> open_;  // The rows after the packed ones, row after row.
  uint16_t rows_ = 0;
  uint16_t packed_rows_ = 0;
  uint8_t erased_rows_ = 0;  // Of the first blocks.
  uint8_t columns_;
};

}  // namespace headroom::history
