#pragma once

#include "insight/report/report.h"
#include "render/html_report.h"

// The report for people, one topic at a time. A terminal shows no tiles, bars or charts, so those only
// repeat.
namespace headroom::insight {

constexpr PerResource<const char*> kResourceTitles{"CPU", "Memory"};
constexpr PerResource<const char*> kResourceUnits{"cores", "GiB"};

render::Section outlook_section(const EfficiencyReport& report);
render::Tile outlook_tile(const EfficiencyReport& report);

// In cores or GiB, with no unit.
std::string figure_text(Resource part, double amount);

// Sat 31 Jan 09:00 UTC
std::string when_text(Time time);

}  // namespace headroom::insight
