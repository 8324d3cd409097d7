#include "base/async/loop.h"

#include "base/async/activity.h"

namespace headroom {

Handle Loop::after(Duration delay, Task task) {
  auto pending = std::make_shared<Task>(std::move(task));
  post_after(delay, [weak = std::weak_ptr(pending)] {
    const auto alive = weak.lock();
    if (!alive) return;
    const Activity activity(*alive);
    (*alive)();
  });
  return pending;
}

void Loop::run_on_thread(Task work, Task done) {
  post([first = std::move(work), then = std::move(done)] {
    first();
    then();
  });
}

}  // namespace headroom
