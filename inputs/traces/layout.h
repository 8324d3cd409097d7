#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/traces/reader.h"

namespace headroom::traces {

struct Cell {
  std::string_view text;
  size_t line = 0;
};

struct Row {
  size_t line = 0;
  std::vector<std::string_view> cells;  // Trimmed, and without their outer quotes.

  std::string_view at(size_t column) const { return column < cells.size() ? cells[column] : ""; }

  // Up to the last cell that is not empty.
  size_t width() const;

  // "#" alone heads a column of row numbers, and "#12" may be in it.
  bool is_comment() const { return at(0).starts_with("# "); }
};

// A cell's text, with its doubled quotes single.
std::string unescaped(std::string_view name);

// Splits delimited text, with any line ends. A copy goes on from the same place.
class RowReader {
 public:
  // A space as the separator stands for any run of spaces.
  RowReader(std::string_view text, char separator) : rest_(text), separator_(separator) {}

  // Passes over empty rows and code fences. False at the end.
  bool next(Row& row);

  char separator() const { return separator_; }

 private:
  bool ends_cell(char c) const { return c == separator_ || c == '\n' || c == '\r'; }
  void skip_spaces();
  bool take_quoted_cell(Row& row);
  void take_plain_cell(Row& row);
  void take_row(Row& row);

  std::string_view rest_;
  char separator_;
  size_t line_ = 1;
};

// Where the table is in a delimited file, and where its times are.
struct Layout {
  RowReader body;  // At the first row of data.
  Row header;      // It has no cells if there is none.
  size_t width = 0;
  size_t time_column = 0;
  std::optional<size_t> clock_column;  // If the time of day stands apart from the date.
};

Layout find_layout(std::string_view text);

// A comment, a spreadsheet's summary, or the header again where two exports were joined.
bool is_aside(const Row& row, const Layout& layout);

}  // namespace headroom::traces
