#pragma once

#include <optional>
#include <utility>

#include "base/async/semaphore.h"

namespace headroom {

// For long work on values that do not change. It runs on another thread, one piece at a time, so one Worker's
// backlog does not hold up another's. On a virtual clock it runs on the loop, and takes no time.
class Worker {
 public:
  explicit Worker(Loop& loop) : loop_(loop), turns_(loop, 1) {}

  // `work` may outlive its caller, so it owns all that it reads, and that includes no Handle. `done` gets its
  // result on the loop, later. Dropping the handle cancels `done`, and `work` too if it has not begun.
  template <class Work, class Done>
  [[nodiscard]] Handle run(Work work, Done done) {
    struct Job {
      std::optional<Work> work;
      std::optional<std::invoke_result_t<Work&>> result;
    };
    const auto job = std::make_shared<Job>(Job{std::move(work)});
    const auto deliver = [job, use = std::move(done)]() mutable {
      use(*std::exchange(job->result, std::nullopt));
    };
    return start(
        [job] {
          job->result.emplace((*job->work)());
          job->work.reset();
        },
        deliver);
  }

 private:
  Handle start(Task work, Task done);

  Loop& loop_;
  AsyncSemaphore turns_;
};

}  // namespace headroom
