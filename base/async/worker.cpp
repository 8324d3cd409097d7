#include "base/async/worker.h"

#include "base/async/activity.h"

namespace headroom {

Handle Worker::start(Task work, Task done) {
  const auto pending = std::make_shared<std::pair<Task, Task>>(std::move(work), std::move(done));
  turns_.acquire([this, weak = std::weak_ptr(pending)](const Handle& permit) {
    const auto wanted = weak.lock();
    if (!wanted) return;
    loop_.run_on_thread(std::move(wanted->first), [weak, permit] {
      const auto still_wanted = weak.lock();
      if (!still_wanted) return;
      const Activity activity(still_wanted->second);
      std::exchange(still_wanted->second, {})();
    });
  });
  return pending;
}

}  // namespace headroom
