#pragma once

#include <map>

#include "base/async/activity.h"
#include "base/async/loop.h"
#include "base/async/pacing.h"
#include "base/telemetry.h"

namespace headroom {

// Keeps the longest recent turn of the calling thread's loop as a metric, and logs slow ones with their
// cause.
class TurnMonitor {
 public:
  static constexpr Duration kSlow = 250ms;
  static constexpr std::chrono::minutes kWindow{5};

  TurnMonitor(const Loop& loop, Telemetry& telemetry);
  TurnMonitor(const TurnMonitor&) = delete;
  TurnMonitor& operator=(const TurnMonitor&) = delete;
  ~TurnMonitor();

  void record(const Activity::Turn& turn);

 private:
  std::chrono::minutes forget_old();

  const Loop& loop_;
  std::map<std::chrono::minutes, Duration> longest_;  // By the minute of uptime in which it ended.
  TokenBucket warnings_{10s, 20};
};

}  // namespace headroom
