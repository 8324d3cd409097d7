#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <vector>

#include "forecast/predictor.h"
#include "hpa/decision/schedule.h"

namespace headroom::hpa {

// One metric's total demand, in its own unit: cores, bytes, requests a second.
struct DemandForecast {
  std::string series;
  double present = 0;
  forecast::Peak peak;
  forecast::Reliability reliability;
  int32_t replicas = 0;  // The fewest that keep the peak within tolerance of the metric's target.
  size_t metric = 0;     // The metric's index in the spec.
  double per_replica = 0;
  bool pending = false;  // It waits for a fit, and tells only the present.

  bool reliable() const { return reliability.verdict == forecast::Reliability::Verdict::Good; }
};

// What forecasts and the schedule expect within the time that a new pod takes to start.
struct Prediction {
  Duration lead{};
  std::vector<DemandForecast> forecasts;
  std::optional<ScheduledFloor> scheduled;

  bool pending() const { return std::ranges::any_of(forecasts, &DemandForecast::pending); }

  // Null if there is none.
  const DemandForecast* of(std::string_view series) const {
    const auto found = std::ranges::find(forecasts, series, &DemandForecast::series);
    return found == forecasts.end() ? nullptr : &*found;
  }

  // The reliable forecast that needs the most replicas. Null if there is none.
  const DemandForecast* leading() const {
    const DemandForecast* highest = nullptr;
    for (const DemandForecast& next : forecasts) {
      if (next.reliable() && (highest == nullptr || next.replicas > highest->replicas)) highest = &next;
    }
    return highest;
  }
};

}  // namespace headroom::hpa
