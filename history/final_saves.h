#pragma once

#include <functional>
#include <map>
#include <memory>
#include <utility>

#include "base/async/loop.h"

namespace headroom::history {

// The saves that a leader makes as it stops. There may be no time for all, so the stalest go first.
class FinalSaves {
 public:
  // So few that none waits long for the rate limit, and that the stop can leave off at any time.
  static constexpr int kAtOnce = 16;

  // A save is under way for as long as it keeps a copy of the handle.
  using Save = std::function<void(const Handle& under_way)>;

  void add(Duration unsaved_for, Save save) { waiting_.emplace(unsaved_for, std::move(save)); }

  // Call it regularly.
  void start_more() {
    for (int started = 0; started < kAtOnce && !waiting_.empty() && under_way() < kAtOnce; ++started)
      waiting_.extract(waiting_.begin()).mapped()(std::make_shared<Handle>(token_));
  }

  size_t waiting() const { return waiting_.size(); }
  int under_way() const { return static_cast<int>(token_.use_count()) - 1; }

 private:
  std::multimap<Duration, Save, std::greater<>> waiting_;
  Handle token_ = std::make_shared<int>();
};

}  // namespace headroom::history
