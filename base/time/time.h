#pragma once

// base/time/ has times, durations, time zones and cron schedules, and the rules by which a history survives a
// wrong clock.

#include <chrono>
#include <string>
#include <string_view>

#include "base/result.h"

namespace headroom {

using namespace std::chrono_literals;  // NOLINT(google-global-names-in-headers)

// Microseconds are Kubernetes's finest unit, and reach every year that it can write.
using Duration = std::chrono::microseconds;
using Time = std::chrono::sys_time<Duration>;

// RFC 3339, with any fraction and offset.
Result<Time> parse_time(std::string_view text);
std::string format_time(Time time);        // 2026-01-31T09:00:00Z
std::string format_micro_time(Time time);  // 2026-01-31T09:00:00.000000Z

// Go's notation with no sign, and with d and w: 15s, 1m30s, 250ms, 1.5h.
Result<Duration> parse_duration(std::string_view text);
std::string format_duration(Duration duration);

// To two units, with days: 6h, 1d12h, 28d.
std::string rough_duration(Duration duration);

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline int64_t unix_seconds(Time time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

inline Duration from_seconds(double seconds) {
  return std::chrono::round<Duration>(std::chrono::duration<double>(seconds));
}

}  // namespace headroom
