#pragma once

#include <map>

#include "base/log.h"
#include "colocation/world.h"

namespace headroom::colocation {

// What the parts of the controller share.
struct Context : World, Options {
  Context(World world, Options options) : World(std::move(world)), Options(options) {}

  Telemetry::Counter decisions = telemetry.counter(
      "headroom_colocation_decisions_total", "Times that a node's lent amount was published or withdrawn.");
  Telemetry::Counter evictions =
      telemetry.counter("headroom_colocation_evictions_total",
                        "Offline pods evicted, past a threshold or ahead of a forecast peak.");
  Telemetry::Counter refusals = telemetry.counter("headroom_colocation_refused_evictions_total",
                                                  "Evictions that a disruption budget refused.");
  Telemetry::Counter errors = telemetry.counter("headroom_colocation_errors_total",
                                                "Calls to the API server that failed, by action.");

  // One fault fails the same call for every node, so each action is logged once a minute.
  void report_failure(const std::string& action, const Error& error) {
    errors({{"action", action}});
    if (Duration& quiet_until = quiet[action]; loop.uptime() >= quiet_until) {
      quiet_until = loop.uptime() + 1min;
      log::warning("a call of colocation failed", {{"action", action}, {"error", error.message}});
    }
  }
  std::map<std::string, Duration> quiet;
};

}  // namespace headroom::colocation
