#include "base/async/loop_thread.h"

#include <future>
#include <utility>

namespace headroom {

void LoopThread::run_and_wait(const Task& task) {
  std::packaged_task<void()> packaged(task);
  std::future<void> ended = packaged.get_future();
  loop_.post([&packaged] { std::exchange(packaged, {})(); });
  ended.get();
}

void LoopThread::stop() {
  if (!thread_.joinable()) return;
  loop_.post([this] { loop_.stop(); });
  thread_.join();
}

}  // namespace headroom
