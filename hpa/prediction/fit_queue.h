#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "base/async/semaphore.h"
#include "base/async/worker.h"
#include "forecast/predictor.h"

namespace headroom::hpa {

// Fits copies of predictors on a worker. Thousands may wait, so each is copied only when its turn comes.
class FitQueue {
 public:
  explicit FitQueue(Loop& loop) : worker_(loop), turns_(loop, 1) {}

  // `work` gets the copy, and `done` its result, later. If `find` gives null, that is the result's default
  // value. Neither runs if the handle has been dropped.
  template <class Work, class Done>
  [[nodiscard]] Handle add(const std::function<const forecast::Predictor*()>& find, Work work, Done done) {
    const auto running = std::make_shared<Handle>();
    turns_.acquire([this, weak = std::weak_ptr(running), find, work, done](const Handle& permit) {
      const auto wanted = weak.lock();
      if (!wanted) return;
      const forecast::Predictor* predictor = find();
      const auto finish = [permit, done](const auto& result) { done(result); };
      if (predictor == nullptr) {
        *wanted = worker_.run([] { return std::invoke_result_t<Work, forecast::Predictor>(); }, finish);
        return;
      }
      *wanted = worker_.run([copy = *predictor, work]() mutable { return work(std::move(copy)); }, finish);
    });
    return running;
  }

 private:
  Worker worker_;
  AsyncSemaphore turns_;
};

}  // namespace headroom::hpa
