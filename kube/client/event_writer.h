#pragma once

#include <optional>
#include <string>
#include <unordered_map>

#include "kube/client/client.h"
#include "kube/events.h"

namespace headroom::kube {

// Writes events to the API. A repeat raises the count of the first, and each reason on each object has
// a rate limit of its own, so that a stream of warnings cannot crowd out a rescale.
class EventWriter final : public EventRecorder {
 public:
  EventWriter(Loop& loop, Client& client, std::string component)
      : loop_(loop), client_(client), component_(std::move(component)) {}

  void record(const ApiResource& kind, const ObjectMeta& subject, Event event) override;

 private:
  // What was used lately, in bounded memory: when the newer half is full, the older is dropped.
  template <class Value>
  class Recent {
   public:
    Value& at(size_t key, const Value& initial) {
      if (newer_.size() >= kHalf && !newer_.contains(key)) older_ = std::exchange(newer_, {});
      if (auto entry = older_.extract(key)) newer_.insert(std::move(entry));
      return newer_.try_emplace(key, initial).first->second;
    }

   private:
    static constexpr size_t kHalf = 20'000;
    std::unordered_map<size_t, Value> newer_;
    std::unordered_map<size_t, Value> older_;
  };

  struct Series {
    Time first;  // Also names the Event object.
    int32_t count = 0;
    bool created = false;
  };

  void write(ApiRequest request, std::optional<ApiRequest> if_gone = {});

  Loop& loop_;
  Client& client_;
  std::string component_;
  Recent<Series> series_;
  Recent<TokenBucket> limits_;
  Time last_named_;
  int pending_ = 0;
};

}  // namespace headroom::kube
