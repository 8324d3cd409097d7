#include "hpa/decision/schedule.h"

#include <algorithm>
#include <array>

#include "base/formats/yaml.h"
#include "base/text/text.h"

namespace headroom::hpa {
namespace {

constexpr size_t kMostWindows = 50;
constexpr Duration kLongestWindow = std::chrono::days(366);

ScheduledWindow decode_window(JsonView json) {
  allow_only(json, "name start end duration timeZone minReplicas");
  if (!json["start"] || json["minReplicas"].int32() < 1)
    json.reject("a window needs start, and minReplicas of 1 or more");
  if (!json["end"] == !json["duration"]) json.reject("a window needs either end or duration");
  ScheduledWindow window{.name = json[json["name"] ? "name" : "start"].string(),
                         .start = json["start"].value_or_reject(Cron::parse(json["start"].view())),
                         .min_replicas = json["minReplicas"].int32()};
  if (const JsonView end = json["end"]) window.end = end.value_or_reject(Cron::parse(end.view()));
  if (const JsonView length = json["duration"]) {
    window.length = length.value_or_reject(parse_duration(length.view()));
    if (window.length <= 0s || window.length > kLongestWindow)
      length.reject("must be above zero, and at most 366 days");
  }
  if (const JsonView zone = json["timeZone"])
    window.zone = zone.value_or_reject(TimeZone::load(zone.string()));
  return window;
}

// The last firing in (now - span, now], found by halving, since a schedule can only be searched forward.
std::optional<Time> last_firing(const Cron& cron, const TimeZone& zone, Time now, Duration span) {
  std::optional<Time> last;
  for (Duration back = 1min;; back = std::min(32 * back, span)) {
    last = cron.next(now - back, zone);
    if (last && *last <= now) break;
    if (back >= span) return std::nullopt;
  }
  for (Time until = now; until - *last >= 1s;) {  // Firings are at whole seconds.
    const Time middle = *last + ((until - *last) / 2);
    const std::optional<Time> next = cron.next(middle, zone);
    if (next && *next <= now) {
      last = next;
    } else {
      until = middle;
    }
  }
  return last;
}

}  // namespace

Result<std::vector<ScheduledWindow>> parse_schedule(const std::string& yaml) {
  const auto documents = yaml_annotation_to_json(yaml);
  if (!documents) return fail(documents.error());
  return decode_json(documents->empty() ? "[]" : documents->front(), [](JsonView list) {
    if (list.items().size() > kMostWindows) list.reject(fmt::format("more than {} windows", kMostWindows));
    return list.each(decode_window);
  });
}

Result<> check_opens_and_closes(const ScheduledWindow& window) {
  constexpr int kOpeningsTried = 40;  // Over a month of daily ones.
  const TimeZone utc;
  std::optional<Time> opens = window.start.next(Time{}, utc);
  if (!opens) return fail("its start never comes");
  if (!window.end) return {};
  for (int i = 0; opens && i < kOpeningsTried; ++i) {
    const std::optional<Time> closes = window.end->next(*opens, utc);
    if (!closes) return fail("its end never comes");
    opens = window.start.next(*closes - 1s, utc);
    if (opens != closes) return {};
  }
  return fail(
      "it starts again whenever it ends, so it would never close; for a lasting floor, raise minReplicas");
}

ScheduleTracker::ScheduleTracker(const std::vector<ScheduledWindow>& windows, const TimeZone& default_zone) {
  for (const ScheduledWindow& window : windows)
    entries_.push_back({window, window.zone.value_or(default_zone)});
}

void ScheduleTracker::advance(Entry& entry, Time now) {
  const ScheduledWindow& window = entry.window;
  const auto open_from = [&](std::optional<Time> start) {
    entry.opens = entry.closes = start.value_or(Time::max());
    if (start)
      entry.closes =
          window.end ? window.end->next(*start, entry.zone).value_or(*start) : *start + window.length;
    return start && now < entry.closes;
  };
  if (!open_from(last_firing(window.start, entry.zone, now, kLongestWindow)))
    open_from(window.start.next(now, entry.zone));
}

std::optional<ScheduledFloor> ScheduleTracker::floor_at(Time now, Duration lead) {
  const ScheduledWindow* highest = nullptr;
  for (Entry& entry : entries_) {
    if (now >= entry.closes) {
      advance(entry, now);
      ++occurrences_;
    }
    if (entry.opens > now + lead) continue;
    if (highest == nullptr || entry.window.min_replicas > highest->min_replicas) highest = &entry.window;
  }
  if (highest == nullptr) return std::nullopt;
  return ScheduledFloor{highest->min_replicas, highest->name};
}

}  // namespace headroom::hpa
