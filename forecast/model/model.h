#pragma once

// forecast/model/ makes a whole forecast. It replays many simple forecasts on the past, and blends them by
// their errors at each lead time.

#include "forecast/model/experts.h"
#include "forecast/predictor.h"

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

// A fit to one history: for each lead time a blend of the experts, and the errors that it has made. It is
// large, and is not kept between forecasts.
class Model {
 public:
  // The series must not be empty.
  Model(const Series& series, const TimeZone& zone);

  std::vector<Band> forecast(Duration step, size_t count, double interval) const;

  // Nothing if no forecast that far ahead has met its outcome yet.
  std::optional<ErrorScore> score(Duration lead) const;

  // The periods that explain the past clearly better than doing without, shortest first. This is for people
  // to read: a blend weighs every season, whether it is listed or not.
  std::vector<Duration> seasons() const;

 private:
  struct Lead;

  std::optional<Lead> fit_lead(int lead, double interval) const;
  std::vector<Lead> fit_leads(double farthest, double interval) const;
  const Grid& grid() const { return experts_.grid(); }
  float day_spread(int origin, int target) const;

  Time end_;
  bool never_negative_;
  float jitter_;
  Experts experts_;
  std::vector<Experts::Origin> origins_;  // To learn from, oldest first.
  Experts::Origin present_;
};

}  // namespace headroom::forecast
