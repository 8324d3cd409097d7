#pragma once

#include <map>
#include <set>
#include <tuple>

#include "base/loop.h"
#include "kube/objects/pod.h"

namespace headroom::scheduler {

// The pods that wait for a node: highest priority first, and then oldest first.
class Queue {
 public:
  // `on_ready` is called when time alone has made a pod ready.
  Queue(Loop& loop, Task on_ready) : loop_(loop), on_ready_(std::move(on_ready)) {}

  // Adds a pod, or takes a newer version of it. A change that bears on where it fits makes it ready.
  void put(const kube::PodPtr& pod);
  void remove(const kube::ObjectKey& key);

  // Null if none is ready. The pod stays in the queue, as taken, until it is removed or put back.
  kube::PodPtr take();

  // Puts a taken pod back until the cluster changes.
  void park(const kube::Pod& pod);

  // Puts a taken pod back for a delay that grows with each failure. False if it has left the queue.
  bool back_off(const kube::Pod& pod);

  // The same for a pod that is parked, and nothing for any other.
  void back_off_if_parked(const kube::Pod& pod);

  // The cluster has changed. Parked pods are tried again soon, and before any pod of lower priority.
  void wake_parked();

  size_t size() const { return entries_.size(); }
  size_t parked() const { return parked_.size() + woken_.size(); }

 private:
  using Rank = std::tuple<int64_t, Time, uint64_t, kube::ObjectKey>;  // Negated priority, creation, arrival.

  struct Entry {
    kube::PodPtr pod;
    Rank rank;
    int failures = 0;
    Handle backoff;
  };

  Entry* entry_of(const kube::Pod& pod);
  bool unpark(const Entry& entry);

  Loop& loop_;
  Task on_ready_;
  std::map<kube::ObjectKey, Entry> entries_;
  std::set<Rank> ready_;
  std::set<Rank> parked_;
  std::set<Rank> woken_;
  Handle release_woken_;
  Duration next_release_{};
  uint64_t arrivals_ = 0;
};

}  // namespace headroom::scheduler
