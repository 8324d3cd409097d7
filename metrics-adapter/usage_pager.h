#pragma once

#include <deque>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/async/loop.h"
#include "metrics-adapter/provider.h"

namespace headroom::metrics {

// Asks a provider about any number of objects, with a task of the loop for each page. Questions of several
// pages wait for those of their namespace, so that many at once take no more memory than one.
class UsagePager {
 public:
  using ByName = std::unordered_map<std::string, Usage>;

  explicit UsagePager(Loop& loop) : loop_(loop) {}

  // Like a provider, it fails only when it has nothing to give.
  template <class Ptr>
  void ask(UsageProvider& provider, std::vector<Ptr> objects, Callback<ByName> done);

 private:
  template <class Ptr>
  struct Question;

  void start_next(const std::string& ns);

  Loop& loop_;
  std::map<std::string, std::deque<Task>> waiting_;  // Each namespace that has a long question under way.
};

}  // namespace headroom::metrics
