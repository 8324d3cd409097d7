#pragma once

#include <map>
#include <string>

#include "scheduler/placement/evaluation/preemption.h"
#include "scheduler/world.h"

namespace headroom::scheduler {

// Deletes victims, and remembers them until the cache shows them gone.
class Preemptor {
 public:
  explicit Preemptor(const World& world);
  Preemptor(const Preemptor&) = delete;
  Preemptor& operator=(const Preemptor&) = delete;

  const placement::PendingVictims& pending();

  // `on_failure` runs for each victim that stays.
  void evict(const placement::Preemption& plan, const kube::Pod& preemptor, const Task& on_failure);

 private:
  void export_victims();

  const World& world_;
  placement::PendingVictims pending_;
  std::map<std::string, std::map<int32_t, double>> victims_;  // How many, by node and priority.
};

}  // namespace headroom::scheduler
