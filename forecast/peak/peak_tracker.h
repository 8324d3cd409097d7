#pragma once

// forecast/peak/ estimates the highest value within one lead time, by quantile regression. An autoscaler
// asks for this at every sync, so it answers without a new fit.

#include <memory>
#include <vector>

#include "base/time/time_zone.h"
#include "forecast/tiered_series.h"

namespace headroom::forecast {

class PeakModel;

// The highest value that is expected from now until a lead time has passed.
struct Peak {
  double median = 0;
  double at_quantile = 0;
  bool rests_on_outlier = false;  // The last point is so high that it may be a bad sample.
};

// Answers for one lead time and quantile. It checks its own answers once their lead has
// passed, and corrects later ones until they are exceeded as often as the quantile says.
class PeakTracker {
 public:
  PeakTracker(Duration lead, double quantile) : lead_(lead), quantile_(quantile) {}

  bool answers(Duration lead, double quantile) const { return lead == lead_ && quantile == quantile_; }

  bool is_fitted_for(Time time) const { return model_ && time < model_expires_; }

  // The history must not be empty, and only ever grows.
  void fit_if_due(const TieredSeries& history, const TimeZone& zone);
  void take_fit(const PeakTracker& fitted);

  // It must have a fit.
  Peak peak(const TieredSeries& history);

 private:
  struct Answer {
    Time time;
    Peak peak;
  };

  void check_answers(const TieredSeries& history);

  Duration lead_;
  double quantile_;
  std::shared_ptr<const PeakModel> model_;
  Time model_expires_;
  std::vector<Answer> unchecked_;
  Peak corrections_;  // In units of an estimate's uncertainty.
};

}  // namespace headroom::forecast
