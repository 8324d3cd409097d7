#pragma once

#include <chrono>
#include <ostream>
#include <string>

namespace headroom::render {

// One line that shows how far a long run has come, and is gone when this object is.
class Progress {
 public:
  // Draws only if `errors` is standard error and that is a terminal, and only once the run has lasted a
  // moment.
  Progress(std::ostream& errors, std::string label);

  // Draws on any stream, after `patience`.
  Progress(std::ostream& terminal, std::string label, std::chrono::milliseconds patience);

  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  // From 0 to 1. It is cheap enough to call at every step.
  void show(double fraction);

  // For input whose size is not known.
  void show_bytes(size_t bytes);

 private:
  using Clock = std::chrono::steady_clock;

  bool take_turn();

  std::ostream& terminal_;
  std::string label_;
  Clock::time_point next_draw_;
  bool drawn_ = false;
};

}  // namespace headroom::render
