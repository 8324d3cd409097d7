#include "render/table.h"

#include <algorithm>
#include <cmath>

#include "base/text/text.h"

namespace headroom::render {
namespace {

// It may have a unit, as 12% and 1.5k do. A date is not one.
bool reads_as_number(std::string_view cell) {
  if (cell.starts_with('-') || cell.starts_with('+')) cell.remove_prefix(1);
  return cell.empty() || (is_digit(cell.front()) && cell.find(':') == std::string_view::npos);
}

bool is_plain_number(std::string_view cell) {
  return std::isfinite(parse_double(cell).value_or(NAN));
}

std::string csv_cell(const std::string& cell) {
  const bool is_formula = cell.find_first_of("=+-@\n") == 0 && !is_plain_number(cell);
  std::string text = (is_formula ? "'" : "") + printable(cell);
  // A semicolon separates cells in many a spreadsheet's locale.
  if (text.find_first_of(",;\"\n") == std::string::npos) return text;
  std::string quoted = "\"";
  for (const char c : text) quoted.append(c == '"' ? 2 : 1, c);
  return quoted + '"';
}

struct Column {
  size_t width = 0;
  bool numeric = true;
};

std::vector<Column> measure(const std::vector<Row>& rows) {
  std::vector<Column> columns;
  for (const Row& row : rows) {
    columns.resize(std::max(columns.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) {
      columns[i].width = std::max(columns[i].width, display_width(one_line(row[i])));
      if (&row != rows.data() && !reads_as_number(row[i])) columns[i].numeric = false;
    }
  }
  return columns;
}

}  // namespace

size_t display_width(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; });
}

std::string to_table(const std::vector<Row>& rows) {
  const std::vector<Column> columns = measure(rows);
  std::string table;
  for (const Row& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string cell = one_line(row[i]);
      const std::string padding(columns[i].width - display_width(cell), ' ');
      line += columns[i].numeric ? padding + cell : cell + padding;
      line += "  ";
    }
    line.erase(line.find_last_not_of(' ') + 1);
    table += line + '\n';
  }
  return table;
}

std::string csv_line(const Row& row) {
  Row cells;
  std::ranges::transform(row, std::back_inserter(cells), csv_cell);
  return join(cells, ",") + '\n';
}

std::vector<Row> without_blank_columns(std::vector<Row> rows) {
  for (auto column = std::ssize(rows.front()); column-- > 0;) {
    const auto is_blank = [&](const Row& row) { return row[column].empty() || row[column] == "-"; };
    if (!std::all_of(rows.begin() + 1, rows.end(), is_blank)) continue;
    for (Row& row : rows) row.erase(row.begin() + column);
  }
  return rows;
}

}  // namespace headroom::render
