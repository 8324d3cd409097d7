#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace headroom::series {

// A column of numbers, or one series of a Prometheus reply.
struct Candidate {
  size_t index = 0;
  std::string name;
};

// The index of the one that `wanted` names. With nothing wanted, the only one, or the one called "value".
Result<size_t> choose(const std::vector<Candidate>& candidates, const std::string& wanted,
                      std::string_view flag = "--column");

}  // namespace headroom::series
