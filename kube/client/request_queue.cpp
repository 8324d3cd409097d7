#include "kube/client/request_queue.h"

#include <algorithm>

namespace headroom::kube {

RequestQueue::RequestQueue(Loop& loop, double requests_per_second)
    : loop_(loop),
      rate_(from_seconds(1 / requests_per_second),
            std::max<int64_t>(static_cast<int64_t>(2 * requests_per_second), 1)) {}

Handle RequestQueue::enqueue(Lane lane, const std::string& flow, Start start) {
  auto pending = std::make_shared<Start>(std::move(start));
  lanes_.at(static_cast<size_t>(lane)).flows[flow].waiting.push_back(pending);
  dispatch_soon();
  return pending;
}

void RequestQueue::dispatch_soon() {
  if (std::exchange(dispatch_posted_, true)) return;
  loop_.post([weak = std::weak_ptr(self_)] {
    if (const auto self = weak.lock()) {
      (*self)->dispatch_posted_ = false;
      (*self)->dispatch();
    }
  });
}

// The next in turn that has a request to start and room for it. Flows with nothing left are forgotten.
std::map<std::string, RequestQueue::Flow>::iterator RequestQueue::next_flow(LaneState& lane) {
  auto next = lane.flows.upper_bound(lane.last_served);
  for (size_t left = lane.flows.size(); left > 0 && lane.running < lane.width; --left) {
    if (next == lane.flows.end()) next = lane.flows.begin();
    Flow& flow = next->second;
    while (!flow.waiting.empty() && flow.waiting.front().expired()) flow.waiting.pop_front();
    if (!flow.waiting.empty() && flow.running < lane.width / 2) return next;
    next = flow.waiting.empty() && flow.running == 0 ? lane.flows.erase(next) : std::next(next);
  }
  return lane.flows.end();
}

void RequestQueue::dispatch() {
  LaneState& lease = lanes_.at(static_cast<size_t>(Lane::Lease));
  while (next_flow(lease) != lease.flows.end()) start_next(lease);
  while (LaneState* lane = next_lane()) {
    if (!rate_.take(loop_.uptime())) {
      if (rate_timer_) return;
      rate_timer_ = loop_.after(rate_.wait(loop_.uptime()), [this] {
        rate_timer_.reset();
        dispatch();
      });
      return;
    }
    share_used_ = lane->share_used;
    lane->share_used += 1.0 / lane->weight;
    start_next(*lane);
  }
}

// Of those that can start a request, the one that has used the least of its share.
RequestQueue::LaneState* RequestQueue::next_lane() {
  LaneState* least = nullptr;
  for (LaneState& lane : lanes_) {
    lane.share_used = std::max(lane.share_used, share_used_);
    if (next_flow(lane) != lane.flows.end() && (least == nullptr || lane.share_used < least->share_used))
      least = &lane;
  }
  return least;
}

void RequestQueue::start_next(LaneState& lane) {
  auto& [name, flow] = *next_flow(lane);
  const auto start = flow.waiting.front().lock();
  flow.waiting.pop_front();
  ++flow.running;
  ++lane.running;
  lane.last_served = name;
  (*start)(Handle(nullptr, [weak = std::weak_ptr(self_), &lane, served = name](void*) {
    if (const auto self = weak.lock()) (*self)->release(lane, served);
  }));
}

void RequestQueue::release(LaneState& lane, const std::string& flow) {
  --lane.flows[flow].running;
  --lane.running;
  dispatch_soon();
}

}  // namespace headroom::kube
