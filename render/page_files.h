#pragma once

#include "base/embedded.h"

// What cmake/report_page.cmake builds into the program.
namespace headroom {

EmbeddedFiles page_files();
EmbeddedFiles chart_js_files();
EmbeddedFiles dashboard_page_files();

}  // namespace headroom
