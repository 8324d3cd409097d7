#pragma once

// hpa/ownership/ keeps Headroom from fighting over a workload, with the stock controller or with another
// autoscaler.

#include <optional>
#include <string>

#include "kube/objects/autoscaling/autoscaler.h"

namespace headroom::hpa {

enum class StockHpas : uint8_t { Auto, Manage, Observe };

// Whether Headroom may write to one autoscaling/v2 object, which the stock controller may also be serving.
class Ownership {
 public:
  Ownership(StockHpas mode, Duration sync_period) : mode_(mode), sync_period_(sync_period) {}

  // Call with every version of the object: a foreign entry vanishes once all its fields are overwritten.
  void observe(const std::optional<kube::ForeignWrite>& write, Time now);

  // Why Headroom only observes, and how to change that. Nothing if it manages the object.
  std::optional<std::string> objection(Time now) const;

 private:
  Duration silence_needed() const;

  StockHpas mode_;
  Duration sync_period_;
  bool seen_before_ = false;
  std::optional<kube::ForeignWrite> latest_;
  Time stand_down_until_;
  bool contested_ = false;
  bool untracked_ = false;
};

}  // namespace headroom::hpa
