#include <cmath>

#include "base/text/scanning.h"
#include "base/text/text.h"
#include "inputs/traces/cells/cells.h"

namespace headroom::traces {
namespace {

namespace chrono = std::chrono;
using Order = SeriesOptions::DateOrder;

constexpr auto kMonths =
    std::to_array<std::string_view>({"january", "february", "march", "april", "may", "june", "july", "august",
                                     "september", "october", "november", "december"});
constexpr auto kWeekdays = std::to_array<std::string_view>(
    {"monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"});
constexpr auto kFillers = std::to_array<std::string_view>({"t", "at", "st", "nd", "rd", "th"});

bool is_letter(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// For a few digits only.
int to_int(std::string_view digits) {
  int value = 0;
  for (const char c : digits) value = (value * 10) + (c - '0');
  return value;
}

// From 1, or 0 if `word` is no name or abbreviation in the list.
template <size_t N>
int position_in(const std::array<std::string_view, N>& names, std::string_view word) {
  const auto found =
      std::ranges::find_if(names, [&](std::string_view name) { return name.starts_with(word); });
  return word.size() < 3 || found == names.end() ? 0 : static_cast<int>(found - names.begin()) + 1;
}

// Takes the parts of a timestamp in whichever order they come. Each step is false if the text is no
// timestamp.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(text) {}

  std::optional<RawTimestamp> scan() {
    while (!rest_.empty()) {
      if (!take_part()) return std::nullopt;
    }
    return arrange_date() ? std::optional(timestamp_) : std::nullopt;
  }

 private:
  bool take_part() {
    const char c = rest_.front();
    if (is_digit(c)) return take_number();
    if (is_letter(c)) return take_word();
    if (timestamp_.clock && (c == '+' || c == '-')) return take_offset();
    if (c == '(' && timestamp_.offset && rest_.ends_with(')')) {  // JavaScript names the zone so.
      rest_ = {};
      return true;
    }
    return take(rest_, "-") || take(rest_, "/") || take(rest_, ".") || take(rest_, ",") || take(rest_, "_") ||
           (fields_ == 3 && !timestamp_.clock && take(rest_, ":")) || take_space(rest_);
  }

  bool take_number() {
    const std::string_view digits = take_digits(rest_);
    if (digits.size() <= 2 && rest_.starts_with(':')) return take_clock(digits);
    if (fields_ == 0 && digits.size() >= 8) {
      return add_field(digits.substr(0, 4)) && add_field(digits.substr(4, 2)) &&
             add_field(digits.substr(6, 2)) && (digits.size() == 8 || set_compact_clock(digits.substr(8)));
    }
    return fields_ == 3 ? set_compact_clock(digits) : add_field(digits);
  }

  bool add_field(std::string_view digits) {
    if (fields_ == 3 || digits.size() == 3 || digits.size() > 4) return false;
    if (digits.size() == 4) long_year_at_ = fields_;
    timestamp_.date[fields_++] = to_int(digits);
    return true;
  }

  bool set_clock(std::string_view hour, std::string_view minute, std::string_view second) {
    if (timestamp_.clock || minute.size() != 2 || second.size() != 2) return false;
    Duration clock =
        chrono::hours(to_int(hour)) + chrono::minutes(to_int(minute)) + chrono::seconds(to_int(second));
    if (rest_.size() > 1 && is_digit(rest_[1]) && (take(rest_, ".") || take(rest_, ","))) {
      Duration place = 1s;
      for (const char digit : take_digits(rest_)) clock += (place /= 10) * (digit - '0');
    }
    timestamp_.clock = clock;
    return to_int(minute) < 60 && to_int(second) < 60 && clock <= 24h;
  }

  bool take_clock(std::string_view hour) {
    take(rest_, ":");
    const std::string_view minute = take_digits(rest_);
    if (take(rest_, ":")) return set_clock(hour, minute, take_digits(rest_));
    return !rest_.starts_with('.') && set_clock(hour, minute, "00");
  }

  bool set_compact_clock(std::string_view digits) {
    if (digits.size() < 4) return false;
    return set_clock(digits.substr(0, 2), digits.substr(2, 2), digits.size() == 4 ? "00" : digits.substr(4));
  }

  bool take_offset() {
    const int sign = rest_.front() == '-' ? -1 : 1;
    rest_.remove_prefix(1);
    std::string_view hours = take_digits(rest_);
    std::string_view minutes = take(rest_, ":") ? take_digits(rest_) : "";
    if (hours.size() == 4 && minutes.empty()) {
      minutes = hours.substr(2);
      hours.remove_suffix(2);
    }
    if (hours.empty() || hours.size() > 2 || minutes.size() > 2) return false;
    timestamp_.offset = sign * (chrono::hours(to_int(hours)) + chrono::minutes(to_int(minutes)));
    return to_int(hours) <= 14 && to_int(minutes) < 60;
  }

  bool take_word() {
    const std::string_view letters = take_while(rest_, is_letter);
    if (letters == "T") return true;
    const std::string word = lowercase(letters);
    if (word == "z" || word == "utc" || word == "gmt") {
      timestamp_.offset = timestamp_.offset.value_or(0s);
      return true;
    }
    if (word == "am" || word == "pm") {
      if (!timestamp_.clock || *timestamp_.clock >= 13h) return false;
      timestamp_.clock = (*timestamp_.clock % 12h) + (word == "pm" ? 12h : 0h);
      return true;
    }
    if (const int month = position_in(kMonths, word); month > 0 && fields_ < 2 && !month_name_at_) {
      month_name_at_ = fields_;
      timestamp_.date[fields_++] = month;
      return true;
    }
    // A zone's abbreviation may follow its offset. Alone it is ambiguous, as CST is.
    return position_in(kWeekdays, word) > 0 || std::ranges::count(kFillers, word) > 0 || timestamp_.offset;
  }

  bool arrange_date() {
    if (fields_ < 3 || long_year_at_ == 1U) return false;
    if (month_name_at_) timestamp_.order = month_name_at_ == 0U ? Order::MonthFirst : Order::DayFirst;
    if (long_year_at_ == 0U) timestamp_.order = Order::YearFirst;
    return true;
  }

  std::string_view rest_;
  RawTimestamp timestamp_;
  size_t fields_ = 0;
  std::optional<size_t> month_name_at_;
  std::optional<size_t> long_year_at_;
};

std::optional<RawTimestamp> timestamp_of(std::string_view text) {
  const std::optional<Time> time = parse_epoch(text);
  if (!time) return parse_timestamp(text);
  return RawTimestamp{{1970, 1, 1}, Order::YearFirst, time->time_since_epoch(), 0s};
}

// UTC if the timestamp has an offset, and otherwise what the local clock showed.
std::optional<Time> time_of(const RawTimestamp& timestamp, Order assumed) {
  const Order order = timestamp.order == Order::Detect ? assumed : timestamp.order;
  auto [day, month, year] = timestamp.date;
  if (order == Order::MonthFirst) std::swap(day, month);
  if (order == Order::YearFirst) std::swap(day, year);
  if (year < 100) year += year < 70 ? 2000 : 1900;
  if (day > 31 || month > 12 || year < 1970 || year > 2200) return std::nullopt;
  const chrono::year_month_day date = chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;
  return chrono::sys_days(date) + timestamp.clock.value_or(0s) - timestamp.offset.value_or(0s);
}

// 2026013109 is also a count of seconds, but a whole column of those never reads as dates and hours.
std::optional<RawTimestamp> compact_hour(const Cell& cell) {
  if (cell.text.size() != 10 || !parse_integer(cell.text)) return std::nullopt;
  const std::optional<RawTimestamp> timestamp = parse_timestamp(fmt::format("{}00", cell.text));
  return timestamp && time_of(*timestamp, Order::YearFirst) ? timestamp : std::nullopt;
}

std::vector<Order> possible_orders(const std::vector<RawTimestamp>& timestamps, Order given) {
  if (given != Order::Detect || std::ranges::count(timestamps, Order::Detect, &RawTimestamp::order) == 0)
    return {given};
  return {Order::DayFirst, Order::MonthFirst, Order::YearFirst};
}

std::string_view cause_of(ReadFailure failure, const RawTimestamp& timestamp, Order given) {
  if (failure.ambiguous) return "can be read as more than one date; give --date-order=dmy, mdy or ymd";
  if (timestamp.order != Order::Detect) return "is not a date from 1970 to 2200";
  return given == Order::Detect ? "is not a date, or has another order than the lines above"
                                : "is not a date in the order given with --date-order";
}

// The instants at which the zone's clocks showed `local`: two when they go back, and none when they skip it.
std::vector<Time> instants_showing(Time local, const TimeZone& zone) {
  const Duration before = zone.offset_at(local - 24h);
  const Duration after = zone.offset_at(local + 24h);
  if (before == after) return {local - before};
  std::vector<Time> instants;
  for (const Duration offset : {before, after}) {
    if (zone.offset_at(local - offset) == offset) instants.push_back(local - offset);
  }
  return instants;
}

// In the hour that comes twice, only the order of the rows tells which pass a row belongs to.
Time choose_pass(Time first, Time second, const std::vector<Time>& earlier_rows) {
  if (earlier_rows.empty() || first > earlier_rows.back()) return first;
  const size_t count = earlier_rows.size();
  const bool repeats_a_row =
      first == earlier_rows.back() && count > 1 && first - earlier_rows[count - 2] < second - first;
  return repeats_a_row ? first : second;
}

std::vector<Time> place_in_zone(const std::vector<Time>& times, const std::vector<RawTimestamp>& timestamps,
                                const std::vector<Cell>& cells, const TimeZone& zone) {
  const bool newest_first = !times.empty() && times.front() > times.back();
  std::vector<Time> placed;
  const Cell* shown_twice = nullptr;
  for (size_t n = 0; n < times.size(); ++n) {
    const size_t i = newest_first ? times.size() - 1 - n : n;
    const std::vector<Time> instants =
        timestamps[i].offset ? std::vector{times[i]} : instants_showing(times[i], zone);
    if (instants.empty()) {
      reject("line {}: the clocks in {} skipped {}; check --time-zone", cells[i].line, zone.name(),
             quote(cells[i].text));
    }
    if (instants.size() > 1) shown_twice = &cells[i];
    placed.push_back(choose_pass(instants.front(), instants.back(), placed));
  }
  if (shown_twice != nullptr && !std::ranges::is_sorted(placed)) {
    reject("line {}: {} came twice in {}, and the rows are not in order; export the times in UTC",
           shown_twice->line, quote(shown_twice->text), zone.name());
  }
  if (newest_first) std::ranges::reverse(placed);
  return placed;
}

}  // namespace

std::optional<RawTimestamp> parse_timestamp(std::string_view text) {
  // A long run of digits is a date only if it starts as one.
  std::string_view rest = text;
  const std::string_view digits = take_digits(rest);
  if (digits.size() >= 8 && !digits.starts_with("19") && !digits.starts_with("20")) return std::nullopt;
  return Scanner(text).scan();
}

std::optional<Time> parse_epoch(std::string_view text) {
  constexpr double kEarliest = 631152000;
  constexpr double kLatest = 4102444800;
  const std::optional<double> count = parse_double(text);
  if (!count) return std::nullopt;
  for (const double per_second : {1.0, 1e3, 1e6, 1e9}) {
    const double seconds = *count / per_second;
    if (seconds >= kEarliest && seconds < kLatest)
      return Time(Duration(std::llround(*count * (1e6 / per_second))));
  }
  return std::nullopt;
}

std::string not_a_time(std::string_view text) {
  return fmt::format("{} is not a time like 2026-01-31T09:00:00Z, 31.01.2026 09:00 or 1769850000",
                     quote(text));
}

std::vector<Time> read_times(const std::vector<Cell>& cells, Order order, const TimeZone& zone) {
  const bool compact_hours =
      std::ranges::all_of(cells, [](const Cell& cell) { return compact_hour(cell).has_value(); });
  std::vector<RawTimestamp> timestamps;
  timestamps.reserve(cells.size());
  for (const Cell& cell : cells) {
    const std::optional<RawTimestamp> timestamp =
        compact_hours ? compact_hour(cell) : timestamp_of(cell.text);
    if (!timestamp) reject("line {}: {}", cell.line, not_a_time(cell.text));
    timestamps.push_back(*timestamp);
  }
  auto times = read_consistently<Time>(timestamps, possible_orders(timestamps, order), time_of);
  if (!times) {
    const size_t i = times.error().index;
    reject("line {}: {} {}", cells[i].line, quote(cells[i].text),
           cause_of(times.error(), timestamps[i], order));
  }
  if (zone == TimeZone()) return std::move(*times);
  return place_in_zone(*times, timestamps, cells, zone);
}

}  // namespace headroom::traces
