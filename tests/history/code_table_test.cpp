#include "history/code_table.h"

#include <array>
#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace headroom::history {
namespace {

TEST(CodeTable, HoldsWhatAVectorWould) {
  using Row = std::array<uint16_t, 3>;
  std::mt19937 random(1);
  CodeTable table(3);
  std::vector<Row> twin;
  for (int step = 0; step < 1700; ++step) {
    const size_t row = random() % 40 == 0 ? random() % (twin.size() + 1) : twin.size();
    const Row codes{7, static_cast<uint16_t>(random() % (1U << (step / 100))), static_cast<uint16_t>(step)};
    twin.insert(twin.begin() + static_cast<ptrdiff_t>(row), codes);
    table.insert_row(row);
    for (size_t column = 0; column < codes.size(); ++column) table.set(row, column, codes[column]);
    if (twin.size() > 50 && random() % 10 == 0) {
      twin.pop_back();
      table.erase_last_row();
    } else if (twin.size() > 50) {
      twin.erase(twin.begin());
      table.erase_first_row();
    }
    table.pack();
    std::vector<Row> held;
    for (size_t i = 0; i < table.rows(); ++i)
      held.push_back({table.at(i, 0), table.at(i, 1), table.at(i, 2)});
    ASSERT_EQ(held, twin) << step;
  }
}

TEST(CodeTable, TakesOnlyTheBitsByWhichCodesDiffer) {
  CodeTable table(1);
  for (size_t row = 0; row <= 160; ++row) {
    table.insert_row(row);
    table.set(row, 0, static_cast<uint16_t>(30'000 + row));
    table.pack();
  }
  EXPECT_EQ(table.bytes(), (10 * (4 + 8)) + 2);
}

}  // namespace
}  // namespace headroom::history
