#pragma once

#include "render/html_report.h"

namespace headroom::render {

// The same report for a terminal: its texts, tables and cards. Control characters become escapes.
std::string to_terminal(const HtmlReport& report);

}  // namespace headroom::render
