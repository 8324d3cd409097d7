#pragma once

#include <string>
#include <vector>

#include "inputs/traces/reader.h"

namespace headroom::traces {

// A column of numbers, one series of a JSON reply, or the rows that share a label such as a pod's name.
struct SeriesCandidate {
  size_t index = 0;
  std::string name;
  bool is_rows = false;   // Those have no number to be chosen by.
  std::string chosen_by;  // The part of the flag that named it.
};

// For a message. Long names lose the parts that all of them share.
std::string list_of(const std::vector<SeriesCandidate>& candidates);

// Returns the candidates that `wanted` names. That may be a list between commas, in which -NAME leaves some
// out. Columns and rows are chosen apart, and all of either stay if it names none of them.
std::vector<SeriesCandidate> select(const std::vector<SeriesCandidate>& candidates, const std::string& wanted,
                                    std::string_view flag = "--column");

// The same, but of several columns only the one called "value" stays, unless they may be merged.
std::vector<SeriesCandidate> choose(const std::vector<SeriesCandidate>& candidates, const std::string& wanted,
                                    bool may_merge, std::string_view flag = "--column");

// Refuses series whose names show that they measure different things, such as use and a limit, or pods and
// their total. The user may still name each of those.
void check_alike(const std::vector<SeriesCandidate>& chosen, std::string_view flag = "--column");

}  // namespace headroom::traces
