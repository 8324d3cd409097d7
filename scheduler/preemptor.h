#pragma once

#include <map>
#include <string>

#include "scheduler/placement/evaluation/preemption.h"
#include "scheduler/world.h"

namespace headroom::scheduler {

// Deletes victims, and counts them.
class Preemptor {
 public:
  explicit Preemptor(const World& world);
  Preemptor(const Preemptor&) = delete;
  Preemptor& operator=(const Preemptor&) = delete;

  // `on_failure` runs for each victim that stays.
  void evict(const placement::Preemption& plan, const kube::Pod& preemptor, const Task& on_failure);

 private:
  const World& world_;
  std::map<std::string, std::map<int32_t, double>> victims_;  // How many, by node and priority.
};

}  // namespace headroom::scheduler
