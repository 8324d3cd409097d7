#pragma once

#include <memory>

#include "base/async/loop.h"

namespace boost::asio {
class io_context;  // NOLINT(readability-identifier-naming)
}

namespace headroom {

class RealLoop final : public Loop {
 public:
  RealLoop();
  ~RealLoop() override;

  Time now() const override;
  Duration uptime() const override;
  void post(Task task) override;

  // Works on the calling thread until stop(). It can be run again afterwards.
  void run();
  void stop();

  // Runs the task on each SIGINT or SIGTERM.
  void on_termination_signal(Task task);

  boost::asio::io_context& context();

 private:
  void post_after(Duration delay, Task task) override;
  void run_on_thread(Task work, Task done) override;

  struct Asio;
  std::unique_ptr<Asio> asio_;
};

// Starts an asynchronous call, and runs the loop until it has answered.
template <class T, class Start>
Result<T> wait_for(RealLoop& loop, Start start) {
  const auto outcome = std::make_shared<Result<T>>(fail("interrupted"));
  loop.post([&loop, start, weak = std::weak_ptr(outcome)] {
    start([&loop, weak](Result<T> result) {
      const auto waiting = weak.lock();
      if (!waiting) return;
      *waiting = std::move(result);
      loop.stop();
    });
  });
  loop.run();
  return std::move(*outcome);
}

}  // namespace headroom
