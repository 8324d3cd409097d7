#include "insight/capacity/outlook.h"

#include <algorithm>

namespace headroom::insight {
namespace {

using forecast::Band;

// A forecast from an older past would be mostly of what has happened already.
constexpr Duration kOldestEnd = 24h;

Duration extent_of(const Series& curve, Time now) {
  return curve.empty() || curve.back().time < now - kOldestEnd ? Duration()
                                                               : std::ssize(curve) * kHistoryStep;
}

std::vector<Band> bands_of(const Series& curve, const OutlookOptions& options) {
  forecast::Predictor predictor(options.zone);
  predictor.observe(curve);
  // The clock may have been set back since the last point.
  const Duration ahead = std::max(options.now + options.horizon - curve.back().time, Duration());
  const auto steps = static_cast<size_t>(ahead / kHistoryStep);
  std::vector<Band> bands = predictor.forecast(kHistoryStep, steps, kOutlookInterval);
  std::erase_if(bands, [&](const Band& band) { return band.time <= options.now; });
  return bands;
}

std::optional<Shortage> shortage_in(const std::vector<Band>& bands, double allocatable) {
  const auto first_past = [&](double Band::* edge) {
    const auto band =
        std::ranges::find_if(bands, [&](const Band& b) { return b.*edge > kFull * allocatable; });
    return band == bands.end() ? std::nullopt : std::optional(band->time);
  };
  const std::optional<Time> possible = first_past(&Band::upper);
  if (!possible) return std::nullopt;
  return Shortage{*possible, first_past(&Band::median),
                  (std::ranges::max(bands, {}, &Band::upper).upper / kFull) - allocatable};
}

std::vector<Band> by_hour(const std::vector<Band>& bands) {
  std::vector<Band> hours;
  for (const Band& band : bands) {
    const Time hour = std::chrono::ceil<std::chrono::hours>(band.time);
    if (hours.empty() || hours.back().time != hour) hours.push_back({hour});
    for (double Band::* edge : {&Band::lower, &Band::median, &Band::upper})
      hours.back().*edge = std::max(hours.back().*edge, band.*edge);
  }
  return hours;
}

Projection projection_of(const Series& curve, double allocatable, const OutlookOptions& options) {
  if (extent_of(curve, options.now) < kOutlookNeeds) return {};
  std::vector<Band> bands = bands_of(curve, options);
  Projection projection{by_hour(bands)};
  // A shortage that is here already counts, even if it is forecast to pass.
  if (const auto [time, value] = curve.back(); options.now - time <= kHistoryStep)
    bands.insert(bands.begin(), {options.now, value, value, value});
  projection.shortage = shortage_in(bands, allocatable);
  return projection;
}

}  // namespace

NodeGroupOutlook forecast_capacity(const NodeGroup& node_group, const NodeGroupHistory& history,
                                   Resources allocatable, const OutlookOptions& options) {
  const auto outlook_of = [&](const Curves& curves, double room) {
    return ResourceOutlook{room, projection_of(curves.used, room, options),
                           projection_of(curves.requested, room, options)};
  };
  return {{outlook_of(history.cpu, allocatable.cpu), outlook_of(history.memory, allocatable.memory)},
          node_group,
          std::max(extent_of(history.cpu.used, options.now), extent_of(history.cpu.requested, options.now))};
}

}  // namespace headroom::insight
