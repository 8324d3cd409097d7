#pragma once

#include "base/async/activity.h"
#include "base/async/loop.h"

namespace headroom {

// What `Loop::after` queues. It has a name so that a loop can tell that it need not wake for one.
struct TimerTask {
  std::weak_ptr<Task> task;  // The caller's handle owns it.

  void operator()() const {
    const auto alive = task.lock();
    if (!alive) return;
    const Activity activity(*alive);
    (*alive)();
  }
};

inline bool is_cancelled(const Task& queued) {
  const auto* timer = queued.target<TimerTask>();
  return timer != nullptr && timer->task.expired();
}

}  // namespace headroom
