#pragma once

// base/async/ is the event loop that owns all state, real or on a virtual clock, and the tools for work on
// it: timers, rate limits, back-off and joining of calls. No task may take long: work that grows with its
// input goes through `run_in_slices` or to a `Worker`.

#include <functional>
#include <memory>

#include "base/time/time.h"

namespace headroom {

using Task = std::function<void()>;

// Keeps something pending alive, such as a timer or a request. Dropping it cancels that.
using Handle = std::shared_ptr<void>;

// One thread's clock and queue of work. All state belongs to one loop, so it needs no lock.
class Loop {
 public:
  // How long one kind of work may keep the loop from the others.
  static constexpr Duration kSlice = 4ms;

  virtual ~Loop() = default;

  // Wall time, to set beside the times in API objects. It may jump.
  virtual Time now() const = 0;
  // Never jumps; for deadlines.
  virtual Duration uptime() const = 0;

  // Runs the task on the loop, later. It is the only call that another thread may make.
  virtual void post(Task task) = 0;

  [[nodiscard]] Handle after(Duration delay, Task task);

 private:
  friend class Worker;

  virtual void post_after(Duration delay, Task task) = 0;

  // `done` stays on the loop's thread, and runs there afterwards. A loop that has no threads runs both
  // itself.
  virtual void run_on_thread(Task work, Task done);
};

}  // namespace headroom
