#pragma once

#include <functional>
#include <string>
#include <typeinfo>

#include "base/time/time.h"

namespace headroom {

// Names what its thread does while it is in scope, so that a slow turn of a loop can be blamed on it.
// The outermost one is the turn.
class Activity {
 public:
  struct Turn {
    Duration took{};
    std::string cause;  // The slowest activity, and the slowest within that. Empty if the turn was quick.
  };

  // `what` is a literal, such as "sync of the HPA", and `subject` is what it works on.
  explicit Activity(const char* what, std::string subject = "");
  // Named after the function in which the task was written.
  explicit Activity(const std::function<void()>& task);
  Activity(const Activity&) = delete;
  Activity& operator=(const Activity&) = delete;
  ~Activity();

  // Told of each turn of the calling thread from now on. Until then activities cost nothing.
  static void observe_turns(std::function<void(const Turn&)> observer);

 private:
  std::string cause(Duration took) const;

  const char* what_ = nullptr;
  const std::type_info* task_ = nullptr;
  std::string subject_;
  Activity* outer_ = nullptr;
  std::chrono::steady_clock::time_point began_;
  mutable Turn slowest_inner_;  // Inner activities set it, though this one is const.
};

}  // namespace headroom
