#include "base/async/activity.h"

#include <utility>

#include <boost/core/demangle.hpp>

namespace headroom {
namespace {

constexpr Duration kWorthNaming = 10ms;

struct Observed {
  std::function<void(const Activity::Turn&)> observer;
  Activity* innermost = nullptr;
};

Observed& observed() {
  thread_local Observed of_this_thread;
  return of_this_thread;
}

// "hpa::SyncSchedule::start" of "headroom::hpa::SyncSchedule::start(int)::$_0". A template gives its own
// name.
std::string function_of(const std::type_info& task) {
  std::string name = boost::core::demangle(task.name());
  for (const std::string_view noise : {"headroom::", "(anonymous namespace)::"}) {
    while (name.find(noise) != std::string::npos) name.erase(name.find(noise), noise.size());
  }
  return name.substr(0, name.find_first_of("(<"));
}

}  // namespace

Activity::Activity(const char* what, std::string subject) : what_(what), subject_(std::move(subject)) {
  if (!observed().observer) return;
  outer_ = std::exchange(observed().innermost, this);
  began_ = std::chrono::steady_clock::now();
}

Activity::Activity(const std::function<void()>& task) : Activity(nullptr, "") {
  task_ = &task.target_type();
}

Activity::~Activity() {
  if (observed().innermost != this) return;
  observed().innermost = outer_;
  Turn turn{std::chrono::duration_cast<Duration>(std::chrono::steady_clock::now() - began_)};
  if (turn.took >= kWorthNaming) turn.cause = cause(turn.took);
  if (outer_ == nullptr) {
    if (observed().observer) observed().observer(turn);
  } else if (!turn.cause.empty() && turn.took > outer_->slowest_inner_.took) {
    outer_->slowest_inner_ = std::move(turn);
  }
}

void Activity::observe_turns(std::function<void(const Turn&)> observer) {
  observed().observer = std::move(observer);
}

// A function's name means little to a user, so it is given only for want of another.
std::string Activity::cause(Duration took) const {
  const bool blames_inner = slowest_inner_.took * 2 >= took;
  if (task_ != nullptr) return blames_inner ? slowest_inner_.cause : function_of(*task_);
  const std::string name = subject_.empty() ? what_ : std::string(what_) + " " + subject_;
  return blames_inner ? name + " > " + slowest_inner_.cause : name;
}

}  // namespace headroom
