#pragma once

#include <string>

#include <nlohmann/json.hpp>

// Slow to compile: include this from sources only.
namespace headroom {

using Json = nlohmann::json;

// Text that is not UTF-8 gets replacement characters, where dump() alone would throw.
inline std::string to_text(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace headroom
