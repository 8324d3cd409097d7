#pragma once

#include <thread>

#include "base/async/real_loop.h"

namespace headroom {

// A loop on a thread of its own. Stop it before destroying anything that lives on it.
class LoopThread {
 public:
  LoopThread() = default;
  LoopThread(const LoopThread&) = delete;
  LoopThread& operator=(const LoopThread&) = delete;
  ~LoopThread() { stop(); }

  RealLoop& loop() { return loop_; }

  // Runs the task on the loop, and waits for it.
  void run_and_wait(const Task& task);

  void stop();

 private:
  RealLoop loop_;
  std::thread thread_{[this] { loop_.run(); }};
};

}  // namespace headroom
