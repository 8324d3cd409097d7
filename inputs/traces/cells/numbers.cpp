#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <initializer_list>

#include "base/text/scanning.h"
#include "base/text/text.h"
#include "inputs/traces/cells/cells.h"

namespace headroom::traces {
namespace {

// Only values of one kind can share a column: beside 40%, a bare 0.5 could mean either.
enum class Kind : uint8_t { Amount, Percent, Time };

// In base units. A unit is the number that one of it stands for.
struct Number {
  double value = 0;
  Kind kind = Kind::Amount;

  bool operator==(const Number&) const = default;
};

using Scales = std::initializer_list<std::pair<std::string_view, double>>;

const Scales kPrefixes{{"", 1},        {"n", 1e-9},    {"u", 1e-6},    {"m", 1e-3},
                       {"k", 1e3},     {"K", 1e3},     {"M", 1e6},     {"G", 1e9},
                       {"T", 1e12},    {"Mil", 1e6},   {"Bil", 1e9},   {"Tri", 1e12},
                       {"Ki", 0x1p10}, {"Mi", 0x1p20}, {"Gi", 0x1p30}, {"Ti", 0x1p40}};
const Scales kSeconds{{"ns", 1e-9}, {"us", 1e-6}, {"µs", 1e-6}, {"ms", 1e-3}, {"s", 1}, {"min", 60}};
constexpr auto kMeasures = std::to_array<std::string_view>(
    {"", "B", "B/s", "b/s", "c/s", "core", "cores", "io/s", "ops", "ops/s", "p/s", "req/s", "rps"});

// What Kubernetes or Grafana writes after a number.
std::optional<Number> parse_unit(std::string_view suffix) {
  if (suffix == "%") return Number{1, Kind::Percent};
  if (suffix == "KB") return std::nullopt;  // 1000 to some, and 1024 to others.
  for (const auto& [name, seconds] : kSeconds) {
    if (suffix == name) return Number{seconds, Kind::Time};
  }
  for (const auto& [prefix, factor] : kPrefixes) {
    if (!suffix.starts_with(prefix)) continue;
    if (std::ranges::count(kMeasures, trim(suffix.substr(prefix.size()))) > 0) return Number{factor};
  }
  return std::nullopt;
}

using Mark = SeriesOptions::DecimalMark;

// Sums and squares of values must stay finite.
constexpr double kLargest = 1e100;

// Moves on past a thousands separator and its three digits.
std::string_view take_group(std::string_view& text, Mark mark) {
  std::string_view rest = text;
  if (!take(rest, mark == Mark::Point ? "," : ".") && !take_space(rest) && !take(rest, "'") &&
      !take(rest, "’"))
    return {};
  const std::string_view digits = take_digits(rest);
  if (digits.size() != 3) return {};
  text = rest;
  return digits;
}

// The start of `text`, rewritten as parse_double takes it.
std::string take_numeral(std::string_view& text, Mark mark) {
  std::string numeral;
  if (!take(text, "+") && (take(text, "-") || take(text, "−"))) numeral = "-";
  std::string_view digits = take_digits(text);
  const bool may_have_groups = digits.size() <= 3 && !digits.starts_with('0');
  while (!digits.empty()) {
    numeral += digits;
    digits = may_have_groups ? take_group(text, mark) : "";
  }
  if (take(text, mark == Mark::Point ? "." : ",")) numeral.append(".").append(take_digits(text));
  if (take(text, "e") || take(text, "E")) {
    numeral += !take(text, "+") && take(text, "-") ? "e-" : "e";
    numeral += take_digits(text);
  }
  return numeral;
}

std::optional<Number> parse_number(std::string_view text, Mark mark) {
  const std::string numeral = take_numeral(text, mark);
  const std::optional<double> written = parse_double(numeral);
  if (!written || std::abs(*written) > kLargest) return std::nullopt;
  Number number{*written};
  if (text.empty()) return number;

  take_space(text);
  const std::optional<Number> unit = parse_unit(text);
  if (!unit) return std::nullopt;
  // Dividing makes 9m exactly the double that 0.009 is.
  const double value =
      unit->value < 1 ? number.value / std::round(1 / unit->value) : number.value * unit->value;
  return Number{value, unit->kind};
}

std::vector<Mark> possible_marks(const std::vector<Cell>& cells, Mark given, char separator) {
  if (given != Mark::Detect) return {given};
  // Spreadsheets that write 1.234 for a thousand and more separate their cells by semicolons or tabs.
  const auto has_comma = [](const Cell& cell) { return cell.text.find(',') != std::string_view::npos; };
  if (separator != ';' && separator != '\t' && std::ranges::none_of(cells, has_comma)) return {Mark::Point};
  return {Mark::Point, Mark::Comma};
}

std::string_view cause_of(ReadFailure failure, std::string_view text, Mark given) {
  if (failure.ambiguous) return "may have decimals or thousands; give --decimal=point or --decimal=comma";
  if (!is_number(text)) return "is not a number, or has an unknown unit; correct it, or empty the cell";
  return given == Mark::Detect ? "has another decimal mark than the lines above; use one throughout"
                               : "does not fit the mark given with --decimal";
}

}  // namespace

bool is_missing(std::string_view text) {
  static constexpr auto kWords = std::to_array<std::string_view>(
      {"", "-", "–", "—", "na", "n/a", "#n/a", "nan", "none", "null", "undefined", "no data", "inf", "+inf",
       "-inf", "infinity", "-infinity"});
  if (!text.empty() && is_digit(text.front())) return false;
  const bool is_formula_error = text.starts_with('#') && (text.ends_with('!') || text.ends_with('?'));
  return is_formula_error || std::ranges::count(kWords, lowercase(text)) > 0;
}

bool is_number(std::string_view text) {
  return parse_number(text, Mark::Point) || parse_number(text, Mark::Comma);
}

std::optional<double> parse_plain_number(std::string_view text) {
  const std::optional<Number> number = parse_number(text, Mark::Point);
  return number ? std::optional(number->value) : std::nullopt;
}

std::vector<double> read_numbers(const std::vector<Cell>& cells, Mark mark, char separator) {
  const auto numbers =
      read_consistently<Number>(cells, possible_marks(cells, mark, separator),
                                [](const Cell& cell, Mark m) { return parse_number(cell.text, m); });
  if (!numbers) {
    const Cell& cell = cells[numbers.error().index];
    reject("line {}: {} {}", cell.line, quote(cell.text), cause_of(numbers.error(), cell.text, mark));
  }
  std::vector<double> values;
  values.reserve(cells.size());
  // Zero is the same in any unit.
  const size_t first =
      std::ranges::find_if(*numbers, [](Number n) { return n.value != 0; }) - numbers->begin();
  for (size_t i = 0; i < cells.size(); ++i) {
    const Number number = (*numbers)[i];
    if (number.value != 0 && number.kind != (*numbers)[first].kind) {
      reject("line {}: {} has another kind of unit than {} on line {}; use one throughout", cells[i].line,
             quote(cells[i].text), quote(cells[first].text), cells[first].line);
    }
    values.push_back(number.value);
  }
  return values;
}

}  // namespace headroom::traces
