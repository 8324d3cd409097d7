#pragma once

#include <utility>
#include <vector>

#include "base/async/loop.h"

namespace headroom::test {

// Runs its tasks on another loop, counts them, and lets a test say that work took time.
class BusyLoop final : public Loop {
 public:
  explicit BusyLoop(Loop& inner) : inner_(inner) {}

  Time now() const override { return inner_.now(); }
  Duration uptime() const override { return inner_.uptime() + spent; }
  void post(Task task) override { post_after({}, std::move(task)); }

  Duration spent{};
  int turn = 0;

 private:
  void post_after(Duration delay, Task task) override {
    timers_.push_back(inner_.after(delay, [this, run = std::move(task)] {
      ++turn;
      run();
    }));
  }

  Loop& inner_;
  std::vector<Handle> timers_;
};

}  // namespace headroom::test
