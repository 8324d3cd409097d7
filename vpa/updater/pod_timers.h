#pragma once

#include <functional>
#include <map>
#include <string>

#include "base/async/loop.h"
#include "kube/objects/pod.h"

namespace headroom::vpa {

// For how long this process has seen each pod in some state, by a clock that never jumps.
class PodTimers {
 public:
  explicit PodTimers(const Loop& loop) : loop_(loop) {}

  void start(const kube::Pod& pod) { started_[key_of(pod)] = loop_.uptime(); }
  void forget(const kube::Pod& pod) { started_.erase(key_of(pod)); }
  bool has(const kube::Pod& pod) const { return started_.contains(key_of(pod)); }

  void forget_older_than(Duration age) {
    std::erase_if(started_, [&](const auto& entry) { return loop_.uptime() - entry.second >= age; });
  }

  // A pod with no timer counts from when this was made.
  Duration elapsed(const kube::Pod& pod) const {
    const auto found = started_.find(key_of(pod));
    return loop_.uptime() - (found == started_.end() ? made_ : found->second);
  }

 private:
  static size_t key_of(const kube::Pod& pod) { return std::hash<std::string_view>()(pod.meta.uid); }

  const Loop& loop_;
  Duration made_ = loop_.uptime();
  std::map<size_t, Duration> started_;  // Uptimes.
};

}  // namespace headroom::vpa
