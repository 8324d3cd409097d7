#pragma once

#include <future>

#include "base/async/loop_thread.h"

namespace headroom::test {

// A loop in the background, so that a test can read from top to bottom.
class Background : public LoopThread {
 public:
  // Runs `work` on the loop, and gives its result.
  template <class Work>
  auto run(Work work) {
    std::packaged_task<decltype(work())()> task(std::move(work));
    run_and_wait([&task] { task(); });
    return task.get_future().get();
  }

  // Starts an asynchronous call on the loop, and gives its outcome.
  template <class T, class Start>
  Result<T> await(Start start) {
    const auto outcome = std::make_shared<std::promise<Result<T>>>();
    run([&] { start([outcome](Result<T> result) { outcome->set_value(std::move(result)); }); });
    return outcome->get_future().get();
  }
};

}  // namespace headroom::test
