#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/async/loop.h"

namespace headroom::kube {

// Keeps answers for a short time, and asks once for all who want the same. A failure is not kept.
template <class T>
class TtlCache {
 public:
  static constexpr size_t kMostEntries = 20'000;

  explicit TtlCache(Loop& loop, Duration life = 10s) : loop_(loop), life_(life) {}

  void get(const std::string& key, const std::function<void(Callback<T>)>& ask, Callback<T> done) {
    // All go at once, so none is older than that time.
    if (loop_.uptime() >= expires_ || answers_.size() >= kMostEntries) clear();
    if (const auto known = answers_.find(key); known != answers_.end()) return done(known->second);
    std::vector<Callback<T>>& waiting = waiting_[key];
    waiting.push_back(std::move(done));
    if (waiting.size() > 1) return;
    ask([this, key](const Result<T>& answer) {
      if (answer) answers_.insert_or_assign(key, *answer);
      const auto entry = waiting_.extract(key);
      for (const Callback<T>& waiter : entry.mapped()) waiter(answer);
    });
  }

  void clear() {
    answers_.clear();
    expires_ = loop_.uptime() + life_;
  }

 private:
  Loop& loop_;
  Duration life_;
  Duration expires_{};
  std::map<std::string, T> answers_;
  std::map<std::string, std::vector<Callback<T>>> waiting_;
};

}  // namespace headroom::kube
