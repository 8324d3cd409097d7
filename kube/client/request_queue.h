#pragma once

#include <array>
#include <deque>
#include <map>
#include <string>

#include "base/async/loop.h"
#include "base/async/pacing.h"

namespace headroom::kube {

// Each lane has connections of its own, so a backend that hangs fills only its lane.
enum class Lane : uint8_t {
  Lease,
  Scale,
  Action,
  Read,
  ResourceMetrics,
  CustomMetrics,
  ExternalMetrics,
  Status,
  Event
};

// Decides when each request may start. Lanes that have requests share the rate limit by their weights, so a
// flood in one slows the others but never stops them. In a lane, tenants take turns, and so do each one's
// flows. A flow gets at most half of its connections, and a tenant leaves an eighth. The Lease has no rate
// limit.
class RequestQueue {
 public:
  // The request holds its place in the lane for as long as it keeps the slot.
  using Start = std::function<void(Handle slot)>;

  RequestQueue(Loop& loop, double requests_per_second);
  RequestQueue(const RequestQueue&) = delete;
  RequestQueue& operator=(const RequestQueue&) = delete;

  // Dropping the handle withdraws a request that has not started. Headroom's own have no `tenant`.
  [[nodiscard]] Handle enqueue(Lane lane, const std::string& tenant, const std::string& flow, Start start);

 private:
  template <class Member>
  struct RoundRobin {
    std::map<std::string, Member> members;
    std::string last_served;

    bool empty() const { return members.empty(); }
  };
  using Flow = std::deque<std::weak_ptr<Start>>;
  using Tenant = RoundRobin<Flow>;
  using Counts = std::map<std::string, int>;

  struct Choice {
    std::pair<const std::string, Tenant>* tenant = nullptr;
    std::pair<const std::string, Flow>* flow = nullptr;  // Null if no request can start.
  };

  struct LaneState {
    int width = 0;
    int weight = 1;
    int running = 0;
    double share_used = 0;  // Grows with each request, and more slowly the greater the weight.
    RoundRobin<Tenant> waiting;
    Counts running_by_tenant;
    Counts running_by_flow;
  };

  static Choice next_flow(LaneState& lane);
  void dispatch_soon();
  void dispatch();
  LaneState* next_lane();
  void start_next(LaneState& lane);
  void release(LaneState& lane, const std::string& tenant, const std::string& flow);

  Loop& loop_;
  TokenBucket rate_;
  std::array<LaneState, 9> lanes_{
      {{4}, {32, 16}, {32, 8}, {32, 8}, {16, 8}, {64, 8}, {64, 8}, {16, 4}, {4, 1}}};
  double share_used_ = 0;  // By the lane that was served last. One that has been idle starts from here.
  bool dispatch_posted_ = false;
  Handle rate_timer_;
  std::shared_ptr<RequestQueue*> self_ = std::make_shared<RequestQueue*>(this);  // Slots may outlive it.
};

}  // namespace headroom::kube
