#pragma once

#include <optional>
#include <vector>

#include "forecast/predictor.h"
#include "insight/capacity/history.h"

namespace headroom::insight {

constexpr Duration kOutlookNeeds = std::chrono::days(7);
constexpr double kOutlookInterval = 0.9;

constexpr Duration kOutlookHorizon = std::chrono::days(7);

// The share of the allocatable at which room runs out. The rest is in scraps that few pods fit.
constexpr double kFull = 0.9;

// When a forecast first passes that.
struct Shortage {
  Time possible;               // The band's upper edge does.
  std::optional<Time> likely;  // The median does.
  double lacking = 0;          // What must be added to the allocatable to hold the upper edge.
};

struct Projection {
  std::vector<forecast::Band> bands;  // The highest of each hour. None without enough history.
  std::optional<Shortage> shortage;
};

struct ResourceOutlook {
  double allocatable = 0;  // As it is now. No node is assumed to come or go.
  Projection used;
  Projection requested;
};

struct NodeGroupOutlook : PerResource<ResourceOutlook> {
  NodeGroup node_group;
  Duration history{};  // Gaps do not count. Less than kOutlookNeeds gives no bands.
};

struct OutlookOptions {
  Time now;
  Duration horizon = kOutlookHorizon;
  TimeZone zone;
};

// Slow: fits up to four forecasts.
NodeGroupOutlook forecast_capacity(const NodeGroup& node_group, const NodeGroupHistory& history,
                                   Resources allocatable, const OutlookOptions& options);

}  // namespace headroom::insight
