#pragma once

#include <optional>
#include <string>
#include <vector>

#include "forecast/predictor.h"
#include "hpa/decision/arithmetic.h"
#include "hpa/decision/schedule.h"

namespace headroom::hpa {

// One metric's total demand, in its own unit: cores, bytes, requests a second.
struct DemandForecast {
  std::string series;
  double present = 0;
  forecast::Peak peak;
  forecast::Standing standing;
  double load = 0;  // The peak, in replicas at the metric's target.

  int32_t replicas() const { return ceiling_count(load); }
  bool reliable() const { return standing.verdict == forecast::Standing::Verdict::Good; }
};

// What is known of the time that a new pod would take to arrive.
struct Outlook {
  Duration lead{};
  std::vector<DemandForecast> forecasts;
  std::optional<ScheduledFloor> scheduled;

  // The reliable forecast that needs the most replicas. Null if there is none.
  const DemandForecast* leading() const {
    const DemandForecast* highest = nullptr;
    for (const DemandForecast& next : forecasts) {
      if (next.reliable() && (highest == nullptr || next.load > highest->load)) highest = &next;
    }
    return highest;
  }
};

}  // namespace headroom::hpa
