#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/async/lifetime.h"
#include "base/result.h"
#include "kube/cluster/budget_index.h"
#include "kube/objects/pod.h"
#include "kube/objects/policy.h"
#include "kube/store.h"

namespace headroom::kube {

// The disruptions that Headroom has begun, and that their budgets do not show yet. A preemption and a restart
// bypass the Eviction API, so without this, two controllers could each spend a budget's last disruption.
class DisruptionTracker {
 public:
  enum class Removal : uint8_t { Eviction, Preemption };

  DisruptionTracker(Store<Pod>& pods, Store<DisruptionBudget>& budgets);
  DisruptionTracker(const DisruptionTracker&) = delete;
  DisruptionTracker& operator=(const DisruptionTracker&) = delete;

  // Call it before the request is sent, and give the request the callback that it returns. That takes the
  // charge back if the request is refused, and then runs `done`. A pod is charged once, however often it is
  // called.
  Callback<> charge(const Pod& pod, Duration uptime, Callback<> done = {});

  // The same for a request that deletes the pod, which then counts as leaving until it has gone or the
  // request fails. Once answered, an eviction counts for a minute at most, so one that had no effect is tried
  // again.
  Callback<> charge_removal(const Pod& pod, Removal removal, Duration uptime, Callback<> done);

  bool is_leaving(const Pod& pod, Duration uptime) const;
  bool is_being_preempted(const Pod& pod) const;

  const BudgetIndex& budgets() const { return budgets_; }

  // How many charges each budget has.
  std::map<ObjectKey, int> outstanding(Duration uptime) const;

  // Why the pod must stay, if a budget over it has charges for other pods and allows no more than those.
  std::optional<std::string> objection(const Pod& pod, Duration uptime) const;

 private:
  struct Charge {
    ObjectKey budget;
    std::string pod_uid;
    Duration until{};  // In uptime.
  };

  struct Leaving {
    Removal removal;
    Duration until = Duration::max();
  };

  void settle(const DisruptionBudget& before, const DisruptionBudget* after);

  BudgetIndex budgets_;
  std::vector<Charge> charges_;                          // The oldest first.
  std::map<std::string, Leaving, std::less<>> leaving_;  // By UID.
  Lifetime lifetime_;
};

}  // namespace headroom::kube
