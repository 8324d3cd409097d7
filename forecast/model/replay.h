#pragma once

#include "forecast/model/experts.h"

namespace headroom::forecast {

// Mean absolute errors of late, each of a forecast that was made from its past alone.
struct ErrorScore {
  double error = 0;
  double best_rule_error = 0;
  double size = 0;  // Of the values.
};

// Forecasts at one lead, replayed from past origins, and the blend that they teach: the mix of guesses with
// the least absolute error. Its shares are never negative and add up to one, so few cases are enough to learn
// it, and it stays among the guesses however strange the series becomes.
struct Replay {
  std::vector<const Experts::Origin*> origins;  // Of each case.
  Values weights;
  Values shares;  // Of each guess in the blend.
  Values errors;  // For each case, the outcome less the blend that had been learned by its origin.
  ErrorScore score;
};

// Recent cases count for more, and so do those like `present`, if that is given. The blend is a simple rule
// where one clearly won. Nothing if too few forecasts have met their outcome.
std::optional<Replay> replay_forecasts(const Experts& experts, std::span<const Experts::Origin> origins,
                                       int lead, const Experts::Origin* present = nullptr);

}  // namespace headroom::forecast
