#pragma once

#include <compare>
#include <string>

namespace headroom::insight {

struct WorkloadId {
  std::string ns;
  std::string kind;  // Such as Deployment.
  std::string name;

  auto operator<=>(const WorkloadId&) const = default;
};

}  // namespace headroom::insight
