#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace headroom::vpa {

// A table of whole numbers with a row for each hour, compressed with no loss. Each number is kept as its
// difference from the one before, so a column takes as many bits as it varies by.
class PackedColumns {
 public:
  PackedColumns() = default;

  // `cells` has one column after another, each of `rows` numbers.
  PackedColumns(std::span<const uint32_t> cells, size_t rows);

  std::vector<uint32_t> unpack() const;

  size_t rows() const { return words_.empty() ? 0 : static_cast<uint32_t>(words_[0]); }
  size_t bytes() const { return words_.size() * sizeof(uint64_t); }

 private:
  std::vector<uint64_t> words_;  // The first has the numbers of rows and of cells.
};

}  // namespace headroom::vpa
