#pragma once

#include <memory>
#include <optional>

#include "hpa/decision/decide.h"

// Looking on: at another controller's decisions, and from outside at this one's.
namespace headroom::hpa {

struct Difference {
  int32_t theirs = 0;
  Decision ours;
};

// Finds where Headroom would differ from the controller that it observes. The two look at different
// moments of a period, so a disagreement that the other soon makes up for is none.
class Comparison {
 public:
  // Call when the other has moved the count from `before`. It tells if a guard would have prevented that.
  std::optional<Difference> of_move(const kube::AutoscalerSpec& spec, DecisionInput input, int32_t before,
                                    const ScaleHistory& history, Time now) const;

  // Call with each decision. It tells, once, of a move that the other has had time to make and has not.
  std::optional<Difference> of_standstill(const Decision& decision, Duration sync_period, Time now);

 private:
  Decision last_;
  std::optional<Time> differing_since_;
  std::optional<int32_t> reported_;
};

// Receives the outcome of each sync. The controller itself keeps no decision.
class DecisionObserver {
 public:
  virtual ~DecisionObserver() = default;

  virtual void decided(const std::shared_ptr<const kube::Autoscaler>& autoscaler, const DecisionInput& input,
                       const Decision& decision, Time now) = 0;

  // The spec, the target or its selector ended the sync before that.
  virtual void undecided(const kube::Autoscaler& autoscaler) = 0;

  virtual void rescaled(const kube::Autoscaler& autoscaler, const Decision& decision, Time now) = 0;
  virtual void differed(const kube::Autoscaler& autoscaler, const Difference& difference, Time now) = 0;
};

}  // namespace headroom::hpa
