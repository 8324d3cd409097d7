#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/async/loop.h"
#include "kube/objects/selector.h"

namespace headroom::metrics {

struct SelectorBatch {
  kube::Selector selector;      // Selects at least all that its members do.
  std::vector<size_t> members;  // Indexes into the input.
};

// Covers many selectors with few: app=a and app=b,tier=web become app in (a,b).
// Each stays short enough for the URL limits of common proxies.
std::vector<SelectorBatch> batch_selectors(const std::vector<kube::Selector>& selectors);

// Gathers the questions about pods that come at nearly the same time, and answers them with few requests.
template <class Answer>
class PodBatcher {
 public:
  using Fetch = std::function<void(const kube::Selector&, Callback<Answer>)>;

  explicit PodBatcher(Loop& loop) : loop_(loop) {}

  // Questions of one `topic` differ only in their selector, so any one's `fetch` serves them all.
  void ask(const std::string& topic, const kube::Selector& selector, const Fetch& fetch,
           Callback<Answer> done) {
    Gathering& gathering = gatherings_[topic];
    gathering.selectors.push_back(selector);
    gathering.callbacks.push_back(std::move(done));
    if (!gathering.timer)
      gathering.timer = loop_.after(kLinger, [this, topic, fetch] { flush(topic, fetch); });
  }

 private:
  static constexpr Duration kLinger = 20ms;

  struct Gathering {
    std::vector<kube::Selector> selectors;
    std::vector<Callback<Answer>> callbacks;
    Handle timer;
  };

  void flush(const std::string& topic, const Fetch& fetch) {
    Gathering gathering = std::move(gatherings_.extract(topic).mapped());
    const auto callbacks = std::make_shared<std::vector<Callback<Answer>>>(std::move(gathering.callbacks));
    for (const SelectorBatch& batch : batch_selectors(gathering.selectors)) {
      fetch(batch.selector, [callbacks, members = batch.members](const Result<Answer>& answer) {
        for (const size_t member : members) std::exchange((*callbacks)[member], nullptr)(answer);
      });
    }
  }

  Loop& loop_;
  std::map<std::string, Gathering> gatherings_;
};

}  // namespace headroom::metrics
