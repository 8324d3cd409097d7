#pragma once

// recommend/write/yaml/ changes values in YAML text, and keeps its comments and layout.

#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/result.h"

namespace headroom::recommend {

// Cuts a stream before each `---`. The pieces add up to the whole text.
std::vector<std::string_view> split_yaml(std::string_view text);

// The value of one such piece, which is null if it has only comments.
Result<nlohmann::json> parse_yaml_document(std::string_view text);

// The document with as little changed as makes it read as `wanted`. Values may be changed or added, and none
// removed. What is added follows the style of its surroundings. An alias is written out where it must differ
// from its anchor. The result has been parsed again and compared.
Result<std::string> edit_yaml(std::string_view document, const nlohmann::json& wanted);

}  // namespace headroom::recommend
