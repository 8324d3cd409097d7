#pragma once

// colocation/ lends idle capacity to offline pods. lending/ measures each node and carries out the decision/,
// webhook/ moves new pods onto lent capacity, upkeep/ keeps the objects around it, and api/ makes the calls.

#include <array>
#include <memory>
#include <string>

#include "colocation/config.h"
#include "colocation/decision/decide.h"
#include "colocation/world.h"

namespace headroom::colocation {

// Decides after each usage poll what every node lends and which offline pods must leave. The caches must have
// synced, and the controller must live for as long as they change.
class Controller {
 public:
  Controller(World world, Options options);
  Controller(const Controller&) = delete;
  Controller& operator=(const Controller&) = delete;
  ~Controller();

  // The controller does nothing until the first call.
  void configure(const Config& config);

  // Null for a node that has not been judged. Valid until the loop runs again.
  const NodeView* view_of(const std::string& node) const;

  // The cores that a pod of its workload usually takes in each hour of the day, in UTC. It needs a day of
  // history.
  std::optional<std::array<float, 24>> usual_day(const kube::Pod& pod) const;

 private:
  class Lender;
  std::unique_ptr<Lender> lender_;
};

}  // namespace headroom::colocation
