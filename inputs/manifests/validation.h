#pragma once

#include <string>
#include <string_view>

#include "kube/objects/policy/limit_range.h"
#include "kube/objects/quantity.h"

// Checks of the API server that several kinds share. Each throws a DecodeError that gives the field.
namespace headroom::inputs {

enum class NameRule : uint8_t { Label, Subdomain };

void check_name(JsonView parent, std::string_view field, NameRule rule);
void check_labels(JsonView labels);

// Refuses negative amounts, and rounds up to thousandths.
kube::ResourceList decode_amounts(JsonView json);

// The same, and only of resources that a container can ask for.
kube::ResourceList decode_container_amounts(JsonView json);

// With the API server's defaults.
kube::LimitRange admit_limit_range(JsonView object);

}  // namespace headroom::inputs
