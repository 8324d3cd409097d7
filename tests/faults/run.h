#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace headroom::test::faults {

struct Outcome {
  std::vector<std::string> breaches;
  // Of each kind of write, and of what else the scene is meant to bring about.
  std::map<std::string, int> counts;

  bool operator==(const Outcome&) const = default;
};

// The real HPA, VPA, scheduler and colocation, through 40 minutes of faults and the calm after them.
Outcome run(uint64_t seed);

}  // namespace headroom::test::faults
