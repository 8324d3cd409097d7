#include "base/async/turn_monitor.h"

#include <algorithm>

#include "base/log.h"
#include "base/text/text.h"

namespace headroom {

TurnMonitor::TurnMonitor(const Loop& loop, Telemetry& telemetry) : loop_(loop) {
  Activity::observe_turns([this](const Activity::Turn& turn) { record(turn); });
  const Telemetry::Gauge gauge = telemetry.gauge("headroom_loop_longest_turn_seconds",
                                                 "The longest turn of the event loop in the last 5 minutes.");
  telemetry.before_scrape([this, gauge] {
    forget_old();
    Duration longest{};
    for (const auto& [minute, took] : longest_) longest = std::max(longest, took);
    gauge({}, to_seconds(longest));
  });
}

TurnMonitor::~TurnMonitor() {
  Activity::observe_turns(nullptr);
}

void TurnMonitor::record(const Activity::Turn& turn) {
  Duration& longest = longest_[forget_old()];
  longest = std::max(longest, turn.took);
  if (turn.cause.empty()) return;
  const bool warns = turn.took >= kSlow && warnings_.take(loop_.uptime());
  log::write(
      warns ? log::Level::Warning : log::Level::Debug, "a slow turn of the event loop held up other work",
      {{"took", fmt::format("{}ms", turn.took / 1ms)}, {"cause", std::string(truncate(turn.cause, 500))}});
}

// Gives the present minute.
std::chrono::minutes TurnMonitor::forget_old() {
  const auto now = std::chrono::floor<std::chrono::minutes>(loop_.uptime());
  longest_.erase(longest_.begin(), longest_.lower_bound(now - kWindow));
  return now;
}

}  // namespace headroom
