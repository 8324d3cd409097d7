#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "app/flags/flags.h"
#include "base/time/time.h"
#include "forecast/backtest.h"
#include "forecast/predictor.h"

namespace headroom::app {

struct ForecastReport {
  Series history;
  TimeZone zone;
  Duration step{};
  double interval = 0;
  forecast::Reliability reliability;
  std::vector<forecast::Band> bands;  // Never empty.
};

std::string print(const ForecastReport& report, Output format);
std::string print(const forecast::Backtest& backtest, double interval, Output format);

// A sentence on why the forecast is not to be relied on, or nothing.
std::string caution_for(const forecast::Reliability& reliability);

}  // namespace headroom::app
