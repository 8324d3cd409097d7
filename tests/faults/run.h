#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace headroom::test::faults {

struct Outcome {
  std::vector<std::string> breaches;
  std::map<std::string, int> writes;  // By kind.

  bool operator==(const Outcome&) const = default;
};

// The real HPA, VPA, scheduler and colocation, through half an hour of faults and the calm after them.
Outcome run(uint64_t seed);

}  // namespace headroom::test::faults
