#include <algorithm>

#include <fmt/chrono.h>

#include "base/text/text.h"
#include "base/text/wording.h"
#include "base/time/time.h"
#include "insight/report/sections.h"

namespace headroom::insight {
namespace {

using forecast::Band;
using render::Line;

constexpr size_t kMostCharts = 4;

struct FirstShortage {
  const NodeGroupOutlook* outlook;
  std::string what;  // Such as "CPU requests".
  Resource part;
  Shortage shortage;
};

std::string what_text(const NamedProjection& named) {
  return fmt::format("{} {}", named.part == Resource::Cpu ? "CPU" : "memory",
                     named.figure == "used" ? "use" : "requests");
}

std::string figure_with_unit(Resource part, double amount) {
  return figure_text(part, amount) + " " + kResourceUnits[part];
}

// Those that are likely come first, and then the earliest.
std::vector<FirstShortage> first_shortages_of(const EfficiencyReport& report) {
  std::vector<FirstShortage> first_shortages;
  for (const NodeGroupOutlook& outlook : report.outlook) {
    for (const NamedProjection& named : projections_of(outlook)) {
      if (named.projection.shortage)
        first_shortages.push_back({&outlook, what_text(named), named.part, *named.projection.shortage});
    }
  }
  std::ranges::stable_sort(first_shortages, {}, [](const FirstShortage& first) {
    return std::pair(first.shortage.likely.value_or(Time::max()), first.shortage.possible);
  });
  return first_shortages;
}

bool has_forecast(const NodeGroupOutlook& outlook) {
  return std::ranges::any_of(projections_of(outlook),
                             [](const NamedProjection& named) { return !named.projection.bands.empty(); });
}

std::string history_text(Duration history) {
  return history <= kHistoryStep ? "no" : rough_duration(history) + " of";
}

std::string verdict_text(const EfficiencyReport& report, const std::vector<FirstShortage>& first_shortages) {
  const Duration history = report.outlook.front().history;
  if (std::ranges::none_of(report.outlook, has_forecast)) {
    return fmt::format("There is {} history, and an outlook needs {}{}.", history_text(history),
                       rough_duration(kOutlookNeeds),
                       history <= kHistoryStep
                           ? ""
                           : fmt::format(": {} are lacking", rough_duration(kOutlookNeeds - history)));
  }
  std::string text =
      fmt::format("Room does not run out in the next {}.", rough_duration(report.options.horizon));
  if (!first_shortages.empty()) {
    const auto& [outlook, what, part, shortage] = first_shortages.front();
    text = fmt::format("Room for {} {} out in {} on {}; {} more would do.", what,
                       shortage.likely ? "runs" : "may run", outlook->node_group.text(),
                       when_text(shortage.likely.value_or(shortage.possible)),
                       figure_with_unit(part, shortage.lacking));
  }
  return fmt::format(
      "{} This is from {} of history, with today's nodes, which count as full at {}. Ranges are {} "
      "intervals.",
      text, rough_duration(history), percent(kFull), percent(kOutlookInterval));
}

std::string peak_text(const NamedProjection& named, Time until) {
  Band peak;
  for (const Band& band : named.projection.bands) {
    if (band.time > until) break;
    for (double Band::* edge : {&Band::lower, &Band::median, &Band::upper})
      peak.*edge = std::max(peak.*edge, band.*edge);
  }
  return fmt::format("{} ({} to {})", figure_text(named.part, peak.median),
                     figure_text(named.part, peak.lower), figure_text(named.part, peak.upper));
}

std::string shortage_text(const std::optional<Shortage>& shortage) {
  if (!shortage) return "no";
  return shortage->likely ? when_text(*shortage->likely) : "perhaps " + when_text(shortage->possible);
}

// All of the cluster's figures, and those of its parts that run out.
std::vector<std::vector<std::string>> table_of(const EfficiencyReport& report) {
  const Duration horizon = report.options.horizon;
  const Duration soon = std::min<Duration>(6h, horizon);
  std::vector<std::vector<std::string>> rows{{"Where", "What", "Peak within " + rough_duration(soon),
                                              "Within " + rough_duration(horizon), "Allocatable",
                                              "Runs out"}};
  for (const NodeGroupOutlook& outlook : report.outlook) {
    for (const NamedProjection& named : projections_of(outlook)) {
      if (named.projection.bands.empty() || (outlook.node_group != NodeGroup() && !named.projection.shortage))
        continue;
      rows.push_back({outlook.node_group == NodeGroup() ? "cluster" : outlook.node_group.text(),
                      what_text(named), peak_text(named, report.usage_summary.time + soon + 1h),
                      peak_text(named, Time::max()), figure_with_unit(named.part, named.allocatable),
                      shortage_text(named.projection.shortage)});
    }
  }
  if (rows.size() == 1) rows.clear();
  return rows;
}

std::string node_groups_text(const EfficiencyReport& report) {
  std::vector<std::string> roomy;
  std::vector<std::string> young;
  for (const NodeGroupOutlook& outlook : report.outlook) {
    const auto runs_out = [](const NamedProjection& named) { return named.projection.shortage.has_value(); };
    if (outlook.node_group == NodeGroup() || std::ranges::any_of(projections_of(outlook), runs_out)) continue;
    (has_forecast(outlook) ? roomy : young).push_back(outlook.node_group.text());
  }
  return (roomy.empty() ? "" : fmt::format(" Room lasts in {}.", join(roomy, ", "))) +
         (young.empty() || !has_forecast(report.outlook.front())
              ? ""
              : fmt::format(" There is too little history of {}.", join(young, ", ")));
}

render::Chart chart_of(const EfficiencyReport& report, const NodeGroupOutlook& group, Resource part) {
  const Curves& past = report.history.at(group.node_group)[part];
  const ResourceOutlook& outlook = group[part];
  const double unit = part == Resource::Cpu ? 1 : kGibibyte;
  const auto joined = [&](const Series& before, const Projection& projection, double Band::* edge) {
    Series series;
    for (const Point& point : before) series.push_back({point.time, point.value / unit});
    for (const Band& band : projection.bands) series.push_back({band.time, band.*edge / unit});
    return series;
  };
  render::Chart chart{.title = fmt::format("{} of {}", kResourceTitles[part], group.node_group.text()),
                      .unit = kResourceUnits[part]};
  Time end = report.usage_summary.time;
  const auto plot = [&](const char* name, Line::Style style, const Series& before,
                        const Projection& projection) {
    if (!before.empty()) chart.lines.push_back({name, style, joined(before, {}, nullptr)});
    if (projection.bands.empty()) return;
    const std::string forecast = fmt::format("{}, forecast", name);
    chart.lines.push_back({forecast, Line::Style::Dashed, joined({}, projection, &Band::median)});
    chart.bands.push_back(
        {forecast, joined({}, projection, &Band::lower), joined({}, projection, &Band::upper)});
    end = std::max(end, projection.bands.back().time);
  };
  plot("Used", Line::Style::Area, past.used, outlook.used);
  plot("Requested", Line::Style::Solid, past.requested, outlook.requested);
  Series allocatable = joined(past.allocatable, {}, nullptr);
  allocatable.push_back({end + 1s, outlook.allocatable / unit});
  chart.lines.push_back({"Allocatable", Line::Style::Steps, std::move(allocatable)});
  return chart;
}

std::vector<render::Chart> charts_of(const EfficiencyReport& report,
                                     const std::vector<FirstShortage>& first_shortages) {
  if (report.outlook.front().history < 1h) return {};
  std::vector<std::pair<const NodeGroupOutlook*, Resource>> plotted{
      {report.outlook.data(), Resource::Cpu}, {report.outlook.data(), Resource::Memory}};
  for (const FirstShortage& first : first_shortages) {
    const std::pair plot(first.outlook, first.part);
    if (plotted.size() < kMostCharts && std::ranges::count(plotted, plot) == 0) plotted.push_back(plot);
  }
  std::vector<render::Chart> charts;
  for (const auto& [outlook, part] : plotted) charts.push_back(chart_of(report, *outlook, part));
  return charts;
}

}  // namespace

render::Section outlook_section(const EfficiencyReport& report) {
  const std::vector<FirstShortage> first_shortages = first_shortages_of(report);
  return {"Capacity outlook", verdict_text(report, first_shortages) + node_groups_text(report),
          table_of(report), charts_of(report, first_shortages)};
}

render::Tile outlook_tile(const EfficiencyReport& report) {
  const std::vector<FirstShortage> first_shortages = first_shortages_of(report);
  if (std::ranges::none_of(report.outlook, has_forecast))
    return {"Room runs out", "Not known",
            fmt::format("with {} history", history_text(report.outlook.front().history))};
  if (first_shortages.empty())
    return {"Room lasts", "over " + rough_duration(report.options.horizon), "with today's nodes"};
  const auto& [outlook, what, part, shortage] = first_shortages.front();
  const Duration wait = std::chrono::floor<std::chrono::hours>(shortage.likely.value_or(shortage.possible) -
                                                               report.usage_summary.time);
  return {shortage.likely ? "Room runs out" : "Room may run out",
          wait == 0s ? "now" : "in " + rough_duration(wait),
          fmt::format("{} in {}", what, outlook->node_group.text())};
}

std::string figure_text(Resource part, double amount) {
  const double figure = part == Resource::Cpu ? amount : amount / kGibibyte;
  return fmt::format("{:.{}f}", figure, (figure < 1000 ? 1 : 0) + (figure < 10 ? 1 : 0));
}

std::string when_text(Time time) {
  return fmt::format("{:%a %d %b %H:%M} UTC", fmt::gmtime(unix_seconds(time)));
}

}  // namespace headroom::insight
