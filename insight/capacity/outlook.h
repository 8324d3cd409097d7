#pragma once

#include <optional>
#include <vector>

#include "forecast/predictor.h"
#include "insight/capacity/history.h"

namespace headroom::insight {

constexpr Duration kOutlookNeeds = std::chrono::days(7);
constexpr double kOutlookInterval = 0.9;

// When a forecast first passes what the nodes offer.
struct Shortage {
  Time possible;               // The band's upper edge does.
  std::optional<Time> likely;  // The median does.
  double lacking = 0;          // At the upper edge's highest.
};

struct Prospect {
  std::vector<forecast::Band> bands;  // None without enough history.
  std::optional<Shortage> shortage;
};

struct ResourceOutlook {
  double allocatable = 0;  // As it is now. No node is assumed to come or go.
  Prospect used;
  Prospect requested;
};

struct PlaceOutlook {
  Place place;
  Duration history{};  // Gaps do not count. Less than kOutlookNeeds gives no bands.
  ResourceOutlook cpu;
  ResourceOutlook memory;
};

}  // namespace headroom::insight
