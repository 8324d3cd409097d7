#include "metrics-adapter/usage_pager.h"

#include <memory>
#include <optional>
#include <utility>

namespace headroom::metrics {

template <class Ptr>
struct UsagePager::Question : std::enable_shared_from_this<Question<Ptr>> {
  Question(Loop& owner, UsageProvider& origin) : loop(owner), provider(origin) {}

  void read_page_soon() {
    loop.post([self = this->shared_from_this()] { self->read_page(); });
  }

  void read_page() {
    if (next == 0) samples.reserve(objects.size());
    page.clear();
    while (next < objects.size() && page.size() < provider.most_at_once())
      page.push_back(std::move(objects[next++]));
    provider.usage_of(
        page, [self = this->shared_from_this()](Result<Usages> usages) { self->on_page(std::move(usages)); });
  }

  void on_page(Result<Usages> usages) {
    if (!usages && !failure) failure = usages.error();
    for (size_t i = 0; usages && i < page.size(); ++i) {
      if (std::optional<Usage>& usage = (*usages)[i])
        samples.emplace(page[i]->meta.key.name, std::move(*usage));
    }
    if (next < objects.size()) return read_page_soon();
    if (failure && samples.empty()) return done(fail(*failure));
    done(std::move(samples));
  }

  Loop& loop;
  UsageProvider& provider;
  std::vector<Ptr> objects;
  Callback<ByName> done;

  size_t next = 0;
  std::vector<Ptr> page;
  ByName samples;
  std::optional<Error> failure;
};

template <class Ptr>
void UsagePager::ask(UsageProvider& provider, std::vector<Ptr> objects, Callback<ByName> done) {
  const auto question = std::make_shared<Question<Ptr>>(loop_, provider);
  question->objects = std::move(objects);
  if (question->objects.size() <= provider.most_at_once()) {
    question->done = std::move(done);
    return question->read_page_soon();
  }
  const std::string ns = question->objects.front()->meta.key.ns;
  question->done = [this, ns, answer = std::move(done)](Result<ByName> samples) {
    start_next(ns);
    answer(std::move(samples));
  };
  const auto [queue, is_first] = waiting_.try_emplace(ns);
  queue->second.emplace_back([question] { question->read_page_soon(); });
  if (is_first) start_next(ns);
}

template void UsagePager::ask(UsageProvider&, std::vector<kube::PodPtr>, Callback<ByName>);
template void UsagePager::ask(UsageProvider&, std::vector<NodePtr>, Callback<ByName>);

void UsagePager::start_next(const std::string& ns) {
  std::deque<Task>& queue = waiting_.at(ns);
  if (queue.empty()) {
    waiting_.erase(ns);
  } else {
    queue.front()();
    queue.pop_front();
  }
}

}  // namespace headroom::metrics
