#pragma once

#include <string>
#include <vector>

#include "base/series.h"

namespace headroom::render {

struct PlotBand {
  Time time;
  double lower = 0;
  double middle = 0;
  double upper = 0;
};

// A line, and a band that may go on from it.
struct TerminalPlot {
  Series line;
  std::vector<PlotBand> band;
  std::string first_label;  // Under the ends of the time axis.
  std::string last_label;
  size_t width = 68;  // Of the area inside the axes, in characters.
  size_t height = 12;
};

constexpr std::string_view kLineMark = "•";
constexpr std::string_view kMiddleMark = "█";
constexpr std::string_view kBandMark = "░";

// UTF-8 with no colours, so that it survives a pipe. Empty if there is nothing to draw.
std::string draw(const TerminalPlot& plot);

}  // namespace headroom::render
