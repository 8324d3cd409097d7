#include "kube/client/request_queue.h"

#include <algorithm>

namespace headroom::kube {
namespace {

// The next member in turn that `can_start`, or null. Members with nothing left are forgotten.
template <class RoundRobin, class Test>
auto* next_in_turn(RoundRobin& all, Test can_start) {
  auto next = all.members.upper_bound(all.last_served);
  for (size_t left = all.members.size(); left > 0; --left) {
    if (next == all.members.end()) next = all.members.begin();
    if (can_start(next->first, next->second)) return &*next;
    next = next->second.empty() ? all.members.erase(next) : std::next(next);
  }
  return decltype(&*next){};
}

}  // namespace

RequestQueue::RequestQueue(Loop& loop, double requests_per_second)
    : loop_(loop),
      rate_(from_seconds(1 / requests_per_second),
            std::max<int64_t>(static_cast<int64_t>(2 * requests_per_second), 1)) {}

Handle RequestQueue::enqueue(Lane lane, const std::string& tenant, const std::string& flow, Start start) {
  auto pending = std::make_shared<Start>(std::move(start));
  lanes_.at(static_cast<size_t>(lane)).waiting.members[tenant].members[flow].push_back(pending);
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

RequestQueue::Choice RequestQueue::next_flow(LaneState& lane) {
  if (lane.running >= lane.width) return {};
  const auto has_room = [](const Counts& running, const std::string& name, int most) {
    const auto found = running.find(name);
    return found == running.end() || found->second < most;
  };
  const auto can_start = [&](const std::string& name, Flow& flow) {
    while (!flow.empty() && flow.front().expired()) flow.pop_front();
    return !flow.empty() && has_room(lane.running_by_flow, name, lane.width / 2);
  };
  Choice choice;
  choice.tenant = next_in_turn(lane.waiting, [&](const std::string& name, Tenant& tenant) {
    if (name.empty() || has_room(lane.running_by_tenant, name, lane.width * 7 / 8))
      choice.flow = next_in_turn(tenant, can_start);
    return choice.flow != nullptr;
  });
  return choice;
}

void RequestQueue::dispatch() {
  LaneState& lease = lanes_.at(static_cast<size_t>(Lane::Lease));
  while (next_flow(lease).flow != nullptr) start_next(lease);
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
    if (next_flow(lane).flow != nullptr && (least == nullptr || lane.share_used < least->share_used))
      least = &lane;
  }
  return least;
}

void RequestQueue::start_next(LaneState& lane) {
  const auto [tenant, flow] = next_flow(lane);
  const auto start = flow->second.front().lock();
  flow->second.pop_front();
  lane.waiting.last_served = tenant->first;
  tenant->second.last_served = flow->first;
  ++lane.running;
  ++lane.running_by_tenant[tenant->first];
  ++lane.running_by_flow[flow->first];
  (*start)(
      Handle(nullptr, [weak = std::weak_ptr(self_), &lane, whose = tenant->first, name = flow->first](void*) {
        if (const auto self = weak.lock()) (*self)->release(lane, whose, name);
      }));
}

void RequestQueue::release(LaneState& lane, const std::string& tenant, const std::string& flow) {
  --lane.running;
  if (--lane.running_by_tenant[tenant] == 0) lane.running_by_tenant.erase(tenant);
  if (--lane.running_by_flow[flow] == 0) lane.running_by_flow.erase(flow);
  dispatch_soon();
}

}  // namespace headroom::kube
