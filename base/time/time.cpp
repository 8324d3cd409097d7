#include "base/time/time.h"

#include <algorithm>
#include <array>
#include <charconv>

#include <absl/time/time.h>

#include "base/text/text.h"

namespace headroom {
namespace {

namespace chrono = std::chrono;

std::string format_in_utc(const char* format, Time time) {
  return absl::FormatTime(format, absl::FromUnixMicros(time.time_since_epoch().count()), absl::UTCTimeZone());
}

}  // namespace

Result<Time> parse_time(std::string_view text) {
  absl::Time time;
  // Abseil also takes spaces before a year of any length, fields that are cut short, and words for infinity.
  constexpr std::string_view kShape = "0000-00-00T00:00:00";
  const auto fits = [](char c, char wanted) { return is_digit(c) == is_digit(wanted); };
  if (!std::ranges::equal(text.substr(0, kShape.size()), kShape, fits) ||
      !absl::ParseTime(absl::RFC3339_full, std::string(text), &time, nullptr))
    return fail("{} is not a time like 2026-01-31T09:00:00Z", quote(text));
  return Time(Duration(absl::ToUnixMicros(time)));
}

std::string format_time(Time time) {
  return format_in_utc("%E4Y-%m-%d%ET%H:%M:%SZ", time);
}

std::string format_micro_time(Time time) {
  return format_in_utc("%E4Y-%m-%d%ET%H:%M:%E6SZ", time);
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

std::string rough_duration(Duration duration) {
  if (duration < 24h)
    return format_duration(duration < 1h ? duration : std::chrono::round<std::chrono::minutes>(duration));
  const auto hours = std::chrono::round<std::chrono::hours>(duration);
  return fmt::format("{}d{}", hours / 24h, hours % 24h == 0h ? "" : format_duration(hours % 24h));
}

}  // namespace headroom
