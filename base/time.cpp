#include "base/time.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "base/text.h"

namespace headroom {
namespace {

namespace chrono = std::chrono;

// In the pattern, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view pattern) {
  return std::ranges::equal(text, pattern,
                            [](char c, char wanted) { return wanted == '0' ? is_digit(c) : c == wanted; });
}

int number_at(std::string_view text, size_t offset, size_t length) {
  return static_cast<int>(parse_integer(text.substr(offset, length)).value_or(0));
}

Duration take_fraction(std::string_view& text) {
  Duration fraction{};
  if (!text.starts_with('.')) return fraction;
  text.remove_prefix(1);
  for (Duration place = 100ms; !text.empty() && is_digit(text.front()); place /= 10) {
    fraction += place * (text.front() - '0');
    text.remove_prefix(1);
  }
  return fraction;
}

std::string format_to_the_second(Time time) {
  const auto day = chrono::floor<chrono::days>(time);
  const chrono::year_month_day date(day);
  const chrono::hh_mm_ss clock(time - day);
  return fmt::format("{:04}-{:02}-{:02}T{:02}:{:02}:{:02}", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     clock.hours().count(), clock.minutes().count(), clock.seconds().count());
}

}  // namespace

Result<Time> parse_time(std::string_view text) {
  const auto invalid = [&] { return fail("{} is not a time like 2026-01-31T09:00:00Z", quote(text)); };
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  if (!has_shape(text.substr(0, kShape.size()), kShape)) return invalid();

  const auto date = chrono::year(number_at(text, 0, 4)) / number_at(text, 5, 2) / number_at(text, 8, 2);
  const chrono::hours hour(number_at(text, 11, 2));
  const chrono::minutes minute(number_at(text, 14, 2));
  const chrono::seconds second(number_at(text, 17, 2));
  if (!date.ok() || hour >= 24h || minute >= 60min || second >= 60s) return invalid();

  std::string_view zone = text.substr(kShape.size());
  const Time local = chrono::sys_days(date) + hour + minute + second + take_fraction(zone);
  if (zone == "Z") return local;
  if (!has_shape(zone, "+00:00") && !has_shape(zone, "-00:00")) return invalid();
  const auto offset = chrono::hours(number_at(zone, 1, 2)) + chrono::minutes(number_at(zone, 4, 2));
  return zone.front() == '+' ? local - offset : local + offset;
}

std::string format_time(Time time) {
  return format_to_the_second(time) + "Z";
}

std::string format_micro_time(Time time) {
  const Duration fraction = time - chrono::floor<chrono::seconds>(time);
  return fmt::format("{}.{:06}Z", format_to_the_second(time), fraction.count());
}

Result<Duration> parse_duration(std::string_view text) {
  using Unit = std::pair<std::string_view, double>;
  static constexpr std::array<Unit, 9> kUnits{{{"ns", 1e-9},
                                               {"us", 1e-6},
                                               {"µs", 1e-6},
                                               {"ms", 1e-3},
                                               {"s", 1},
                                               {"m", 60},
                                               {"h", 3600},
                                               {"d", 86400},
                                               {"w", 604800}}};
  constexpr double kLongestSeconds = 9e9;
  const auto invalid = [&] { return fail("{} is not a duration like 15s, 5m, 1h30m or 2d", quote(text)); };

  if (text == "0") return Duration::zero();
  double seconds = 0;
  std::string_view rest = text;
  do {
    double amount = 0;
    const auto [end, error] = std::from_chars(rest.begin(), rest.end(), amount, std::chars_format::fixed);
    if (error != std::errc() || !is_digit(rest.front())) return invalid();
    rest = {end, rest.end()};
    const auto* unit = std::ranges::find_if(kUnits, [&](const Unit& u) { return rest.starts_with(u.first); });
    if (unit == kUnits.end()) return invalid();
    rest.remove_prefix(unit->first.size());
    seconds += amount * unit->second;
  } while (!rest.empty());
  if (seconds > kLongestSeconds) return invalid();
  return from_seconds(seconds);
}

std::string format_duration(Duration duration) {
  if (duration < 1s && duration > 0s) return fmt::format("{}ms", duration / 1ms);
  const chrono::hh_mm_ss parts(chrono::round<chrono::seconds>(duration));
  std::string text;
  if (parts.hours() > 0h) text += fmt::format("{}h", parts.hours().count());
  if (parts.minutes() > 0min) text += fmt::format("{}m", parts.minutes().count());
  if (parts.seconds() > 0s || text.empty()) text += fmt::format("{}s", parts.seconds().count());
  return text;
}

}  // namespace headroom
