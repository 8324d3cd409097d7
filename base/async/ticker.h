#pragma once

#include "base/async/activity.h"
#include "base/async/loop.h"

namespace headroom {

// Runs a task as soon as the loop is free, and then once a period.
class Ticker {
 public:
  Ticker(Loop& loop, Duration period, Task task) : loop_(loop), period_(period), task_(std::move(task)) {
    tick_after(0s);
  }
  Ticker(const Ticker&) = delete;
  Ticker& operator=(const Ticker&) = delete;

 private:
  void tick_after(Duration delay) {
    timer_ = loop_.after(delay, [this] {
      tick_after(period_);
      const Activity activity(task_);
      task_();
    });
  }

  Loop& loop_;
  Duration period_;
  Task task_;
  Handle timer_;
};

}  // namespace headroom
