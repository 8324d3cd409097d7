#pragma once

#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/formats/json_view.h"
#include "base/result.h"

namespace headroom {

constexpr int kDeepestYaml = 100;
constexpr size_t kLargestExpandedYaml = size_t{64} << 20U;  // As JSON, with aliases written out.

// Each non-empty document as JSON text, typed as kubectl types it: YAML 1.1, with merge keys.
// JSON is YAML too.
Result<std::vector<std::string>> yaml_to_json(const std::string& text,
                                              size_t largest_expanded = kLargestExpandedYaml);

// The same within small limits, since any tenant can write an annotation.
Result<std::vector<std::string>> yaml_annotation_to_json(const std::string& text);

// The documents of a file, with its path in errors.
Result<std::vector<std::string>> read_yaml_file(const std::string& path);

// What an unquoted scalar that is not null means, by the same rules.
nlohmann::json type_plain_scalar(const std::string& text);

// Block style, with quotes wherever text would read back as something else.
std::string to_yaml(JsonView value);

}  // namespace headroom
