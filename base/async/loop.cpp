#include "base/async/loop.h"

#include "base/async/timer_task.h"

namespace headroom {

Handle Loop::after(Duration delay, Task task) {
  auto pending = std::make_shared<Task>(std::move(task));
  post_after(delay, TimerTask{pending});
  return pending;
}

void Loop::run_on_thread(Task work, Task done) {
  post([first = std::move(work), then = std::move(done)] {
    first();
    then();
  });
}

}  // namespace headroom
