#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace headroom::render {

struct ServedFile {
  std::string_view type;
  std::string content;
};

// The dashboard's page for an empty path, and otherwise one of the files that it loads.
std::optional<ServedFile> dashboard_file(std::string_view path);

}  // namespace headroom::render
