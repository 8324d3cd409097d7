#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

namespace headroom::bench {

// The turns of one cause.
struct SlowTurns {
  int64_t count = 0;
  int64_t longest_ms = 0;
  std::string cause;  // Of the longest.
};

// Follows Headroom's debug log, which names every turn of the loop that takes 10 ms or more.
class HeadroomLog {
 public:
  explicit HeadroomLog(std::string file) : file_(std::move(file)) {}

  // Whether a line at the level info has begun with this word.
  bool has_said(const std::string& word);

  // Those since the last call, slowest first. Causes that differ only in their digits count as one.
  std::vector<SlowTurns> take_turns();

  // How many there were of each, but for slow turns, by the start of their text.
  const std::map<std::string, int>& warnings() const { return warnings_; }

 private:
  void read_on();
  void note(const std::string& line);

  std::string file_;
  int64_t offset_ = 0;
  std::set<std::string> said_;
  std::map<std::string, SlowTurns> turns_;
  std::map<std::string, int> warnings_;
};

}  // namespace headroom::bench
