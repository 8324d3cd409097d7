#pragma once

#include <map>
#include <random>

#include "base/loop.h"
#include "tests/support/objects.h"

namespace headroom::test::faults {

// The only source of chance in a run. Unlike the standard distributions, it is the same in every build.
class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  double between(double least, double most) {
    return least + ((most - least) * std::ldexp(static_cast<double>(engine_() >> 11U), -53));
  }
  bool chance(double probability) { return between(0, 1) < probability; }
  Duration within(Duration least, Duration most) {
    return least + std::chrono::duration_cast<Duration>((most - least) * between(0, 1));
  }

 private:
  std::mt19937_64 engine_;
};

// True time. As a Loop it is the clock of Headroom's process, which may be wrong, and whose tasks end with
// it.
class Clock final : public Loop {
 public:
  Time true_time() const { return kNow + elapsed_; }
  Time now() const override { return true_time() + error; }
  Duration uptime() const override { return elapsed_; }
  void post(Task task) override { post_after({}, std::move(task)); }

  // For the rest of the world.
  void later(Duration delay, Task task) {
    tasks_.emplace(elapsed_ + std::max(delay, Duration::zero()), std::move(task));
  }

  // The function, which does nothing once the present process has ended.
  template <class Function>
  auto of_process(Function function) {
    return [this, process = process_, guarded = std::move(function)](const auto&... arguments) {
      if (process == process_ && running_) guarded(arguments...);
    };
  }
  bool process_runs() const { return running_; }
  void end_process() { running_ = false; }
  void start_process() {
    running_ = true;
    ++process_;
  }

  void run_for(Duration span) {
    const Duration end = elapsed_ + span;
    while (!tasks_.empty() && tasks_.begin()->first <= end) {
      const auto next = tasks_.extract(tasks_.begin());
      elapsed_ = next.key();
      next.mapped()();
    }
    elapsed_ = end;
  }

  Duration error{};

 private:
  void post_after(Duration delay, Task task) override { later(delay, of_process(std::move(task))); }

  Duration elapsed_{};
  int process_ = 0;
  bool running_ = false;
  std::multimap<Duration, Task> tasks_;
};

}  // namespace headroom::test::faults
