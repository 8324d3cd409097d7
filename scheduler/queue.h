#pragma once

#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/async/loop.h"
#include "kube/objects/pod.h"
#include "scheduler/placement/profile.h"

namespace headroom::scheduler {

// The pods that wait for a node: highest priority first, and then oldest first.
class Queue {
 public:
  // `on_ready` is called when time alone has made a pod ready.
  Queue(Loop& loop, Duration first_backoff, Duration longest_backoff, Task on_ready)
      : loop_(loop),
        first_backoff_(first_backoff),
        longest_backoff_(longest_backoff),
        on_ready_(std::move(on_ready)) {}

  // Adds a pod, or takes a newer version of it. A change that bears on where it fits makes it ready.
  void put(const kube::PodPtr& pod);
  void remove(const kube::ObjectKey& key);

  // Null if none is ready. The pod stays in the queue, as taken, until it is removed or put back.
  kube::PodPtr take();

  // Puts a taken pod back until one of these changes, or for five minutes at most.
  // One that keeps failing also backs off, lest retries crowd out new pods, unless it only awaits its turn.
  void park(const kube::Pod& pod, placement::Changes helped_by, bool awaits_turn);

  // Puts a taken pod back for a delay that grows with each failure. False if it has left the queue.
  bool back_off(const kube::Pod& pod);

  // The same for a pod that is parked, and nothing for any other.
  void back_off_if_parked(const kube::Pod& pod);

  // The cluster has changed. The parked pods that it could help, and that `cares` picks if it is given, are
  // tried again soon, and before any pod of lower priority. It is asked about one pod for all that have its
  // shape and namespace.
  void wake(placement::Changes changes, const std::function<bool(const kube::Pod&)>& cares = nullptr);

  // Those that a pod has missed while it was taken.
  placement::Changes changes_since_take() const { return changes_since_take_; }

  size_t size() const { return entries_.size(); }
  size_t parked() const;
  size_t backing_off() const;

  // The uptime at which a pod that is in the queue came into it.
  Duration arrival_of(const kube::Pod& pod) const { return entries_.at(pod.meta.key).arrived; }

 private:
  using Rank = std::tuple<int64_t, Time, uint64_t, kube::ObjectKey>;  // Negated priority, creation, arrival.

  using Kind = std::pair<const kube::PodShape*, std::string>;  // With the namespace.

  struct Entry {
    kube::PodPtr pod;
    Rank rank;
    Duration arrived{};
    int failures = 0;
    placement::Changes helped_by = 0;
    Kind kind;  // As it was parked.
    int parks = 0;
    Duration not_before{};
    Handle backoff;
  };

  Entry* entry_of(const kube::Pod& pod);
  bool unpark(const Entry& entry);
  void wake_one(Entry& entry);
  void make_ready_after(Duration delay, Entry& entry);

  Loop& loop_;
  Duration first_backoff_;
  Duration longest_backoff_;
  Task on_ready_;
  std::map<kube::ObjectKey, Entry> entries_;
  std::set<Rank> ready_;
  std::map<placement::Changes, std::map<Kind, std::map<Rank, Entry*>>> parked_;
  std::set<Rank> woken_;
  Handle release_woken_;
  Handle sweep_;
  Duration next_release_{};
  uint64_t arrivals_ = 0;
  placement::Changes changes_since_take_ = 0;
};

}  // namespace headroom::scheduler
