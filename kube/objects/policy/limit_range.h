#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kube/objects/api_resource.h"
#include "kube/objects/requirements.h"

namespace headroom::kube {

inline const ApiResource kLimitRanges{"", "v1", "limitranges", "LimitRange"};

struct LimitRange {
  struct Rule {
    ResourceList min;
    ResourceList max;
    ResourceList max_ratio;  // Of limit to request.
    Requirements defaults;

    // Why the requirements break this rule, or nothing if they keep it.
    std::optional<std::string> objection_to(const Requirements& asked) const;
  };

  ObjectMeta meta;
  Rule container;
  Rule pod;
};

// One item of spec.limits, as it is written.
LimitRange::Rule decode_limit_rule(JsonView json);

// With the API server's defaults.
LimitRange decode_limit_range(JsonView object);

// Why the API server would refuse a pod for its size, or nothing. `total` is its total_requirements.
std::optional<std::string> objection_of(const LimitRange& range,
                                        const std::vector<const Container*>& containers,
                                        const Requirements& total);

}  // namespace headroom::kube
