#pragma once

#include <bitset>
#include <optional>
#include <string_view>

#include "base/time/time_zone.h"

namespace headroom {

// A five-field cron schedule, as a Kubernetes CronJob reads it.
class Cron {
 public:
  static Result<Cron> parse(std::string_view text);

  // The first firing later than `after`, on that zone's clocks. A time that a clock change skips fires when
  // the clocks jump, and one that it repeats fires once. Nothing if it never fires, like February 30.
  std::optional<Time> next(Time after, const TimeZone& zone) const;

  bool operator==(const Cron&) const = default;

 private:
  using Values = std::bitset<64>;

  bool fires_on(std::chrono::local_days day) const;
  // Of a day on which it fires, from that minute on. 24 hours if there is none.
  std::chrono::minutes first_minute(std::chrono::minutes from) const;

  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;
  bool either_day_ = false;  // Both day fields are restricted, so one that matches is enough.
};

}  // namespace headroom
