#include "base/time/cron.h"

#include <algorithm>
#include <array>
#include <bit>
#include <sstream>

#include "base/text/text.h"

namespace headroom {
namespace {

struct Field {
  std::string_view name;
  int lowest;
  int highest;
  std::string_view words;  // For the values from `lowest` on.
};

constexpr size_t kFieldCount = 5;
constexpr int kSundayAgain = 7;
constexpr std::array<Field, kFieldCount> kFields{{
    {"minute", 0, 59, ""},
    {"hour", 0, 23, ""},
    {"day of month", 1, 31, ""},
    {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
    {"day of week", 0, 6, "sun mon tue wed thu fri sat"},
}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> kMacros{{
    {"@hourly", "0 * * * *"},
    {"@daily", "0 0 * * *"},
    {"@midnight", "0 0 * * *"},
    {"@weekly", "0 0 * * 0"},
    {"@monthly", "0 0 1 * *"},
    {"@yearly", "0 0 1 1 *"},
    {"@annually", "0 0 1 1 *"},
}};

// The rarest date is February 29, and none falls between 2096 and 2104.
constexpr std::chrono::days kLongestWait{8 * 366};

struct Selection {
  std::bitset<64> values;
  bool unrestricted = false;
};

bool is_weekday(const Field& field) {
  return field.name == kFields.back().name;
}

Result<int> parse_value(std::string_view text, const Field& field) {
  const std::vector<std::string_view> words = split(field.words, ' ');
  const auto word = std::ranges::find(words, lowercase(text));
  if (!text.empty() && word != words.end()) return field.lowest + static_cast<int>(word - words.begin());

  const int highest = is_weekday(field) ? kSundayAgain : field.highest;
  const auto number = parse_integer(text);
  if (number && *number >= field.lowest && *number <= highest) return static_cast<int>(*number);
  return fail(
      "{} is not a number from {} to {}{}", quote(text), field.lowest, highest,
      field.words.empty() ? "" : fmt::format(" or a name from {} to {}", words.front(), words.back()));
}

// One of *, 5 and 1-5, with or without a step such as /2.
Result<> add_term(std::string_view term, const Field& field, Selection& selection) {
  const size_t slash = term.find('/');
  const bool stepped = slash != std::string_view::npos;
  const int64_t step = stepped ? parse_integer(term.substr(slash + 1)).value_or(0) : 1;
  const int longest_step = field.highest - field.lowest + 1;
  if (step < 1 || step > longest_step) {
    return fail("the step in {} is not a number from 1 to {}", quote(term), longest_step);
  }

  const std::string_view range = term.substr(0, slash);
  Result<int> first = field.lowest;
  Result<int> last = field.highest;
  if (range == "*" || range == "?") {
    selection.unrestricted |= step == 1;
  } else if (const size_t dash = range.find('-'); dash != std::string_view::npos) {
    first = parse_value(range.substr(0, dash), field);
    last = parse_value(range.substr(dash + 1), field);
  } else {
    first = parse_value(range, field);
    if (!stepped) last = first;
  }
  if (!first) return fail(first.error());
  if (!last) return fail(last.error());
  if (is_weekday(field) && *first > 0 && *last == 0) last = kSundayAgain;
  if (*first > *last) return fail("{} runs backwards; write it as two ranges", quote(term));

  for (int64_t value = *first; value <= *last; value += step) {
    selection.values.set(is_weekday(field) ? value % kSundayAgain : value);
  }
  return {};
}

Result<Cron> parse_macro(std::string_view text) {
  const std::string lower = lowercase(text);
  std::vector<std::string> known;
  for (const auto& [macro, fields] : kMacros) {
    if (macro == lower) return Cron::parse(fields);
    known.emplace_back(macro);
  }
  return fail("the schedule {} is not one of {}", quote(text), join(known, ", "));
}

}  // namespace

Result<Cron> Cron::parse(std::string_view text) {
  if (trim(text).starts_with('@')) return parse_macro(trim(text));

  std::vector<std::string> parts;
  std::istringstream stream{std::string(text)};
  for (std::string part; stream >> part;) parts.push_back(part);
  if (!parts.empty() && (parts[0].starts_with("TZ=") || parts[0].starts_with("CRON_TZ="))) {
    return fail("the schedule {} names a time zone, which is set apart from it", quote(text));
  }
  if (parts.size() != kFieldCount) {
    return fail("the schedule {} needs 5 fields (minute, hour, day of month, month, day of week) and has {}",
                quote(text), parts.size());
  }

  std::array<Selection, kFieldCount> selections;
  for (size_t i = 0; i < kFieldCount; ++i) {
    for (const std::string_view term : split(parts[i], ',')) {
      if (const Result<> added = add_term(term, kFields[i], selections[i]); !added) {
        return fail("the {} field of {}: {}", kFields[i].name, quote(text), added.error().message);
      }
    }
  }
  const auto& [minutes, hours, days, months, weekdays] = selections;
  Cron cron;
  cron.minutes_ = minutes.values;
  cron.hours_ = hours.values;
  cron.days_ = days.values;
  cron.months_ = months.values;
  cron.weekdays_ = weekdays.values;
  cron.either_day_ = !days.unrestricted && !weekdays.unrestricted;
  return cron;
}

bool Cron::fires_on(std::chrono::local_days day) const {
  const std::chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[std::chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::chrono::minutes Cron::first_minute(std::chrono::minutes from) const {
  for (auto hour = std::chrono::floor<std::chrono::hours>(from); hour < 24h; ++hour) {
    const std::chrono::minutes passed = std::max<std::chrono::minutes>(from - hour, 0min);
    const uint64_t left = minutes_.to_ullong() >> passed.count();
    if (hours_[hour.count()] && left != 0)
      return hour + passed + std::chrono::minutes(std::countr_zero(left));
  }
  return 24h;
}

std::optional<Time> Cron::next(Time after, const TimeZone& zone) const {
  const std::chrono::local_time<Duration> now(after.time_since_epoch() + zone.offset_at(after));
  const auto today = std::chrono::floor<std::chrono::days>(now);
  for (auto day = today; day <= today + kLongestWait; ++day) {
    if (const std::chrono::year_month_day date(day); !months_[static_cast<unsigned>(date.month())])
      day = std::chrono::local_days(date.year() / date.month() / std::chrono::last);
    if (!fires_on(day)) continue;
    const auto from = day == today ? std::chrono::floor<std::chrono::minutes>(now - day) + 1min : 0min;
    for (auto minute = first_minute(from); minute < 24h; minute = first_minute(minute + 1min)) {
      // While an hour repeats, what is still to come on the clock has fired already.
      if (const Time firing = zone.first_reaching(day + minute); firing > after) return firing;
    }
  }
  return std::nullopt;
}

}  // namespace headroom
