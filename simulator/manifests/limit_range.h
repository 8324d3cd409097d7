#pragma once

#include <optional>
#include <string>

#include "kube/objects/quantity.h"

namespace headroom::simulator {

// What a container, or a whole pod, asks for.
struct Requirements {
  kube::ResourceList requests;
  kube::ResourceList limits;
};

struct LimitRange {
  struct Rule {
    kube::ResourceList min;
    kube::ResourceList max;
    kube::ResourceList max_ratio;  // Of limit to request.
    Requirements defaults;

    // Why the requirements break this rule, or nothing if they keep it.
    std::optional<std::string> objection_to(const Requirements& asked) const;
  };

  std::string name;
  Rule container;
  Rule pod;
};

// With the API server's defaults and checks.
LimitRange decode_limit_range(JsonView object);

}  // namespace headroom::simulator
