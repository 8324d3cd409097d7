#include "render/dashboard_files.h"

#include <fmt/format.h>

#include "base/embedded.h"

namespace headroom {

EmbeddedFiles page_files();
EmbeddedFiles chart_js_files();
EmbeddedFiles dashboard_page_files();

}  // namespace headroom

namespace headroom::render {
namespace {

constexpr std::string_view kAssets = "assets/";
constexpr std::pair<std::string_view, std::string_view> kTypes[] = {{".js", "text/javascript; charset=utf-8"},
                                                                    {".css", "text/css; charset=utf-8"},
                                                                    {".svg", "image/svg+xml"}};

// The markup of the reports' charts goes in blank, for the scripts to copy.
std::string page() {
  const std::string figure =
      fmt::format(fmt::runtime(page_files().content("figure.html")), fmt::arg("title", ""),
                  fmt::arg("unit", ""), fmt::arg("legend", ""), fmt::arg("notes", ""));
  return fmt::format(fmt::runtime(dashboard_page_files().content("dashboard/index.html")),
                     fmt::arg("zoom_bar", page_files().content("zoom_bar.html")), fmt::arg("figure", figure));
}

}  // namespace

std::optional<ServedFile> dashboard_file(std::string_view path) {
  if (path.empty()) return ServedFile{"text/html; charset=utf-8", page()};
  if (!path.starts_with(kAssets)) return std::nullopt;
  for (const EmbeddedFiles& files : {dashboard_page_files(), page_files(), chart_js_files()}) {
    const std::string_view content = files.content(path.substr(kAssets.size()));
    for (const auto& [ending, type] : kTypes) {
      if (!content.empty() && path.ends_with(ending)) return ServedFile{type, std::string(content)};
    }
  }
  return std::nullopt;
}

}  // namespace headroom::render
