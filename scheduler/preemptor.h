#pragma once

#include <list>
#include <map>
#include <string>

#include "scheduler/placement/preemption.h"
#include "scheduler/world.h"

namespace headroom::scheduler {

// Deletes victims, and remembers them until their budgets show it.
class Preemptor {
 public:
  explicit Preemptor(const World& world);
  Preemptor(const Preemptor&) = delete;
  Preemptor& operator=(const Preemptor&) = delete;

  const placement::PendingVictims& pending() const { return pending_; }

  // `on_failure` runs for each victim that stays.
  void evict(const placement::Preemption& plan, const kube::Pod& preemptor, const Task& on_failure);

 private:
  struct Charge {
    kube::ObjectKey budget;
    std::string victim_uid;
    Handle expiry;
  };

  void export_victims();
  void charge(const kube::DisruptionBudget& budget, const kube::Pod& victim);
  void drop_charges(const std::function<bool(const Charge&)>& is_settled);

  const World& world_;
  placement::PendingVictims pending_;
  std::list<Charge> charges_;                                 // The oldest first.
  std::map<std::string, std::map<int32_t, double>> victims_;  // How many, by node and priority.
};

}  // namespace headroom::scheduler
